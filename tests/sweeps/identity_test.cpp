// A job's identity: what happens to earlier results when its command, a variable or its data has changed.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;
using Identity = Sweeps;

class Kept : public Sweeps {
 protected:
  const Words write_model = script("mkdir -p model/deep; echo $1 >model/deep/w", {"${name}"});
};

TEST_F(Kept, ASubfolderMovesAsideWithTheRest) {
  for (const std::string name : {"first", "second"}) succeed(Words{"-m", "name=" + name} + write_model);
  EXPECT_EQ(work.read("sweep/0/previous/1/model/deep/w"), "first\n");
  EXPECT_EQ(work.read("sweep/0/model/deep/w"), "second\n");
  EXPECT_TRUE(work.has("sweep/0/previous/1/.hydra/config.yaml"));
}

TEST_F(Kept, ARunInsideAnothersFolderStaysWhereItIs) {
  succeed(Words{"id=0", "name=outer"} + write_model);
  succeed(Words{"id=0", "name=inner", "hydra.run.dir=out/model/tested"} + write_model);
  succeed(Words{"id=0", "name=again"} + write_model);
  EXPECT_EQ(work.read("out/model/tested/model/deep/w"), "inner\n");
  EXPECT_EQ(work.read("out/previous/1/model/deep/w"), "outer\n");
}

TEST_F(Kept, AmongTheUsersFilesWhatEachRunWroteIsCopied) {
  const auto write_at = [&](const char* name, std::chrono::hours offset) {
    fs::last_write_time(work.write(name, "mine"), fs::file_time_type::clock::now() + offset);
  };
  write_at("out/model/before", std::chrono::hours(-1));
  write_at("out/after", std::chrono::hours(1));
  for (const std::string name : {"first", "second", "third"}) succeed(Words{"id=0", "name=" + name} + write_model);
  EXPECT_EQ(work.read("out/previous/1/model/deep/w"), "first\n");
  EXPECT_EQ(work.read("out/previous/2/model/deep/w"), "second\n");
  EXPECT_TRUE(work.has("out/model/before") && work.has("out/after"));
  EXPECT_FALSE(work.has("out/previous/1/model/before") || work.has("out/previous/1/after"));
}

TEST_F(Identity, ChangedDataRefusesANewStartAndIsNamedByResume) {
  const Words job = {"id=0", "+data=set"};
  work.write("set/a.csv", "1\n");
  succeed(job);
  work.write("set/a.csv", "1\n");  // Only its time is new.
  EXPECT_EQ(run(job).err, "");

  work.write("set/a.csv", "2\n");
  const RunResult refused = run(job);
  const std::string out = (work.path() / "out").string();
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(refused.err, "error: '" + out + "' holds the checkpoint of a job with other inputs\n  'set' has changed\n" +
                             "  to continue it with changes: " WALKER " --resume " + out +
                             "\n  to start afresh, choose another folder with hydra.run.dir\n");

  const std::string warning = "warning: 'set' has changed since the checkpoint that the job goes on from\n";
  EXPECT_TRUE(has(run({"--resume", "out", "fail_at=0"}).err, warning));
  EXPECT_EQ(run(job).status, 2) << "a resume that fails leaves the checkpoint with its own data";
  EXPECT_EQ(run({"--resume", "out", "steps=3", "hydra.job_logging.root.level=ERROR"}).err, warning);
  EXPECT_TRUE(work.has("out/previous/1/metrics.json"));
  EXPECT_EQ(run({"--resume", "out"}).err, "");
}

