#include <csignal>
#include <fstream>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

class Loading : public Train {
 protected:
  void SetUp() override { dir.write("bytes.txt", "The river grows cold in winter."); }

  // `train` is the name of a target in own_data.cpp, and then its arguments.
  Words probe(const std::string& run, const std::string& train) const {
    return experiment("probe", run) + Words{"+data.train={_target_: data." + train + "}"};
  }

  // The run "whole" has no workers. The other has some, and is resumed half way.
  std::string expect_exact_resume(const std::string& train, const Words& settings) const {
    const std::string whole = "whole" + train.substr(0, train.find(','));
    const std::string parts = "parts" + whole;
    succeed(probe(whole, train) + settings);
    succeed(probe(parts, train) + settings + Words{"max_steps=6", "data.num_workers=2"});
    const std::string log = succeed({"--resume", parts, "max_steps=12"});
    EXPECT_FALSE(contains(log, "WARN")) << log;
    expect_same_outcome(whole, parts);
    return log;
  }

  // Starts a long run, and returns the pid of one of its workers.
  pid_t start_with_workers(std::optional<Process>& process) const {
    process.emplace(Words{ladon_program()} + probe("a", "Bytes") + Words{"data.num_workers=2", "max_steps=1000000"},
                    options());
    pid_t worker = 0;
    EXPECT_TRUE(eventually(
        [&] { return dir.has("a/checkpoints/last") && (std::ifstream(dir.path() / "pid") >> worker) && worker > 0; }));
    return worker;
  }

  static bool runs(pid_t pid) {
    std::string status;
    std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), status);
    return !status.empty() && !contains(status, ") Z ");
  }
};

TEST_F(Loading, EachKindOfStreamGivesEveryExampleInEachEpochAndResumesExactly) {
  const std::map<std::string, bool> saves_state{{"Stateful, count: 18", true}, {"Mapped", true}, {"Direct", true},
                                                {"Plain, count: 18", false},   {"Sized", false}, {"Chunked", false},
                                                {"MappedChunks", false}};
  for (const auto& [train, saves] : saves_state) {
    SCOPED_TRACE(train);
    const std::string log = expect_exact_resume(train, {});
    EXPECT_EQ(contains(log, "saves no state"), !saves);
    const std::string run = "whole" + train.substr(0, train.find(','));
    EXPECT_EQ(column(run, "number"), (Numbers{1.5, 5.5, 9.5, 13.5, 8.5, 3.5, 7.5, 11.5, 15.5, 1.5, 5.5, 9.5}));
    EXPECT_EQ(column(run, "epoch"), (Numbers{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2}));
    EXPECT_EQ(column(run, "validation_number"), Numbers(4, 5));
  }
}

TEST_F(Loading, AStreamResumesFromAStateWithinAnEpochOrElseSaysSo) {
  const Words large{"batch_size=200"};
  expect_exact_resume("Stateful, count: 1500", large);
  succeed(probe("partly", "Stateful, count: 1500, saves: epoch") + large + Words{"max_steps=6"});
  EXPECT_PRED2(contains, succeed({"--resume", "partly", "max_steps=7"}), "does not save all of its state");
}

TEST_F(Loading, AStreamResumesAtAnOffsetInItsFile) {
  std::string lines;
  for (int i = 0; i < 1500; ++i) lines += std::to_string(i % 13) + ' ' + std::to_string(i % 7) + '\n';
  dir.write("readings.txt", lines);
  const Words linear{"network._target_=torch.nn.Linear", "+network.in_features=1", "+network.out_features=1",
                     "~data.validation", "+data.validation={_target_: data.Readings, file: readings.txt}"};
  expect_exact_resume("Readings, file: readings.txt", linear + Words{"batch_size=200", "eval_examples=10"});
}

TEST_F(Loading, AStreamWithAnEmptySaveIsReadAgain) {
  EXPECT_PRED2(contains, expect_exact_resume("Stateful, count: 18, saves: nothing", {}), "saves no state");
}

TEST_F(Loading, RanksShareAStreamAndAnotherNumberOfThemContinuesIt) {
  succeed(probe("a", "Stateful, count: 18") + Words{"ladon.nprocs=2", "max_steps=6", "micro_batch_size=1"});
  succeed({"--resume", "a", "max_steps=12", "max_epochs=2", "ladon.nprocs=1", "eval_examples=6"});
  EXPECT_EQ(column("a", "number"), (Numbers{1.5, 5.5, 9.5, 13.5, 8.5, 3.5, 7.5, 11.5, 15.5}));
  EXPECT_EQ(column("a", "validation_number"), (Numbers{5, 5, 2.5}));
}

