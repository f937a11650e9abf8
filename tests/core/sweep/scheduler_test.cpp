// The policy of a sweep, with records on disk and no processes.

#include "core/sweep/scheduler.h"

#include <gtest/gtest.h>

#include "core/sweep/failure_report.h"
#include "core/sweep/sources/grid.h"
#include "core/sweep/sources/search.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

using Lines = std::vector<std::string>;
using Numbers = std::vector<JobNumber>;
using Losses = std::vector<std::optional<double>>;
using State = JobEntry::State;

/// Proposes each trial's own number, and keeps the losses that it was shown.
struct CountingSweeper final : Sweeper {
  Plan start(const std::vector<Dimension>&, std::uint64_t) override { return plan; }
  Point propose(std::uint64_t number, std::span<const Trial> earlier) override {
    Losses& losses = shown[number];
    for (const Trial& trial : earlier) losses.push_back(trial.loss);
    return {static_cast<double>(number)};
  }

  Plan plan;
  std::map<JobNumber, Losses> shown;
};

class Scheduling : public testing::Test {
 protected:
  Scheduling() { std::filesystem::create_directories(folder.path() / SweepRecord::jobs_folder); }

  // Each of these two starts a sweep in the folder, or resumes the one that is there.

  void start_grid(const std::string& sweep, const Lines& config = {}) {
    start(std::make_unique<Grid>(parse_overrides({sweep}), composer.repository(), 0), config);
  }
  void start_search(const Sweeper::Plan& plan, const Lines& config = {}, const std::string& seed = "seed=0") {
    sweeper = std::make_shared<CountingSweeper>();
    sweeper->plan = plan;
    const Space space(parse_overrides({"x=range(100)", seed}), composer.repository(), 0, {"seed"});
    start(std::make_unique<Search>(space, 0, [this](const Config&) { return sweeper; }, composer.repository()), config);
  }

  /// Activates every job that can start now.
  Numbers take_all() {
    Numbers taken;
    while (const std::optional<JobEntry> job = scheduler->next()) {
      scheduler->activate(*job);
      taken.push_back(job->number);
    }
    return taken;
  }

  JobEntry recorded(JobNumber job) const { return JobFile(folder.path(), job).read(); }
  /// Writes a line as the job's own process would.
  JobEntry record(JobNumber job, State state, const Metrics& metrics = {}) const {
    JobEntry entry = recorded(job);
    entry.state = state;
    entry.metrics = metrics;
    JobFile(folder.path(), job).append(entry);
    return entry;
  }
  void succeed(JobNumber job, const Metrics& metrics = {}) {
    EXPECT_FALSE(scheduler->finish(record(job, State::done, metrics), "", false));
  }
  /// Returns which retry the job gets.
  int fail(JobNumber job) { return scheduler->finish(record(job, State::failed), "", false).value().retry; }
  std::string verdict() const {
    return test::error_of([this] { scheduler->require_success(); });
  }

  test::TempDir folder;
  Composer composer{{}};
  SweepSettings settings;
  std::shared_ptr<CountingSweeper> sweeper;
  std::unique_ptr<JobSource> source;
  std::optional<Scheduler> scheduler;

 private:
  void start(std::unique_ptr<JobSource> jobs, const Lines& config) {
    source = std::move(jobs);
    scheduler.emplace(folder.path(), *source, source->start(composer.compose(parse_overrides(config))), settings);
  }
};

TEST_F(Scheduling, HandsOutJobsInOrderUpToTheBatchSize) {
  start_grid("x=a,b,c", {"hydra.sweeper.max_batch_size=2"});
  EXPECT_EQ(take_all(), (Numbers{0, 1}));
  EXPECT_EQ(recorded(1).state, State::queued);
  EXPECT_EQ(recorded(1).overrides, Lines{"x=b"});
  succeed(1);
  EXPECT_EQ(take_all(), Numbers{2});
  succeed(0);
  EXPECT_EQ(verdict(), "the launcher has run only 2 of 3 jobs");
  succeed(2);
  EXPECT_EQ(take_all(), Numbers{});
  EXPECT_EQ(verdict(), "no error");
  EXPECT_THROW(succeed(2), std::logic_error);
}

