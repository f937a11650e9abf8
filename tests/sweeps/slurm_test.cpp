// The SLURM launcher, against a real slurmctld and slurmd.

#include "tests/sweeps/slurm_fixture.h"

namespace ladon::test {
namespace {

TEST_F(Slurm, GivesTheResultsOfALocalSweepDespiteKills) { expect_same_despite_kills(20, 2, slurm); }

TEST_F(Slurm, RequeuesAJobThatIsWarnedOrPreemptedUpToItsLimit) {
  const auto ladon = start(slurm + Words{"-m", "x=3", "hold=1", "hydra.launcher.max_num_timeout=2"});
  ASSERT_TRUE(await("holds"));
  cluster->run({"scancel", "--signal=USR2", "1"});
  ASSERT_TRUE(hurry_until("holds", 2)) << ledger();
  EXPECT_EQ(cluster->run({"srun", "--partition=urgent", "--cpus-per-task=8", "true"}).status, 0);
  ASSERT_TRUE(hurry_until("holds", 3)) << ledger();
  cluster->run({"scancel", "--signal=USR2", "1"});

  const RunResult result = ladon->wait();
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(has(result.err, "error: job #0 failed: stopped by signal 12 (User defined signal 2); SLURM says FAILED"));
  EXPECT_EQ(count(ledger(), "stops"), 3);
  EXPECT_EQ(count(ledger(), "starts at 1"), 2);
}

TEST_F(Slurm, RequeuesAJobThatStopsWithinAPreemptionsGraceTime) {
  const auto ladon = start(slurm + Words{"-m", "x=3", "hold=1", "hydra.launcher.partition=graceful"});
  ASSERT_TRUE(await("holds"));
  EXPECT_EQ(cluster->run({"srun", "--partition=urgent", "--cpus-per-task=8", "true"}).status, 0);
  ASSERT_TRUE(hurry_until("holds", 2)) << ledger();
  let_go();
  EXPECT_EQ(ladon->wait().status, 0);
}

TEST_F(Slurm, AGridGrowsAndAJobRunsAgain) {
  succeed(slurm + Words{"-m", "x=1", "+seed=0,1", "steps=1"});
  EXPECT_TRUE(has(succeed({"--resume", "sweep", "seed=0,1,2", "--rerun", "0"}), "3  4.5 ± 0  0-2\n"));
  EXPECT_EQ(count(ledger(), "#0 starts at 0"), 2);
  EXPECT_EQ(count(ledger(), "starts"), 4);
  EXPECT_TRUE(work.has("sweep/0/previous/1/metrics.json"));
}

TEST_F(Slurm, ASearchRunsEachTrialOverItsReplicates) {
  succeed(slurm + Words{"-m", "hydra/sweeper=optuna", "hydra/sweeper/sampler=grid", "x=3,4", "+seed=0,1", "steps=1",
                        "ladon.sweep.replicates=[seed]"});
  EXPECT_EQ(work.read("sweep/groups.csv"), "x,n,loss_mean,loss_std,left_out\n3,2,0.5,0,\n4,2,1.5,0,\n");
}

TEST_F(Slurm, TheConfigOutweighsTheUsersVariablesAndTheSetupReachesTheJob) {
  options.env.insert({{"SBATCH_PARTITION", "urgent"}, {"SBATCH_EXPORT", "NONE"}, {"SBATCH_WAIT", "1"}});
  succeed(slurm +
          Words{"-m", "x=0", "marks=.", "hydra.launcher.partition=debug", "hydra.launcher.setup=['export OWN=yes']"} +
          script("echo $SLURM_JOB_PARTITION $OWN >seen"));
  EXPECT_EQ(work.read("sweep/0/seen"), "debug yes\n");
}

TEST_F(Slurm, AChangedVariableIsNamedOnTheTerminalAndItsValueStaysPrivate) {
  namespace fs = std::filesystem;
  options.env["RATE"] = "1";
  EXPECT_EQ(run(slurm + Words{"-m", "x=0,1"} + script("[ $1 != $2 ]", {"${x}", "${oc.env:RATE}"})).status, 1);
  options.env["RATE"] = "2";
  const RunResult resumed = run({"--resume", "sweep"});
  EXPECT_TRUE(has(resumed.err, "warning: jobs #0-1 ran before the environment variable RATE changed\n"));
  EXPECT_TRUE(has(resumed.out, "note: job #0 ran before the environment variable RATE changed\n"));
  EXPECT_EQ(fs::status(work.path() / "sweep/.submitit").permissions(), fs::perms::owner_all);
}

TEST_F(Slurm, RefusesToSendJobsWhereItCannotFollowThem) {
  options.env["SBATCH_CLUSTERS"] = "another";
  const RunResult result = run(slurm + Words{"-m", "x=0"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(has(result.err, "SBATCH_CLUSTERS would send the jobs where squeue does not look"));
  EXPECT_EQ(queued(), "");
}

TEST_F(Slurm, ASweepThatIsLargerThanAnArrayTakesSeveral) {
  options.env["SLURM_CONF"] = cluster.emplace(2).env().at("SLURM_CONF");
  const RunResult result = run(slurm + Words{"-m", "x=0,1,2"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(has(result.err, "Submitted 2 jobs to SLURM") && has(result.err, "Submitted 1 job to SLURM"))
      << result.err;
}

TEST_F(Slurm, KeepsToMaxArraySize) {
  options.env["SLURM_CONF"] = cluster.emplace(1000, "MaxArraySize=2\n").env().at("SLURM_CONF");
  succeed(slurm + Words{"-m", "x=0,1,2"});
  EXPECT_EQ(count(ledger(), "starts"), 3);
}

TEST_F(Slurm, EachJobGetsItsOwnResourcesAndFailsAloneIfSlurmLacksThem) {
  const RunResult result = run(slurm +
                               Words{"-m", "+cpus=1,2,99", "x=0,1", "hydra.launcher.cpus_per_task=${cpus}",
                                     "hydra.launcher.partition='${oc.select:on${cpus},debug}'", "+on99=absent"} +
                               script("echo $SLURM_CPUS_PER_TASK $SLURM_ARRAY_JOB_ID $SLURM_ARRAY_TASK_ID >seen"));
  EXPECT_EQ(work.read("sweep/0/seen") + work.read("sweep/1/seen"), "1 1 0\n1 1 1\n");
  EXPECT_TRUE(work.read("sweep/2/seen").starts_with("2 ") && work.read("sweep/3/seen").starts_with("2 "));
  EXPECT_EQ(count(result.err, "Submitted 2 jobs"), 2);
  EXPECT_TRUE(has(result.err, "job #4 failed: SLURM refused it\n  sbatch: error: invalid partition"));
  EXPECT_TRUE(result.err.ends_with("error: 2 of 6 jobs failed\n")) << result.err;
}

TEST_F(Slurm, ArraysShareTheSlotsOfArrayParallelism) {
  // The first array's jobs end at once, and the second then gets its slot.
  const auto ladon = start(slurm + Words{"-m", "hold=-1,0", "x=0,1,2", "hydra.launcher.comment='held at ${hold}'",
                                         "hydra.launcher.array_parallelism=2"});
  ASSERT_TRUE(await("holds", 2)) << ladon->errors_so_far();
  for (const std::string array : {"0", "1"})
    EXPECT_TRUE(has(work.read("sweep/.ladon/launcher/array-" + array + ".sh"), "--array=0-2%1\n"));
  EXPECT_EQ(count(cluster->run({"squeue", "-h", "-r", "-t", "PENDING"}).out, "\n"), 1);
  let_go();
  EXPECT_EQ(ladon->wait().status, 0);
}

TEST_F(Slurm, SrunGetsItsArgumentsAndNullOptionsAreLeftToSlurm) {
  succeed(slurm +
          Words{"-m", "x=0", "hydra.launcher.srun_args=[--label,'--export=ALL,OWN=a $b']", "hydra.launcher.nodes=null",
                "hydra.launcher.tasks_per_node=null", "hydra.launcher.timeout_min=null", "hydra.launcher.name=null",
                "hydra.launcher.signal_delay_s=null", "hydra.launcher.array_parallelism=null"} +
          script("echo \"$OWN\" $(squeue -h -j $SLURM_JOB_ID -o %l)"));
  EXPECT_TRUE(has(work.read("sweep/.submitit/1_0_log.out"), "0: a $b UNLIMITED\n"));
}

TEST_F(Slurm, SaysWhyAJobCanNeverStart) {
  const auto ladon =
      start(slurm + Words{"-m", "x=0", "hydra.launcher.partition=graceful", "hydra.launcher.timeout_min=101"});
  EXPECT_TRUE(eventually([&] {
    return count(ladon->errors_so_far(), "will not start job #0 (1_0) as things stand: PartitionTimeLimit") == 1;
  }));
}

TEST_F(Slurm, CtrlCLeavesTheJobsAndResumeReattaches) {
  // As in another job's allocation, and with a filter that would hide the jobs.
  options.env.insert({{"SLURM_JOB_ID", "99"}, {"SLURM_CPUS_PER_TASK", "64"}, {"SQUEUE_PARTITION", "urgent"}});
  const auto first = start(slurm + Words{"-m", "x=1,2,3", "hold=0", "hydra.launcher.array_parallelism=2"});
  ASSERT_TRUE(await("holds", 2));
  kill(first->pid(), SIGINT);
  const RunResult left = first->wait();
  EXPECT_EQ(left.status, 128 + SIGINT);
  EXPECT_TRUE(has(left.err, "3 of the jobs are still in SLURM's queue"));
  EXPECT_TRUE(has(left.err, "To cancel them: scancel 1\n") && has(left.err, " --resume ")) << left.err;
  EXPECT_EQ(count(queued(), "\n"), 3);
  EXPECT_EQ(count(ledger(), "holds"), 2);

  std::filesystem::create_directory_symlink("sweep", work.path() / "other-name");
  const auto second = start({"--resume", "other-name"});
  let_go();
  const RunResult result = second->wait();
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_FALSE(has(result.err, "Submitted"));
  EXPECT_EQ(count(ledger(), "starts"), 3);
}

TEST_F(Slurm, TextStaysTextAndFailuresAreReported) {
  const std::string folder = "a b'\"$(touch pwned)#%j|";
  const RunResult result = run(
      slurm +
      Words{"-m", "x=0,1", "name='$(touch pwned) \"b\"\nc'", "hydra.sweep.dir='a b\\'\"$(touch pwned)#%j|'",
            R"(hydra.launcher.comment='it\'s "a" #1 \ $(touch pwned)')", "hydra.launcher.name='two\nlines'",
            "hydra.launcher.setup=['export FROM_SETUP=yes']"} +
      script(
          R"(printf %s "$2|$FROM_SETUP|$SLURM_JOB_NAME|" >seen; squeue -h -j $SLURM_JOB_ID -o %k | head -1 >>seen; echo oh no; exit $1)",
          {"${x}", "${name}"}));
  EXPECT_EQ(work.read(folder + "/0/seen"), "$(touch pwned) \"b\"\nc|yes|two\nlines|it's \"a\" #1 \\ $(touch pwned)\n");
  EXPECT_FALSE(work.has("pwned"));
  EXPECT_TRUE(work.has(folder + "/.submitit/1_0_log.out"));
  EXPECT_TRUE(has(result.err, "error: job #1 failed: 'sh' exited with status 1\n") && has(result.err, "  | oh no\n"))
      << result.err;
  EXPECT_EQ(result.status, 1);
}

TEST_F(Slurm, SlurmTasksAreTheRanksOfAJobAndASearchGoesInRounds) {
  succeed(slurm + Words{"-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.launcher.tasks_per_node=2",
                        "+part.size=1,2,3", "+part._target_=probe.Part", "ladon.objective=size", "+backend=sockets",
                        "ladon.app=probe.App", "+step=0", "+actor=0", "+act=none"});
  EXPECT_EQ(Config(load(work.path() / "sweep/2/metrics.json")).get<int>("ranks"), 2);
  EXPECT_TRUE(work.has("sweep/optimization_results.yaml"));
}

TEST_F(Slurm, FailFastCancelsTheRest) {
  const RunResult result =
      run(slurm + Words{"-m", "x=0,1,2", "ladon.sweep.fail_fast=true"} + script("[ $1 != 0 ] && sleep 600", {"${x}"}));
  EXPECT_TRUE(result.err.ends_with("error: job #0 failed, and ladon.sweep.fail_fast is set\n")) << result.err;
  EXPECT_TRUE(eventually([&] { return queued().empty(); }));
}

TEST_F(Slurm, WritesTheBatchScriptThatGsbmAsksFor) {
  if (!shared_dir()) GTEST_SKIP() << "the conformance trees are not beside this checkout";
  const RunResult result =
      run({"-cp", *shared_dir() / "conformance/trees/gsbm", "-cn", "train", "-m", "experiment=afhq", "seed=0,1",
           "nnodes=2", "hydra.sweep.dir=sweep", "--", "python", "train.py"});
  // sbatch has read every line, and this cluster lacks what they ask for.
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(has(result.err, "the jobs could not be submitted to SLURM\n  sbatch: error: "));
  const std::string sweep = work.path() / "sweep";
  const std::string script = work.read("sweep/.ladon/launcher/array-0.sh");
  EXPECT_TRUE(
      has(script,
          "#!/bin/bash\n#SBATCH --job-name=walker\n#SBATCH --array=0-1%2\n#SBATCH --time=4319\n#SBATCH --nodes=2\n"
          "#SBATCH --ntasks-per-node=8\n#SBATCH --cpus-per-task=10\n#SBATCH --gpus-per-node=8\n"
          "#SBATCH --mem-per-gpu=64gb\n#SBATCH --partition=learnlab\n#SBATCH --constraint=volta32gb\n"
          "#SBATCH --signal=USR2@120\n#SBATCH --requeue\n#SBATCH --open-mode=append\n"
          "#SBATCH --output=" +
              sweep + "/.submitit/%A_%a_log.out\n"));
  EXPECT_TRUE(has(script, "  1) ladon_job=(" WALKER " --resume " + sweep + " --job 1) ;;\n"));
  EXPECT_TRUE(has(script, "${SLURM_RESTART_COUNT:-0} < 100000"));
}

}  // namespace
}  // namespace ladon::test
