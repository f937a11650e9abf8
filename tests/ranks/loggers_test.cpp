#include <ladon/formats.h>

#include "tests/ranks/counting.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;
using Loggers = Counting;

TEST_F(Loggers, APluginsLoggerHearsOfEveryStartStepAndEndOnRank0Only) {
  const Words args = {"ladon.nprocs=2", "steps=7",          "mishap={rank:0,step:5}",
                      "+name=base",     "adds_logger=true", "ladon.loggers=[counter.Diary]"};
  EXPECT_EQ(run(args).status, 1);
  EXPECT_EQ(run(args).status, 0);
  EXPECT_EQ(work.read("out/diary.txt"), "base starts\n0\n1\n2\n3\n4\n5\nfailed\nbase goes on\n5\n6\nfinished\n");
  EXPECT_EQ(work.read("out/added.txt"), work.read("out/diary.txt"));
}

TEST_F(Loggers, OneThatFailsIsReportedOnceAndTheRestGoOn) {
  const RunResult result =
      run({"steps=4", "ladon.loggers=[{_target_:counter.Diary,file:dry.txt,fails_at:2},counter.Diary]"});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(has(result.out, "[WARNING] - The job goes on without logging to counter.Diary: the pen is dry\n"));
  EXPECT_EQ(result.out.find("the pen"), result.out.rfind("the pen"));
  EXPECT_EQ(work.read("out/dry.txt"), "out starts\n0\n1\n");
  EXPECT_EQ(work.read("out/diary.txt"), "out starts\n0\n1\n2\n3\nfinished\n");
  EXPECT_EQ(work.read("out/metrics.csv"), table(4));
}

TEST_F(Loggers, ACommandsRowsComeOnceAndInOrderAndItsFileIsLeftAlone) {
  const std::string script =
      "cd out; printf 'step;square\\n0;3\\n7;9\\n1;2\\n' >metrics.csv; timeout 60 sh -c 'until grep -qx 1 diary.txt; "
      "do sleep 0.1; done';"
      "printf '1.5;2\\n2;1\\n3;0' >>metrics.csv; exit 1";
  const RunResult result = run({"ladon.loggers=[counter.Diary]", "--", "sh", "-c", script});
  EXPECT_EQ(work.read("out/diary.txt"), "out starts\n0\n1\n2\nfailed\n");
  EXPECT_TRUE(
      has(result.out, "The loggers take whole steps in rising order, and miss points such as square at step 1.5"));
  EXPECT_EQ(work.read("out/metrics.csv"), "step;square\n0;3\n7;9\n1;2\n1.5;2\n2;1\n3;0");
}

TEST_F(Loggers, FilesThatCannotBeWrittenEndNoJob) {
  ASSERT_EQ(run({"steps=5"}).status, 0);
  fs::remove(work.path() / "out/metrics.csv");
  work.write("out/metrics.csv/in-the-way", "");
  work.write("out/wandb", "in the way");
  const RunResult result = run_ladon({"--resume", "out", "steps=8", "ladon.loggers=[wandb]"}, options());
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(has(result.out, "without logging to metrics.csv: "));
  EXPECT_TRUE(has(result.out, "without logging to wandb: "));
}