TEST_F(Scheduling, RetriesComeFirstAndRunOut) {
  settings.retries = 2;
  start_grid("x=a,b", {"hydra.sweeper.max_batch_size=1"});
  for (const int retry : {1, 2, 0}) {
    EXPECT_EQ(take_all(), Numbers{0});
    EXPECT_EQ(fail(0), retry);
  }
  EXPECT_EQ(take_all(), Numbers{1});
  succeed(1);
  EXPECT_EQ(verdict(), "1 of 2 jobs failed");
}

TEST_F(Scheduling, AJobThatCannotBeComposedGetsNoRetry) {
  settings.retries = 2;
  start_grid("x=a,b");
  EXPECT_EQ(scheduler->reject(scheduler->next().value(), "no such key").retry, 0);
  EXPECT_EQ(recorded(0).error, "no such key");
  EXPECT_EQ(take_all(), Numbers{1});
  EXPECT_EQ(scheduler->counts().failed, 1);
}

TEST_F(Scheduling, FailFastHaltsOnlyWhenAJobHasFailedForGood) {
  settings = {.fail_fast = true, .retries = 1};
  start_grid("x=a,b", {"hydra.sweeper.max_batch_size=1"});
  for (const bool is_halted : {false, true}) {
    EXPECT_EQ(take_all(), Numbers{0});
    fail(0);
    EXPECT_EQ(scheduler->is_halted(), is_halted);
  }
  EXPECT_EQ(take_all(), Numbers{});
  EXPECT_EQ(verdict(), "job #0 failed, and ladon.sweep.fail_fast is set");
}

TEST_F(Scheduling, SaysWhyAJobEndedWithoutAnOutcome) {
  start_grid("x=range(4)");
  take_all();
  const auto error_after = [this](const JobEntry& job, const std::string& how_it_ended) {
    scheduler->finish(job, how_it_ended, false);
    EXPECT_EQ(recorded(job.number).state, State::failed);
    return recorded(job.number).error;
  };
  EXPECT_EQ(error_after({.number = 0, .state = State::queued}, ""), "it ended without a result");
  EXPECT_EQ(error_after({.number = 1, .state = State::running}, "the node failed"), "the node failed");
  EXPECT_EQ(error_after({.number = 2, .state = State::stopped, .error = "stopped"}, "cancelled"), "stopped; cancelled");
  EXPECT_EQ(error_after({.number = 3, .state = State::running, .timeout_s = 5}, "killed"),
            "it ran past its time limit of 5 s");
}

TEST_F(Scheduling, AStoppingSweepRetriesNothingAndCountsKilledJobsAsStopped) {
  settings.retries = 1;
  start_grid("x=a,b");
  take_all();
  EXPECT_FALSE(scheduler->finish(record(0, State::running), "killed", true));
  EXPECT_EQ(recorded(0).state, State::stopped);
  EXPECT_EQ(scheduler->finish(record(1, State::failed), "", true).value().retry, 0);
  EXPECT_EQ(verdict(), "1 of 2 jobs failed");
}

TEST_F(Scheduling, ResumingSkipsJobsThatAreDoneOrAdoptedAndKeepsRecordedOverrides) {
  start_grid("x=a,b,c,d");
  take_all();
  succeed(0);
  fail(1);

  start_grid("x=p,q,r,s,t");
  EXPECT_EQ(scheduler->counts().done, 1);
  scheduler->adopt(2);
  record(3, State::done);
  EXPECT_EQ(take_all(), (Numbers{1, 4}));
  EXPECT_EQ(recorded(1).overrides, Lines{"x=b"});
  EXPECT_EQ(recorded(4).overrides, Lines{"x=t"});
  EXPECT_EQ(scheduler->counts().done, 2);
  EXPECT_EQ(scheduler->counts().active, 3);
}

