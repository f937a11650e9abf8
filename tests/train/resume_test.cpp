// LADON_KILLS sets how many runs each kill test kills, and LADON_KILL_SEED chooses the moments.

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <iostream>
#include <random>
#include <regex>
#include <thread>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

const Words busy_run = small_gpt2 + Words{"max_steps=24", "validate_every=6", "checkpoint_every=4"};
const Words busy_module{"max_steps=48", "validate_every=6", "checkpoint_every=4"};
// The plateaus are so strict that the rate falls within the run.
const Words busy_sample = busy_module + Words{"+schedule.threshold=0.9"};

unsigned long setting(const char* variable, unsigned long fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoul(text) : fallback;
}

// The number that the group in `pattern` captures, for each match.
std::vector<long> numbers_in(const std::string& text, const std::string& pattern) {
  const std::regex regex(pattern);
  std::vector<long> numbers;
  for (std::sregex_iterator match(text.begin(), text.end(), regex), end; match != end; ++match) {
    numbers.push_back(std::stol(match->str(1)));
  }
  return numbers;
}

class Resume : public Train {
 protected:
  long count_rows(const std::string& run) const {
    std::ifstream table(dir.path() / run / "metrics.csv");
    return std::max(0L, std::count(std::istreambuf_iterator<char>(table), {}, '\n') - 1);
  }

  bool is_writing_checkpoint(const std::string& run) const {
    return std::ranges::any_of(Words{"last", "best", "previous"}, [&](const std::string& name) {
      return dir.has(run + "/checkpoints/." + name + ".partial");
    });
  }

  // Polls often enough to catch a checkpoint while it is written.
  void await(const std::string& run, const std::function<bool()>& condition) const {
    const auto deadline = std::chrono::steady_clock::now() + 2min;
    while (!condition() && !dir.has(run + "/metrics.json")) {
      if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("the run " + run + " is stuck");
      std::this_thread::sleep_for(100us);
    }
  }

  void flip_a_bit(const fs::path& file) const {
    std::string bytes = dir.read(file);
    bytes[bytes.size() - 3] ^= 1;
    std::ofstream(dir.path() / file, std::ios::binary) << bytes;
  }
};

struct KillCase {
  std::string name;
  std::string app;
  Words settings;
  std::string experiment;  // In place of `smoke`.
};

enum class Moment : std::uint8_t { while_saving, after_a_checkpoint, any_time };

// The kills take these in turn, and by default there is one kill for each.
constexpr std::array moments{Moment::while_saving, Moment::after_a_checkpoint, Moment::while_saving, Moment::any_time};

class Kill : public Resume, public testing::WithParamInterface<KillCase> {
 protected:
  // How many steps checkpoints/last holds; 0 if there is none.
  long saved_steps(const std::string& run) const {
    std::string state;
    std::getline(std::ifstream(dir.path() / run / "checkpoints/last/state.json"), state, '\0');
    const std::vector<long> counts = numbers_in(state, R"re("(?:step|iteration)": (\d+))re");
    return counts.empty() ? 0 : counts.front();
  }

  // A run that started again from zero would end with the same bytes, so only its log can tell.
  static void expect_continued(const std::string& log, long saved) {
    const std::vector<long> continued = numbers_in(log, R"(Continuing (?:after step|at iteration) (\d+))");
    ASSERT_EQ(continued.size(), 1U) << "the run ignored its checkpoint of " << saved << " steps:\n" << log;
    EXPECT_GE(continued.front(), saved);  // A rank may finish one more checkpoint after its supervisor is killed.
    for (const long step : numbers_in(log, R"(Step (\d+):)")) EXPECT_GT(step, saved) << log;
    for (const long iteration : numbers_in(log, R"(Iteration (\d+):)")) EXPECT_GE(iteration, saved) << log;
  }
};