TEST_F(Identity, AVariableCountsUnlessItOnlyTellsWhereTheJobRuns) {
  const Words job = {"id=0", "x=${oc.env:RATE,1}", "name=${oc.env:SLURM_JOB_ID,none}"};
  succeed(job);
  options.env["SLURM_JOB_ID"] = "7";
  EXPECT_EQ(run(job).err, "");
  options.env["RATE"] = "0.123456789";
  EXPECT_TRUE(has(run(job).err, "other inputs\n  the environment variable RATE has changed\n"));
  EXPECT_TRUE(has(run({"--resume", "out"}).err, "warning: the environment variable RATE has changed since"));
  EXPECT_FALSE(has(work.read("out/.ladon/inputs.json"), "0.123456789"));
}

TEST_F(Identity, AnotherCommandDoesNotTakeOverACheckpoint) {
  succeed(Words{"id=0"} + script("mkdir -p checkpoints/last"));
  const RunResult refused = run({"id=0", "--", "echo", "a b"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(has(refused.err, "  the command has changed\n"));
  EXPECT_TRUE(has(refused.err, "/out -- echo 'a b'\n"));
  EXPECT_TRUE(has(run({"--resume", "out", "--", "echo", "a b"}).err, "warning: the command has changed since"));
}

TEST_F(Identity, FilesThatAJobNamesCountAndThoseThatItWritesDoNot) {
  const Words job = {"id=0", "name=in.txt", "--", "sh", "-c", "sh job.sh --list=list.txt >>all.log", "--data=set"};
  const Words inputs = {"job.sh", "list.txt", "in.txt", "set/a"};
  for (const std::string& name : inputs) work.write(name, "date +%N\n");
  for (int start = 0; start < 3; ++start) EXPECT_EQ(run(job).err, "");
  for (const std::string& name : inputs) {
    work.write(name, "date +%s%N\n");
    EXPECT_EQ(run(job).err,
              "warning: '" + name.substr(0, name.find('/')) + "' has changed since the earlier run in this folder\n");
  }
}

TEST_F(Identity, ANewSweepNamesTheChangeOnTheTerminalUnderAnyLauncher) {
  const Words sweep = two_at_once + Words{"-m", "x=1,2", "+data=a.csv", "name=b.csv"};
  for (const char* name : {"a.csv", "b.csv"}) work.write(name, "1");
  succeed(sweep);
  work.write("b.csv", "2");
  const RunResult named = run(sweep);
  EXPECT_TRUE(has(named.err, "warning: the earlier sweep's jobs #0-1 ran before 'b.csv' changed\n"));
  EXPECT_TRUE(has(named.out, "note: jobs #0-1 went on from a checkpoint after 'b.csv' changed\n"));
  work.write("a.csv", "2");
  const RunResult declared = run(sweep);
  EXPECT_EQ(declared.status, 2);
  EXPECT_TRUE(has(declared.err, " differs in 'a.csv'\n"));
}

TEST_F(Identity, ATableOfOldAndNewResultsSaysSoInEveryForm) {
  options.env["RATE"] = "1";
  const Words program = script(R"([ $1 != $2 ] && echo "{\"loss\": $1}" >metrics.json)", {"${x}", "${oc.env:RATE}"});
  EXPECT_EQ(run(two_at_once + Words{"-m", "x=0,1,2"} + program).status, 1);
  EXPECT_FALSE(has(work.read("sweep/results.csv"), "note"));

  options.env["RATE"] = "5";
  const RunResult resumed = run({"--resume", "sweep"});
  const std::string note = "ran before the environment variable RATE changed";
  EXPECT_TRUE(has(resumed.err, "warning: jobs #0-2 " + note + "\n"));
  EXPECT_TRUE(has(resumed.out, "note: jobs #0, #2 " + note + "\n"));
  EXPECT_EQ(work.read("sweep/results.csv"),
            "job,status,x,loss,folder,note\n0,done,0,0,0," + note + "\n1,done,1,1,1,\n2,done,2,2,2," + note + "\n");

  fs::remove(work.path() / "sweep/0/.ladon/inputs.json");  // Another user cannot read it.
  EXPECT_EQ(Config(parse_json(succeed({"--report", "sweep", "--format", "json"}))).get<std::string>("jobs.0.note"),
            note);
  EXPECT_TRUE(has(work.read("sweep/report.html"), "jobs #0, #2 " + note));
}

TEST_F(Identity, WhatAResumeChangesIsNotedForTheJobsThatLackIt) {
  EXPECT_EQ(run(Words{"-m", "x=0,1,2", "name=a"} + script("exit $1", {"${x}"})).status, 1);
  EXPECT_EQ(run({"--resume", "sweep", "name=a"}).status, 1);
  EXPECT_FALSE(has(work.read("sweep/results.csv"), "note"));
  succeed({"--resume", "sweep/1", "--", "true"});
  EXPECT_TRUE(has(succeed({"--resume", "sweep", "name=b", "--", "echo"}),
                  "note: jobs #0-1 ran before name changed\n"
                  "note: jobs #0-1 ran before the command changed\n"
                  "note: job #1 ran with the command changed for it alone\n"));
}

TEST_F(Identity, ASettingWhoseMeanMixesOldAndNewJobsHasTheNote) {
  const Words program = script(R"(echo "{\"loss\": $1}" >metrics.json)", {"${x}"});
  succeed(Words{"-m", "x=1", "++seed=0,1", "name=a"} + program);
  succeed({"--resume", "sweep", "name=b", "x=choice(2)", "++seed=choice(2)"});
  EXPECT_EQ(work.read("sweep/groups.csv"),
            "x,n,loss_mean,loss_std,left_out,note\n1,3,1,0,,jobs #0-1 ran before name changed\n2,3,2,0,,\n");
}

TEST_F(Identity, AJobThatRunsAgainOutsideItsSweepSaysSoAndLeavesANote) {
  const Words program = script(R"(echo "{\"loss\": $1}" >metrics.json)", {"${x}", "${oc.env:RATE}"});
  const std::string warning = " runs outside its sweep, whose table will not get this result\n";
  options.env["RATE"] = "1";
  succeed(Words{"-m", "x=0,1,2"} + program);
  options.env["RATE"] = "2";
  EXPECT_TRUE(has(run({"--resume", "sweep/1", "x=9"}).err, "warning: job #1" + warning));
  EXPECT_TRUE(has(run_program({"sh", (work.path() / "sweep/2/cmd.sh").string()}, options).err, "job #2" + warning));
  const std::string table = succeed({"--report", "sweep"});
  EXPECT_TRUE(has(table, "note: jobs #1-2 ran again outside the sweep; the table has the earlier result\n"));
  EXPECT_FALSE(has(table, "RATE"));
  EXPECT_FALSE(has(succeed({"--resume", "sweep", "--rerun", "1-2"}), "outside the sweep"));
}

TEST_F(Identity, ATableOfSeveralRunsNamesTheInputsInWhichTheyDiffer) {
  const auto run_in = [&](const std::string& folder) {
    succeed({"id=0", "hydra.run.dir=runs/" + folder, "--", "echo", "a.csv", "${oc.env:RATE}"});
    return run({"--report", "runs"}).err;
  };
  options.env["RATE"] = "1";
  work.write("a.csv", "1\n");
  run_in("first");
  EXPECT_FALSE(has(run_in("second"), "differ"));
  options.env["RATE"] = "2";
  work.write("a.csv", "2\n");
  EXPECT_TRUE(has(run_in("third"), "warning: the runs differ in 'a.csv', the environment variable RATE;"));
}

TEST_F(Identity, AScriptThatIsEditedDuringASweepIsNoticed) {
  work.write("job.sh", "[ $1 = 1 ] && echo '# edited' >>job.sh; exit 0\n");
  EXPECT_TRUE(
      has(succeed({"-m", "x=0,1,2", "--", "sh", "job.sh", "${x}"}), "note: jobs #0-1 ran before 'job.sh' changed\n"));
}

}  // namespace
}  // namespace ladon::test
