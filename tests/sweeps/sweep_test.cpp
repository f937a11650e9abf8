// Previews, the local launchers, failures and folders.

#include <regex>

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

using Sweep = Sweeps;

TEST_F(Sweep, EndsWithATableAndACsvThatHaveTheBestFirst) {
  const std::string out = succeed({"-m", "pair=zip(x=[1,3],optim=[sgd,adam])", "name=a,b", "steps=1"});
  EXPECT_TRUE(has(out,
                  "job  status  x  optim  name  loss\n"
                  "2    done    3  adam   a     0.25\n"
                  "3    done    3  adam   b     0.25\n"
                  "0    done    1  sgd    a     4.5\n"
                  "1    done    1  sgd    b     4.5\n"
                  "4 of 4 jobs done; lowest loss first\n"));
  EXPECT_EQ(work.read("sweep/results.csv"),
            "job,status,x,optim,name,loss,folder\n"
            "2,done,3,adam,a,0.25,2\n3,done,3,adam,b,0.25,3\n0,done,1,sgd,a,4.5,0\n1,done,1,sgd,b,4.5,1\n");
}

TEST_F(Sweep, ATakenFolderKeepsItsResultsAndRefusesOtherJobsForItsCheckpoints) {
  succeed({"-m", "x=3,1", "steps=1"});
  EXPECT_TRUE(
      has(run({"-m", "x=3,2", "steps=1"}).err, "holds the checkpoints of another sweep\n  job #1 differs in x\n"));
  EXPECT_FALSE(work.has("sweep/previous"));
  EXPECT_TRUE(has(succeed({"-m", "x=3,1", "steps=1", "ladon.direction=maximize"}), "loss\n1    done    1  4.5\n"));
  EXPECT_TRUE(work.has("sweep/previous/1/results.csv"));
}

TEST_F(Sweep, RunsAProgramsOwnFunctionUnderEveryLocalLauncher) {
  work.write("conf/hydra/launcher/nice.yaml", "_target_: stranger.Nice\n");
  for (const std::string launcher : {"basic", "local", "joblib", "submitit_local", "nice"}) {
    succeed({"-m", "x=2,3", "steps=1", "hydra/launcher=" + launcher, "hydra.sweep.dir=" + launcher});
    EXPECT_EQ(work.read(launcher + "/results.csv"), "job,status,x,loss,folder\n1,done,3,0.5,1\n0,done,2,1.5,0\n");
  }
}