TEST_F(Scheduling, ATrialWaitsForTheTrialsThatItLearnsFromAndSeesNoLaterLoss) {
  start_search({.trials = 4, .parallel = 2, .maximizes = true});
  EXPECT_EQ(take_all(), (Numbers{0, 1}));
  succeed(1, {{"score", 7}});
  EXPECT_EQ(take_all(), Numbers{});
  fail(0);
  EXPECT_EQ(take_all(), (Numbers{2, 3}));
  EXPECT_EQ(sweeper->shown[2], (Losses{HUGE_VAL, std::nullopt}));
  EXPECT_EQ(sweeper->shown[3], (Losses{HUGE_VAL, -7, std::nullopt}));
  EXPECT_EQ(recorded(3).overrides, (Lines{"x=3", "seed=0"}));
}

TEST_F(Scheduling, AResumedSearchDrawsNoTrialTwice) {
  start_search({.trials = 3, .parallel = 2});
  take_all();
  succeed(0, {{"loss", NAN}});

  start_search({.trials = 3, .parallel = 2});
  EXPECT_EQ(take_all(), (Numbers{1, 2}));
  EXPECT_EQ(sweeper->shown, (std::map<JobNumber, Losses>{{2, {HUGE_VAL, std::nullopt}}}));
}

TEST_F(Scheduling, ASearchHaltsAfterMoreFailuresThanItsSweeperAllows) {
  start_search({.trials = 9, .most_failures = 1});
  for (const JobNumber trial : {0, 1}) {
    EXPECT_EQ(take_all(), Numbers{trial});
    fail(trial);
  }
  EXPECT_EQ(take_all(), Numbers{});
  EXPECT_EQ(verdict(), "2 trials failed, which is more than the sweeper allows");
}

TEST_F(Scheduling, ASearchHaltsWhenItsFirstThreeTrialsLackTheObjective) {
  start_search({.trials = 9}, {"ladon.objective=los"});
  for (const JobNumber trial : {0, 1, 2}) {
    EXPECT_EQ(take_all(), Numbers{trial});
    succeed(trial, {{"loss", 1}});
  }
  EXPECT_EQ(take_all(), Numbers{});
  EXPECT_EQ(verdict(),
            "no trial has the objective 'los'\n  did you mean 'loss'?\n  ladon.objective=NAME chooses another");
}

TEST(FailureReport, QuotesTheFirstLogThatHasTextAsATerminalShowsIt) {
  const test::TempDir folder;
  const auto log = folder.write("second.log", "start\r\n10%\r100%\n\n");
  EXPECT_EQ(failure_report({{.number = 3, .overrides = {"a=1", "b=2"}, .error = "no luck"}, 1}, 2,
                           {folder.path() / "absent", folder.write("empty", ""), log, folder.write("third", "text")}),
            "error: job #3 failed, and gets retry 1 of 2: no luck\n  its overrides: a=1 b=2\n  the end of " +
                log.string() + ":\n  | start\n  | 100%");
}

TEST_F(Scheduling, ASweeperLearnsTheMeanOfATrialsReplicates) {
  start_search({.trials = 4}, {}, "seed=0,1");
  EXPECT_EQ(take_all(), (Numbers{0, 1}));
  EXPECT_EQ(recorded(1).overrides, (Lines{"x=0", "seed=1"}));
  succeed(1, {{"loss", 4}});
  EXPECT_EQ(take_all(), Numbers{});
  succeed(0, {{"loss", 1}});
  EXPECT_EQ(take_all(), (Numbers{2, 3}));
  succeed(2, {{"loss", 0}});
  fail(3);
  EXPECT_EQ(take_all(), (Numbers{4, 5}));
  scheduler->finish(record(4, State::pruned, {{"loss", 7}}), "", false);
  scheduler->finish(record(5, State::pruned), "", false);
  EXPECT_EQ(take_all(), (Numbers{6, 7}));
  EXPECT_EQ(sweeper->shown[3], (Losses{2.5, HUGE_VAL, 7}));
}

}  // namespace
}  // namespace ladon