TEST_F(Loading, ShardsMayEndAtDifferentTimes) {
  expect_exact_resume("Sharded, count: 10, others: 4",
                      {"ladon.nprocs=2", "+data.test={_target_: data.Sharded, count: 9, others: 0}",
                       "data.validation._target_=data.Sharded", "+data.validation.others=2"});
  const Numbers numbers = column("wholeSharded", "number");
  EXPECT_EQ(Numbers(numbers.begin(), numbers.begin() + 6), (Numbers{5.5, 7.5, 7.5, 9.5, 9.5, 6.5}));
  EXPECT_EQ(column("wholeSharded", "epoch"), (Numbers{0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2}));
  EXPECT_EQ(results("wholeSharded").at("validation_number"), 6);
  EXPECT_EQ(results("wholeSharded").at("test_number"), 4);
  expect_failure({"--resume", "wholeSharded", "ladon.nprocs=1", "max_steps=13"}, 1,
                 "its stream has a shard for each of 2 ranks, and this job has 1");
  expect_failure(probe("empty", "Sharded, count: 10, others: 0") + Words{"ladon.nprocs=2"}, 1,
                 "data.train: at step 1: rank 1's shard of the stream has no example in epoch 1");
}

TEST_F(Loading, ASetWithoutASizeIsReadInOrder) {
  const Words tested{"+data.test._target_=data.Endless"};
  expect_exact_resume("Endless", tested + Words{"eval_examples=7"});
  EXPECT_EQ(results("wholeEndless").at("number"), 45.5);
  EXPECT_EQ(results("wholeEndless").at("test_number"), 3);
  expect_failure(probe("a", "Endless") + tested, 2, "data.test: the data set has no size");
  expect_failure(probe("b", "Endless") + Words{"max_epochs=0.5"}, 2, "only whole epochs can be counted");
}

TEST_F(Loading, WhatWaitsForTheEndOfAnEndlessEpochGetsAWarning) {
  const Words by_epoch{"max_epochs=1", "validate_every=epoch", "checkpoint_every=2epochs",
                       "schedule={_replace_:true,_target_:torch.optim.lr_scheduler.StepLR,step_size:1}"};
  const std::string log = succeed(probe("a", "Endless") + by_epoch);
  for (const std::string key : {"max_epochs", "validate_every", "checkpoint_every", "schedule"}) {
    EXPECT_PRED2(contains, log, key + " counts epochs");
  }
  EXPECT_FALSE(contains(succeed(probe("b", "Sized") + by_epoch), "WARN"));
}

TEST_F(Loading, AnEmptySetToEvaluateGetsAWarning) {
  EXPECT_PRED2(contains, succeed(probe("a", "Sized") + Words{"data.validation.count=0"}),
               "data.validation has no examples");
}

TEST_F(Loading, TheNumberOfWorkersChangesNoResult) {
  for (const std::string workers : {"0", "1", "3"}) {
    succeed(probe(workers, "Bytes") + Words{"data.num_workers=" + workers, "ladon.threads=2", "micro_batch_size=2",
                                            "~data.validation", "+data.validation._target_=data.Bytes"});
    if (workers != "0") expect_same_outcome("0", workers);
  }
  EXPECT_EQ(column("3", "stride"), Numbers(12, 1));
}

TEST_F(Loading, AWorkersFailureNamesTheStepAndTheKey) {
  for (const std::string workers : {"0", "3"}) {
    expect_failure(
        probe(workers, "Bytes, broken: 17, fault: throw") + Words{"shuffle=false", "data.num_workers=" + workers}, 1,
        "data.train: at step 5: in example 17: the file is gone");
  }
  expect_failure(probe("killed", "Bytes, broken: 17, fault: kill") + Words{"shuffle=false", "data.num_workers=3"}, 1,
                 "data.train: at step 5: a worker was ended by signal 9 (Killed)");
}

TEST_F(Loading, WorkersDieWithTheirRank) {
  std::optional<Process> process;
  const pid_t worker = start_with_workers(process);
  ASSERT_TRUE(worker != process->pid() && runs(worker));
  kill(process->pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return !runs(worker); }));
}

TEST_F(Loading, WorkersLeaveAStopSignalToTheirRank) {
  std::optional<Process> process;
  const pid_t worker = start_with_workers(process);
  ASSERT_TRUE(runs(worker));
  kill(worker, SIGTERM);
  const std::size_t logged = dir.read("a/metrics.csv").size();
  ASSERT_TRUE(eventually([&] { return dir.read("a/metrics.csv").size() > logged + 1000; }));
  EXPECT_TRUE(runs(worker));
  kill(process->pid(), SIGTERM);
  const RunResult result = process->wait();
  EXPECT_EQ(result.status, 128 + SIGTERM);
  EXPECT_PRED2(contains, result.out + result.err, "Stopping after step");
  EXPECT_FALSE(runs(worker));
}

}  // namespace
}  // namespace ladon::test