TEST_F(Sweep, CheckReportsEachFaultOnceWithItsJobs) {
  work.write("conf/optim/odd.yaml", "lr: ${rate}\n");
  const RunResult result = run({"-m", "--check", "optim=sgd,odd,absent", "x=1,2", "name=${nowhere}",
                                "hydra/launcher=local", "hydra.launcher.devices_per_job=0"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(has(result.err, "the config has 4 faults"));
  EXPECT_EQ(count(result.err, "cannot resolve ${rate}"), 1);
  EXPECT_TRUE(has(result.err, "in 2 of 6 jobs: #2, #3; the first has optim=odd x=1"));
  EXPECT_TRUE(has(result.err, "in 4 of 6 jobs: #0, #1, #2, #3;"));
  EXPECT_TRUE(has(result.err, "in 2 of 6 jobs: #4, #5;"));
  EXPECT_TRUE(has(result.err, "hydra.launcher.devices_per_job"));
  EXPECT_EQ(succeed({"-m", "--check", "x=1,2"}), "No faults in 2 jobs.\n");
  EXPECT_FALSE(work.has("sweep"));
}

TEST_F(Sweep, AMistakeInALargeGridStopsItBeforeItHasAFolder) {
  const RunResult result = run({"-m", "optim=sgd,adma", "x=range(500000)"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(has(result.err, "in job #500001 : optim=adma x=1"));
  EXPECT_EQ(run({"-m", "x=1,2", "ladon.sweep.timeout_s=0"}).status, 2);
  EXPECT_EQ(run(Words{"-m", "x=1,2"} + script("true", {"${nmae}"})).status, 2);
  EXPECT_FALSE(work.has("sweep"));
}

TEST_F(Sweep, AHundredMillionJobsStartInTheMemoryOfAHundred) {
  const auto peak = [this](const std::string& range) {
    work.write("marks/ledger", "");
    const auto ladon = start({"-m", "x=" + range, "name=" + range, "hold=0", "hydra.sweep.dir=by/${now:%Y}"});
    EXPECT_TRUE(await("#0 holds"));
    kill(ladon->pid(), SIGTERM);
    return ladon->wait().peak_kilobytes;
  };
  EXPECT_LT(peak("range(10000)"), peak("range(10)") * 5 / 4);
  EXPECT_TRUE(has(run({"-m", "x=range(10001)", "name=range(10000)"}).err, "more than 100000000 jobs"));
}

TEST_F(Sweep, EditingTheTreeChangesNoLaterJob) {
  // Only the last job reads this file, and the check before the start does not get that far.
  work.write("conf/late/extra.yaml", "value: 1\n");
  std::string options_list;
  for (int i = 0; i < 70; ++i) options_list += "sgd,";
  work.write("conf/optim/last.yaml", "defaults: [/late/extra@more]\nlr: ${.more.value}\n");
  const auto ladon = start(two_at_once + Words{"-m", "optim=" + options_list + "last", "x=3", "steps=1", "hold=0"});
  ASSERT_TRUE(await("holds"));
  work.write("conf/late/extra.yaml", "value: 2\n");
  work.write("conf/optim/sgd.yaml", "lr: 9\n");
  let_go();
  ASSERT_EQ(ladon->wait().status, 0);
  EXPECT_TRUE(has(work.read("sweep/results.csv"), "\n69,done,sgd,0.5,69\n70,done,last,1,70\n"));
}

TEST_F(Sweep, RunningJobsHaveTheirOwnDevicesAndThreads) {
  options.env["CUDA_VISIBLE_DEVICES"] = "4,5,6,7";
  const auto ladon = start(Words{"-m", "x=range(4)", "hydra/launcher=local", "hydra.launcher.devices=[0,1,2,3]",
                                 "hydra.launcher.devices_per_job=2", "hydra.launcher.threads_per_job=3"} +
                           script("echo \"$CUDA_VISIBLE_DEVICES $OMP_NUM_THREADS\" | tee -a $MARKS/ledger; "
                                  "until [ -e $MARKS/go ]; do sleep 0.01; done"));
  ASSERT_TRUE(await("\n", 2));
  EXPECT_TRUE(ledger() == "4,5 3\n6,7 3\n" || ledger() == "6,7 3\n4,5 3\n") << ledger();
  let_go();
  const RunResult result = ladon->wait();
  EXPECT_TRUE(has(work.read("sweep/0/output.log"), "4,5 3\n"));
  EXPECT_FALSE(has(result.out, "4,5 3"));
  EXPECT_TRUE(result.err.ends_with("jobs [####################] 4 of 4, 4 done, 0 running, 0 failed\n")) << result.err;
  EXPECT_FALSE(has(result.err, "\r"));
  EXPECT_TRUE(
      has(run({"-m", "x=1,2", "hydra/launcher=local", "hydra.launcher.devices=[4]"}).err, "there is no device 4"));
}

TEST_F(Sweep, ATerminalGetsABarWithTheTimeLeft) {
  if (run_program({"script", "--version"}).status == 127) GTEST_SKIP() << "script(1) is not installed";
  work.write("screen", "");
  Process terminal(
      {"script", "-qefc", WALKER " -m hold=-1,0,-1 hydra/launcher=local hydra.launcher.n_jobs=1", "screen"}, options);
  const std::regex bar(R"(\rjobs \[######              \] 1 of 3, 1 done, 1 running, 0 failed, \d+:\d\d left\x1B\[K)");
  EXPECT_TRUE(eventually([&] { return std::regex_search(work.read("screen"), bar); })) << work.read("screen");
  let_go();
  EXPECT_EQ(terminal.wait().status, 0);
}

TEST_F(Sweep, AJobMayHaveSeveralRanks) {
  const Words job = Words{"-m",      "x=1,2",    "+backend=sockets", "ladon.app=probe.App",
                          "+step=0", "+actor=0", "+act=none",        "+part._target_=probe.Part"};
  succeed(job + two_at_once + Words{"ladon.nprocs=2"});
  EXPECT_TRUE(has(work.read("sweep/results.csv"), "x,ranks,size,folder\n0,done,1,2,1,0\n1,done,2,2,1,1\n"));
  succeed(job + Words{"hydra/launcher=submitit_local", "hydra.launcher.tasks_per_node=3"});
  EXPECT_TRUE(has(work.read("sweep/results.csv"), "1,done,2,3,1,1\n"));
}

TEST_F(Sweep, AFailureIsReportedWithItsLogAndTheRestGoOn) {
  const RunResult result = run(two_at_once + Words{"-m", "x=0,1,2"} + script("seq 30; [ $1 != 1 ]", {"${x}"}));
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(has(result.err, "error: job #1 failed: 'sh' exited with status 1\n  its overrides: x=1\n  the end of " +
                                  work.path().string() + "/sweep/1/output.log:\n  | 19\n"));
  EXPECT_TRUE(result.err.ends_with("--resume " + work.path().string() + "/sweep\nerror: 1 of 3 jobs failed\n"));
  EXPECT_EQ(work.read("sweep/results.csv"), "job,status,x,folder\n0,done,0,0\n2,done,2,2\n1,failed,1,1\n");
}

TEST_F(Sweep, FailFastStopsTheRunningJobsAndStartsNoMore) {
  const RunResult result = run(two_at_once + Words{"-m", "x=0,1,2", "ladon.sweep.fail_fast=true"} +
                               script("[ $1 = 0 ] && sleep 600; false", {"${x}"}));
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(result.err.ends_with("error: job #1 failed, and ladon.sweep.fail_fast is set\n")) << result.err;
  EXPECT_EQ(work.read("sweep/results.csv"), "job,status,x,folder\n0,stopped,0,0\n1,failed,1,1\n");
}

TEST_F(Sweep, AJobIsRetriedAsOftenAsAsked) {
  const RunResult result =
      run(Words{"-m", "x=3,4", "ladon.sweep.retries=2"} + script("echo >>tries; [ $(wc -l <tries) = $1 ]", {"${x}"}));
  EXPECT_TRUE(has(result.err, "error: job #0 failed, and gets retry 2 of 2: "));
  EXPECT_EQ(work.read("sweep/1/tries"), "\n\n\n");
  EXPECT_EQ(work.read("sweep/results.csv"), "job,status,x,folder\n0,done,3,0\n1,failed,4,1\n");
}

TEST_F(Sweep, ATimeLimitEndsAlsoAJobThatIgnoresIt) {
  const RunResult result =
      run(two_at_once + Words{"-m", "x=0,1", "ladon.sweep.timeout_s=1", "ladon.sweep.grace_s=0.5"} +
          script("[ $1 = 1 ] && trap '' TERM; sleep 600", {"${x}"}));
  EXPECT_EQ(count(result.err, "failed: it ran past its time limit of 1 s\n"), 2) << result.err;
}

TEST_F(Sweep, AFullDiskIsAnErrorAndTheSweepResumesOnceThereIsRoom) {
  if (run_program({"unshare", "--mount", "mount", "-t", "tmpfs", "none", work.path()}).status != 0)
    GTEST_SKIP() << "mounting a small file system needs root";
  const RunResult result = run_program({"unshare", "--mount", "sh", "-c", R"(
      mkdir sweep && mount -t tmpfs -o size=200k none sweep
      "$0" -m 'x=range(8)' hydra/launcher=local; echo "first: $?"
      mount -o remount,size=20m sweep
      "$0" --resume sweep; echo "second: $?"
      cp sweep/results.csv .)",
                                        WALKER},
                                       options);
  EXPECT_TRUE(has(result.out, "first: 1\n") && has(result.out, "second: 0\n")) << result.out << result.err;
  EXPECT_TRUE(has(result.err, "No space left on device"));
  succeed({"-m", "x=range(8)", "hydra/launcher=local", "hydra.sweep.dir=roomy"});
  EXPECT_EQ(work.read("results.csv"), work.read("roomy/results.csv"));
}

TEST_F(Sweep, SweepsThatStartTogetherGetTheirOwnFolders) {
  std::vector<std::unique_ptr<Process>> sweeps;
  for (int i = 0; i < 4; ++i) {
    sweeps.push_back(start(Words{"-m", "x=1,2", "hydra.sweep.dir=by/${now:%Y}"} +
                           script("echo \"$1\" >>$MARKS/ledger", {"${hydra:sweep.dir}"})));
  }
  for (const auto& sweep : sweeps) EXPECT_EQ(sweep->wait().status, 0);
  std::size_t folders = 0;
  for (const auto& folder : std::filesystem::directory_iterator(work.path() / "by")) {
    ++folders;
    EXPECT_EQ(count(ledger(), folder.path().filename().string() + "\n"), 2) << ledger();
  }
  EXPECT_EQ(folders, 4);
}

TEST_F(Sweep, FoldersThatAreNamedByOverridesStayInside) {
  const std::string tall(300, 'a');
  const std::string names =
      "name='x/../../../up','..','" + work.path().string() + "/top','a\nb'," + tall + "1," + tall + "2";
  for (const std::string pattern : {"${hydra.job.override_dirname}", "${name}"}) {
    std::filesystem::remove_all(work.path() / "deep");
    succeed({"-m", names, "hydra.sweep.dir=deep/er/sweep", "hydra.sweep.subdir=" + pattern});
    std::size_t results = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(work.path())) {
      if (entry.path().filename() != "metrics.json") continue;
      ++results;
      EXPECT_TRUE(has(entry.path(), "/deep/er/sweep/"));
      EXPECT_FALSE(has(entry.path(), "\n") || has(entry.path(), "/previous/"));
    }
    EXPECT_EQ(results, 6);
  }

  succeed({"id=0", "name=../../up", "hydra.run.dir=runs/${name}"});
  EXPECT_TRUE(work.has("runs/%2E%2E/%2E%2E/up/metrics.json"));
  succeed({"id=0", "name=runs/../chosen", "hydra.run.dir=${name}/job"});
  EXPECT_TRUE(work.has("chosen/job/metrics.json"));
}

}  // namespace
}  // namespace ladon::test