TEST_P(Kill, EachKilledRunResumesToTheBytesOfAnUndisturbedOne) {
  const KillCase& tested = GetParam();
  if (tested.experiment == "lab" && !shared_dir()) GTEST_SKIP() << "needs the shared test data";
  const auto command = [&](const std::string& run) {
    return (tested.experiment.empty() ? smoke(run, tested.app) : experiment(tested.experiment, run)) + tested.settings;
  };
  const auto started = std::chrono::steady_clock::now();
  succeed(command("whole"));
  const auto duration = std::chrono::steady_clock::now() - started;
  const long rows = count_rows("whole");

  const unsigned long wanted = setting("LADON_KILLS", moments.size());
  const unsigned long seed = setting("LADON_KILL_SEED", 1);
  SCOPED_TRACE("LADON_KILL_SEED=" + std::to_string(seed));
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> share;
  unsigned long killed = 0;
  unsigned long in_checkpoint = 0;
  unsigned long continued = 0;
  for (unsigned long attempt = 0; killed < wanted; ++attempt) {
    ASSERT_LT(attempt, 10 * wanted) << "the kills keep missing their moments";
    const std::string run = "killed-" + std::to_string(attempt);
    const Moment moment = moments.at(killed % moments.size());
    Process process(Words{ladon_program()} + command(run), options());
    if (moment == Moment::any_time) {
      std::this_thread::sleep_for(duration * share(random));
    } else {
      const long row = std::uniform_int_distribution<long>(1, rows)(random);
      await(run, [&] { return count_rows(run) >= row; });
      await(run, [&] { return moment == Moment::while_saving ? is_writing_checkpoint(run) : saved_steps(run) > 0; });
      if (killed > 0) std::this_thread::sleep_for((moment == Moment::while_saving ? 1ms : 10ms) * share(random));
    }
    ::kill(process.pid(), SIGKILL);
    if (process.wait().status != 128 + SIGKILL || dir.has(run + "/metrics.json")) continue;
    // The first kill is tried until it does leave a checkpoint half written.
    if (killed == 0 && !is_writing_checkpoint(run)) continue;

    ++killed;
    in_checkpoint += is_writing_checkpoint(run) ? 1 : 0;
    const long saved = saved_steps(run);
    const bool by_flag = share(random) < 0.5 && saved > 0;
    const std::string log = succeed(by_flag ? Words{"--resume", run} : command(run));
    if (saved > 0) {
      ++continued;
      expect_continued(log, saved);
    }
    expect_same_outcome("whole", run);
    EXPECT_EQ(checkpoints(run), checkpoints("whole"));
    fs::remove_all(dir.path() / run);
  }
  EXPECT_GT(continued, 0U) << "no killed run had a checkpoint";
  std::cout << killed << " killed, " << in_checkpoint << " while writing a checkpoint; " << continued
            << " continued from one, and the rest had none yet\n";
}

INSTANTIATE_TEST_SUITE_P(
    , Kill,
    testing::Values(
        KillCase{"TrainOnOneRank", "train", busy_run},
        KillCase{"TrainOnTwoRanks", "train", busy_run + Words{"ladon.nprocs=2"}},
        KillCase{"TrainInAPipeline", "train", busy_run + Words{"ladon.nprocs=2", "parallel=async_pipeline"}},
        KillCase{"SampleOnOneRank", "train", busy_sample, "lab"},
        KillCase{"SampleOnTwoRanks", "train", busy_sample + Words{"ladon.nprocs=2"}, "lab"},
        KillCase{"GanOnOneRank", "train", busy_module, "gan"},
        KillCase{"GanOnTwoRanks", "train", busy_module + Words{"ladon.nprocs=2"}, "gan"},
        KillCase{
            "NammOnOneRank", "namm", {"policy=bam", "evolution_algorithm.pop_size=4", "eval_samples_batch_size=4"}},
        KillCase{"NammOnTwoRanks",
                 "namm",
                 {"evolution_algorithm.pop_size=4", "eval_samples_batch_size=4", "ladon.nprocs=2"}}),
    [](const testing::TestParamInfo<KillCase>& each) { return each.param.name; });

// This takes three ranks, because the sum of two ranks' gradients is the same in any order, whatever the buckets.
TEST_F(Resume, ASignalStopsAllRanksAtOneStepFromWhichTheyContinueExactly) {
  const Words settings = small_gpt2 + Words{"ladon.nprocs=3", "schedule=constant", "parallel.bucket_mb=0.01",
                                            "validate_every=100000", "checkpoint_every=100000"};
  Process process(Words{ladon_program()} + smoke("stopped") + settings + Words{"max_steps=100000"}, options());
  await("stopped", [&] { return count_rows("stopped") >= 3; });
  ::kill(process.pid(), SIGUSR1);
  ASSERT_EQ(process.wait().status, 128 + SIGUSR1);

  const long step = count_rows("stopped");
  const std::string end = "max_steps=" + std::to_string(step + 5);
  EXPECT_PRED2(contains, succeed({"--resume", "stopped", end}), "Continuing after step " + std::to_string(step) + "\n");
  succeed(smoke("whole") + settings + Words{end});
  expect_same_outcome("whole", "stopped");
}

