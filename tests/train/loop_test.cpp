// The training loop and its callbacks, around a trainable whose validation losses are given.

#include <cmath>

#include <gtest/gtest.h>

#include "plugins/train/callbacks/callbacks.h"
#include "plugins/train/loop/draft.h"
#include "tests/support/support.h"

namespace ladon::train {
namespace {

using Steps = std::vector<std::int64_t>;
using Names = std::vector<std::string>;

// Its only weight counts the steps that have trained it, and is the index of its validation loss.
struct FakeTrainable final : Trainable {
  std::int64_t steps_per_call() const override { return most_at_once; }
  std::vector<Metrics> take_steps(std::int64_t done, std::int64_t count) override {
    EXPECT_EQ(weight, done);
    calls.push_back(count);
    weight += count;
    return std::vector(static_cast<std::size_t>(count), Metrics{{"loss", 1}});
  }
  Validation validate(std::int64_t step) override {
    validated.push_back(weight);
    return {step, {{"validation_loss", losses.at(static_cast<std::size_t>(weight))}}};
  }
  void save(CheckpointDraft& draft) override { draft.state.set("weight", weight); }
  void load(const Checkpoint& checkpoint) override { load_weights(checkpoint); }
  void load_weights(const Checkpoint& checkpoint) override { weight = checkpoint.state().get<std::int64_t>("weight"); }

  std::vector<double> losses;
  std::int64_t most_at_once = 1;
  std::int64_t weight = 0;
  Steps calls;
  Steps validated;
};

struct Stopped {};

// What one process holds. A second one in the same folder resumes the first.
struct Session {
  Session(const test::TempDir& dir, const Loop::Plan& plan, std::vector<double> losses, const Patience& patience = {})
      : job({.output_dir = dir.path(),
             .log_metrics = [this](std::int64_t step, const Metrics& metrics) { rows[step] = metrics; },
             .should_stop = [this] { return fake.weight == signal_after; },
             .stop = [] { throw Stopped(); }}),
        loop(job, plan, fake,
             {stop_on_divergence(), best, stop_without_improvement(*best, patience), log_metrics(*best, std::nullopt),
              write_checkpoints(*best, 2), stop_on_signal("Stopping after step")}) {
    fake.losses = std::move(losses);
    loop.resume();
  }

  std::int64_t weight_in(std::string_view checkpoint) const {
    return loop.checkpoints().find(checkpoint).value().state().get<std::int64_t>("weight");
  }

  FakeTrainable fake;
  std::shared_ptr<Best> best = std::make_shared<Best>();
  std::map<std::int64_t, Metrics> rows;
  std::int64_t signal_after = -1;
  Job job;
  Loop loop;
};

class TrainingLoop : public testing::Test {
 protected:
  test::TempDir dir;
};

TEST_F(TrainingLoop, StepsTakenTogetherEndAtEachValidationAndCheckpoint) {
  Session run(dir, {.steps = 13, .validate_every = 6, .checkpoint_every = 4}, std::vector(14, 1.0));
  run.fake.most_at_once = 3;
  run.loop.run();
  EXPECT_EQ(run.fake.calls, (Steps{3, 1, 2, 2, 3, 1, 1}));
  EXPECT_EQ(run.fake.validated, (Steps{6, 12, 13}));
  EXPECT_EQ(run.rows.size(), 3U);
  EXPECT_EQ(run.rows.at(12), (Metrics{{"loss", 1}, {"validation_loss", 1}}));
  EXPECT_EQ(run.loop.checkpoints().names(), (Names{"step_8", "step_12", "best", "last", "previous"}));
  EXPECT_EQ(run.weight_in("best"), 6);  // A tie is no new best.
  EXPECT_EQ(run.weight_in("last"), 13);
}

TEST_F(TrainingLoop, AValidationThatComesFirstSharesItsRowWithTheNextStepAndCanPreventIt) {
  Session run(dir, {.steps = 9, .validate_every = 2, .validates_first = true}, {9, 3, 2, 9, 5}, {.allowed_misses = 0});
  run.loop.start_after(run.fake.weight = 1);
  run.loop.run();
  EXPECT_EQ(run.fake.validated, (Steps{1, 2, 4}));
  EXPECT_EQ(run.loop.step(), 4);
  EXPECT_EQ(run.rows.at(2), (Metrics{{"loss", 1}, {"validation_loss", 2}}));
  EXPECT_EQ(run.rows.at(4), (Metrics{{"validation_loss", 5}}));
}

TEST_F(TrainingLoop, SmallGainsAreNewBestsButUseUpThePatience) {
  Session run(dir, {.steps = 9}, {9, 5, 4.5, 3.75, 3.5, 3}, {.allowed_misses = 1, .min_improvement = 1});
  run.loop.run();
  EXPECT_EQ(run.loop.step(), 5);  // Step 3 improved on step 1 by enough, and the next two did not on step 3.
  EXPECT_EQ(run.weight_in("best"), 5);
}

TEST_F(TrainingLoop, ASignalSavesEveryPartAndTheRunContinuesFromThere) {
  const Loop::Plan plan{.steps = 9, .checkpoint_every = 100};
  const std::vector<double> losses{9, 1, 2, 3, 4};
  const Patience patience{.allowed_misses = 2, .min_improvement = 0};
  Session first(dir, plan, losses, patience);
  first.signal_after = 3;
  EXPECT_THROW(first.loop.run(), Stopped);

  Session second(dir, plan, losses, patience);
  second.loop.run();
  EXPECT_EQ(second.fake.validated, Steps{4});
  EXPECT_TRUE(second.best->is_at(1));

  Session third(dir, plan, losses, patience);
  third.loop.run();
  EXPECT_EQ(third.fake.calls, Steps{});
}

TEST_F(TrainingLoop, ValidatingTheBestAgainSetsANewLossToBeat) {
  const Patience patience{.allowed_misses = 1, .min_improvement = 0};
  Session(dir, {.steps = 9}, {9, 1, 2, 3}, patience).loop.run();

  Session changed(dir, {.steps = 6}, {9, 7, 9, 9, 8, 6, 8}, patience);
  changed.best->validate_again(changed.loop);
  changed.loop.run();
  EXPECT_EQ(changed.fake.validated, (Steps{1, 4, 5, 6}));
  EXPECT_EQ(changed.weight_in("best"), 5);
}

TEST_F(TrainingLoop, ALossThatIsNotFiniteIsNeverSaved) {
  Session run(dir, {.steps = 9}, {9, 1, NAN});
  const std::string error = test::error_of([&] { run.loop.run(); });
  EXPECT_NE(error.find("at step 2 the validation_loss is nan"), std::string::npos) << error;
  EXPECT_EQ(run.weight_in("last"), 1);
}

}  // namespace
}  // namespace ladon::train