TEST_F(Loggers, AProjectThatWandbWouldRefuseIsAMistakeInTheConfig) {
  const RunResult result = run({"ladon.loggers=[{_target_:wandb,project:a/b}]"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(has(result.err, "project: W&B takes a name of 1 to 128 characters"));
}

TEST_F(Loggers, TensorBoardAndWandbReadEachRowOnceAfterCrashesAndResumes) {
  const fs::path python = source_dir() / ".deps/readers/bin/python";
  if (!fs::exists(python)) GTEST_SKIP() << "run scripts/test --reference";
  // The note spans three of the .wandb file's blocks, and the rows several more.
  const std::string note(70'000, 'n');
  const Words args = {"steps=400", "note=" + note, "+unknown=${no_such_resolver:}",
                      "mishap={kind:die,rank:0,step:203,times:2}",
                      "ladon.loggers=[tensorboard,{_target_:wandb,project:p,group:'g/${device}',name:n,tags:[t]}]"};
  for (int crash = 0; crash < 2; ++crash) {
    ASSERT_NE(run(args).status, 0);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(work.path() / "out")) {
      const bool is_log = entry.path().extension() == ".wandb" || entry.path().extension() == ".ladon";
      if (is_log && entry.is_regular_file()) fs::resize_file(entry, entry.file_size() - 3);  // As a power cut may.
    }
  }
  ASSERT_EQ(run(args).status, 0);
  ASSERT_EQ(run_ladon({"--resume", "out", "steps=410"}, options()).status, 0);

  const RunResult read = run_program({python, source_dir() / "tests/ranks/read_logs.py", work.path() / "out"});
  ASSERT_EQ(read.status, 0) << read.err;
  const Config found(parse_json(read.out));
  List squares;
  List halves;
  for (int step = 0; step < 410; ++step) {
    squares.emplace_back(List{step, 1.0 * step * step});
    halves.emplace_back(List{step, step / 2.0});
  }
  const Value rows = Map{{"square", squares}, {"half", halves}};
  EXPECT_EQ(found["tensorboard"].written(), rows);

  ASSERT_EQ(found["wandb"].elements().size(), 1U);
  const Config run = found["wandb.0"];
  EXPECT_EQ(run["rows"].written(), rows);
  EXPECT_EQ(run.get<std::string>("project") + run.get<std::string>("group") + run.get<std::string>("name"), "pg/cpun");
  EXPECT_EQ(run["tags"].written(), Value(List{"t"}));
  EXPECT_EQ(run.get<std::string>("config.where"), "cpu");
  EXPECT_EQ(run.get<std::string>("config.note"), note);
  EXPECT_EQ(run.get<int>("config.mishap.step"), 203);
  EXPECT_EQ(run.get<int>("summary.steps"), 410);
  EXPECT_EQ(run["exits"].written(), Value(List{0}));
}

TEST_F(Loggers, AFreshJobInTheSameFolderIsAnotherWandbRun) {
  for (int job = 0; job < 2; ++job) ASSERT_EQ(run({"steps=3", "ladon.loggers=[wandb,tensorboard]"}).status, 0);
  for (const char* folder : {"out/wandb", "out/previous/1/wandb"})
    EXPECT_EQ(std::distance(fs::directory_iterator(work.path() / folder), {}), 1) << folder;
  EXPECT_NE(work.read("out/wandb-run.yaml"), work.read("out/previous/1/wandb-run.yaml"));
}

TEST_F(Loggers, AKilledRunHasASummaryAndTakesTheVariablesOfWandb) {
  const fs::path python = source_dir() / ".deps/readers/bin/python";
  if (!fs::exists(python)) GTEST_SKIP() << "run scripts/test --reference";
  const Words args = {"steps=9", "mishap={kind:die,rank:0,step:4,times:1}",
                      "ladon.loggers=[tensorboard,{_target_:wandb,name:own}]"};
  ASSERT_NE(
      run_program(
          ladon(args),
          options({{"WANDB_PROJECT", "p"}, {"WANDB_ENTITY", "team"}, {"WANDB_NAME", "other"}, {"WANDB_TAGS", "a,b"}}))
          .status,
      0);
  const RunResult read = run_program({python, source_dir() / "tests/ranks/read_logs.py", work.path() / "out"});
  const Config run = Config(parse_json(read.out))["wandb.0"];
  EXPECT_EQ(run.get<std::string>("project") + run.get<std::string>("entity") + run.get<std::string>("name"),
            "pteamown");
  EXPECT_EQ(run["tags"].written(), Value(List{"a", "b"}));
  EXPECT_EQ(run.get<double>("summary.square"), run["rows.square"].elements().back().get<double>("1"));
  EXPECT_EQ(run["exits"].written(), Value(List{}));
}

TEST_F(Loggers, WandbCanBeSwitchedOffAndChecksItsTags) {
  const RunResult off = run_program(ladon({"ladon.loggers=[wandb]"}), options({{"WANDB_MODE", "disabled"}}));
  EXPECT_EQ(off.status, 0);
  EXPECT_TRUE(has(off.out, "WANDB_MODE is disabled"));
  EXPECT_FALSE(work.has("out/wandb"));
  EXPECT_TRUE(
      has(run({"ladon.loggers=[{_target_:wandb,tags:['']}]"}).err, "tags: W&B takes tags of 1 to 64 characters"));
}

}  // namespace
}  // namespace ladon::test