// Every step has the same weights and the same batch. With three ranks, averaging has to round.
TEST_F(Resume, TheFirstStepOfAProcessRoundsAsItsLaterOnesDo) {
  succeed(smoke("a") + Words{"ladon.nprocs=3", "data.classes=3", "data.train_size=31", "batch_size=31", "shuffle=false",
                             "optimizer.lr=0", "max_steps=2", "seed=1"});
  for (const char* metric : {"loss", "accuracy", "gradient_norm"}) {
    EXPECT_EQ(column("a", metric).at(0), column("a", metric).at(1)) << metric;
  }
}

TEST_F(Resume, NammWritesACheckpointWhenASignalStopsIt) {
  const Words settings{"ladon.nprocs=2", "evolution_algorithm.pop_size=4", "eval_samples_batch_size=4",
                       "keep_checkpoint_every=null", "+trainer.trainer_config.always_save_checkpoint=false"};
  Process process(Words{ladon_program()} + smoke("a", "namm") + settings + Words{"max_iters=100000"}, options());
  await("a", [&] { return count_rows("a") >= 2; });
  ASSERT_FALSE(dir.has("a/checkpoints/last"));
  ::kill(process.pid(), SIGTERM);
  ASSERT_EQ(process.wait().status, 128 + SIGTERM);

  const std::string next = std::to_string(count_rows("a"));
  EXPECT_PRED2(contains, succeed({"--resume", "a", "max_iters=" + next}), "Continuing at iteration " + next + "\n");
  succeed(smoke("whole", "namm") + settings + Words{"max_iters=" + next});
  EXPECT_EQ(weights("a"), weights("whole"));
}

TEST_F(Resume, ADamagedCheckpointIsNamedAndAnEarlierOneUsed) {
  const Words two{"ladon.nprocs=2"};
  succeed(smoke("whole") + two);
  fs::copy(dir.path() / "whole", dir.path() / "a", fs::copy_options::recursive);

  flip_a_bit("a/checkpoints/last/optimizer.safetensors");
  std::string log = succeed(smoke("a") + two);
  EXPECT_PRED2(contains, log, "a/checkpoints/last is damaged: optimizer.safetensors does not match its checksum");
  EXPECT_PRED2(contains, log, "Continuing after step 30");
  expect_same_outcome("whole", "a");
  EXPECT_TRUE(dir.has("a/checkpoints/damaged/model.safetensors"));

  // Checkpoints of one step share their files, and so their damage.
  flip_a_bit("a/checkpoints/last/state.json");
  flip_a_bit("a/checkpoints/previous/model.safetensors");
  fs::remove(dir.path() / "a/checkpoints/step_30/optimizer.safetensors");
  log = succeed(smoke("a") + two);
  EXPECT_PRED2(contains, log, "Using checkpoints/step_20 instead");
  expect_same_outcome("whole", "a");

  for (const std::string& name : checkpoints("a")) fs::remove(dir.path() / "a/checkpoints" / name / "SHA256SUMS");
  expect_failure(smoke("a") + two, 1, "last is damaged: SHA256SUMS is absent\n  no earlier checkpoint is sound");
  EXPECT_EQ(weights("a"), weights("whole"));
}

TEST_F(Resume, ADamagedBestIsNamedAndACrashsLeftoversGo) {
  succeed(smoke("a"));
  succeed({"--resume", "a", "max_steps=50", "optimizer.lr=0"});
  EXPECT_EQ(results("a").at("test_step"), 40);
  const Words before = checkpoints("a");
  flip_a_bit("a/checkpoints/best/model.safetensors");
  dir.write("a/checkpoints/.last.partial/model.safetensors", "half");
  fs::rename(dir.path() / "a/checkpoints/step_30", dir.path() / "a/checkpoints/.step_30.old");

  EXPECT_PRED2(contains, succeed({"--resume", "a"}), "best is damaged: model.safetensors does not match its checksum");
  EXPECT_EQ(results("a").at("test_step"), 50);
  EXPECT_EQ(checkpoints("a"), before);
}

TEST_F(Resume, ARunCanContinueOnOtherRanksAndWithMoreSteps) {
  const Words settings = small_gpt2 + Words{"schedule=constant"};
  succeed(smoke("whole") + settings + Words{"max_steps=20"});
  succeed(smoke("a") + settings + Words{"max_steps=10", "ladon.nprocs=2", "parallel=pipeline"});
  succeed({"--resume", "a", "max_steps=20", "ladon.nprocs=3"});
  expect_close(column("a", "loss"), column("whole", "loss"), 1e-4);
}

}  // namespace
}  // namespace ladon::test
