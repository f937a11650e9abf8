// Each format that release 0.2 added or changed opens whole. release_0.2/store.sh says what the folders hold.

#include <cmath>

#include "tests/compatibility/stored_folders.h"

namespace ladon::test {
namespace {

testing::AssertionResult mentions(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

class Stored_0_2 : public StoredFolders {
 protected:
  Stored_0_2() : StoredFolders("release_0.2") {}

  /// Both streams.
  std::string output_of(const Words& args) const {
    const RunResult result = run_ladon(args, options);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    return result.out + result.err;
  }

  void commit_other_code() const {
    work.write("code.txt", "third\n");
    const std::string commit =
        "git init && git add code.txt && git -c user.name=a -c user.email=a@example.org commit -ma";
    ASSERT_EQ(run_program({"/bin/sh", "-c", commit}, options).status, 0);
  }
};

TEST_F(Stored_0_2, ARunKnowsItsVariablesAndFiles) {
  EXPECT_EQ(report("run").get<double>("jobs.0.metrics.loss"), 3);
  options.env["STORED_USER"] = "one";
  const std::string same = output_of({"--resume", "run"});
  EXPECT_FALSE(mentions(same, "STORED_USER") || mentions(same, "job.sh")) << same;
}

TEST_F(Stored_0_2, ARunNamesWhatHasChangedSince) {
  options.env["STORED_USER"] = "two";
  work.write("job.sh", work.read("job.sh") + "true\n");
  commit_other_code();
  const std::string changed = output_of({"--resume", "run"});
  for (const char* part : {"STORED_USER", "job.sh", "the code differs"}) EXPECT_TRUE(mentions(changed, part));
}

TEST_F(Stored_0_2, AGrownGridKeepsItsNumbersAndItsLaterOption) {
  const auto done = contents("sweep/0");
  EXPECT_TRUE(mentions(succeed({"--report", "sweep"}), "4 of 8 jobs done, 4 failed"));
  EXPECT_TRUE(mentions(succeed({"--resume", "sweep", "broken=-1", "seed=0,1,2"}), "12 of 12 jobs done"));
  EXPECT_TRUE(metric("sweep/7", "loss") == 2 && metric("sweep/7", "lr") == 0.25 && metric("sweep/7", "noisy") == 1);
  EXPECT_TRUE(mentions(work.read("sweep/groups.csv"), "\nadam,2,3,2"));
  EXPECT_TRUE(contents("sweep/0") == done);
}

TEST_F(Stored_0_2, ASweepKeepsItsPrivateOptionAndKnowsItsCode) {
  commit_other_code();
  const std::string out = output_of({"--resume", "private", "broken=-1"});
  EXPECT_TRUE(mentions(out, "since the sweep last ran, the code differs"));
  EXPECT_TRUE(mentions(out, "2 of 2 jobs done"));
  EXPECT_EQ(metric("private/1", "lr"), 0.75);
}

TEST_F(Stored_0_2, ASweepFindsItsJobsInTheQueueOfItsCluster) {
  // The first call on that cluster lists both jobs, and the next one runs them.
  const std::string squeue = R"sh(#!/bin/sh
    [ "$SLURM_CLUSTERS" = far ] || exit 0
    for job in 0 1; do
      if [ -e listed ]; then "$LADON" --resume queued --job $job >&2
      else echo "7|$job|PENDING|0|Priority|$PWD/queued/.ladon/launcher/array-0.sh"; fi
    done
    touch listed)sh";
  for (const auto& [tool, code] :
       std::map<std::string, std::string>{{"squeue", squeue}, {"scontrol", "#!/bin/sh"}, {"sbatch", "#!/bin/false"}})
    std::filesystem::permissions(work.write("bin/" + tool, code), std::filesystem::perms::owner_all);
  options.env["PATH"] = (work.path() / "bin").string() + ":/usr/bin:/bin";
  options.env["LADON"] = ladon_program();
  const std::string out = output_of({"--resume", "queued"});
  EXPECT_TRUE(mentions(out, "Reattached to 2 jobs"));
  EXPECT_TRUE(mentions(out, "2 of 2 jobs done"));
}

TEST_F(Stored_0_2, APrunedSearchKeepsItsVerdictsAndDrawsThePointsThatItsReleaseWould) {
  const auto pruned = contents("pruned/4");
  const std::string out = succeed({"--resume", "pruned", "hydra.sweeper.n_trials=12", "ladon.sweep.pruner=null"});
  EXPECT_TRUE(mentions(out, "22 of 24 jobs done, 2 pruned"));
  EXPECT_TRUE(contents("pruned/4") == pruned);
  EXPECT_NEAR(metric("pruned/23", "loss"), 1.1087813861396623, 1e-12);
}

TEST_F(Stored_0_2, ThePrunerJudgesNewJobsByTheStoredCurves) {
  edit("job.sh", "-ge 8", "-ge 0");
  work.write("slow", "");
  const std::string strict = "ladon.sweep.pruner={_target_:ladon.search.Asha,reduction_factor:5}";
  const std::string out = succeed({"--resume", "pruned", "hydra.sweeper.n_trials=4", strict});
  EXPECT_TRUE(mentions(out, "4 of 8 jobs done, 4 pruned"));
}

TEST_F(Stored_0_2, ASearchForTwoObjectivesBreedsFromItsFront) {
  EXPECT_TRUE(mentions(succeed({"--resume", "front", "hydra.sweeper.n_trials=5"}), "5 of 5 jobs done"));
  EXPECT_NEAR(metric("front/4", "loss"), 3.8270041589901327, 1e-12);
  EXPECT_NEAR(metric("front/4", "lr"), 0.38548085193157033, 1e-12);
}

// release_0.2/python_test.py resumes these.
TEST_F(Stored_0_2, AScriptsFoldersAreReportedWithoutPython) {
  EXPECT_EQ(report("script_run").get<std::string>("jobs.0.status"), "failed");
  EXPECT_TRUE(mentions(succeed({"--report", "script_sweep"}), "2 of 4 jobs done, 2 failed"));
}

class Stored_0_2_WithTorch : public Stored_0_2 {
 protected:
  void SetUp() override {
    if (WITH_TORCH == 0) GTEST_SKIP() << "this needs libtorch";
    options.env["LADON_PLUGIN_PATH"] = RELEASE_PLUGINS;
  }

  /// Continues a run of 10 steps, and compares every result with that of release 0.2's run of 20 steps in one go.
  /// Another CPU may round differently, so the results may differ by the share `margin`.
  std::string expect_continuation(const std::string& run, Words changes = {}, double margin = 1e-3) const {
    changes.insert(changes.begin(), {"--resume", run, "max_steps=20"});
    std::string log = output_of(changes);
    EXPECT_TRUE(mentions(log, "Continuing after step 10"));
    for (const auto& [name, node] : Config(load(work.path() / "expected" / (run + ".json"))).items()) {
      const auto expected = node.as<double>();
      EXPECT_NEAR(metric(run, name), expected, margin * std::abs(expected)) << name;
    }
    return log;
  }
};

TEST_F(Stored_0_2_WithTorch, AModuleGoesOnWithItsBuffersOptimisersScheduleAndCallbacks) {
  EXPECT_FALSE(mentions(expect_continuation("module"), "WARNING"));
}

TEST_F(Stored_0_2_WithTorch, AStreamGoesOnFromItsPlace) {
  EXPECT_FALSE(mentions(expect_continuation("stream"), "WARNING"));
}

TEST_F(Stored_0_2_WithTorch, RenewedDataGoesOnWithinItsEpoch) {
  EXPECT_FALSE(mentions(expect_continuation("renewed"), "WARNING"));
}

TEST_F(Stored_0_2_WithTorch, Float16GoesOnWithItsLossScale) {
  EXPECT_FALSE(mentions(expect_continuation("scaled", {}, 0.03), "WARNING"));
}

TEST_F(Stored_0_2_WithTorch, AShardedOptimiserGoesOnAloneWithItsColumns) {
  EXPECT_TRUE(mentions(expect_continuation("zero", {"ladon.nprocs=1"}), "columns.json"));
}

TEST_F(Stored_0_2_WithTorch, ACachedTableGivesTheRowsOfItsFile) {
  const std::string log = output_of({"-cn", "train", "data=csv", "data.train=prices.csv", "data.target=price",
                                     "data.task=regression", "network.hidden_sizes=[4]", "schedule=constant",
                                     "batch_size=4", "max_steps=10", "cache_dir=cache", "hydra.run.dir=cached"});
  EXPECT_TRUE(mentions(log, "Reading the preprocessed data"));
  EXPECT_NEAR(metric("cached", "validation_loss") / metric("zero", "validation_loss"), 1, 1e-3);
}

TEST_F(Stored_0_2_WithTorch, AFrozenModelGoesOnFromItsTokenFile) {
  const auto cache = contents("cache");
  const std::string log = expect_continuation("frozen");
  EXPECT_TRUE(mentions(log, "Reading the preprocessed data"));
  EXPECT_FALSE(mentions(log, "WARNING")) << log;
  EXPECT_TRUE(contents("cache") == cache);
}

TEST_F(Stored_0_2_WithTorch, AnAdapterGoesOnFromMaskedTokensAndMergesWithItsBase) {
  const std::string log = expect_continuation("lora", {"lora.merge=true"});
  EXPECT_TRUE(mentions(log, "Reading the preprocessed data"));
  EXPECT_FALSE(mentions(log, "WARNING")) << log;
  EXPECT_TRUE(work.read("lora/merged/model.safetensors") != work.read("base.safetensors"));
}

TEST_F(Stored_0_2_WithTorch, APolicyKeepsItsRatioAndItsEvolutionGoesOn) {
  succeed({"-cn", "namm", "experiment=saved", "memory_policy.file=namm/policy.safetensors", "baselines=none",
           "update_every=null", "compress_after=context", "eval_samples_batch_size=16", "ladon.nprocs=1",
           "hydra.run.dir=tested"});
  EXPECT_NEAR(metric("tested", "test_score"), metric("namm", "test_score"), 0.07);
  EXPECT_EQ(metric("tested", "test_cache_size"), metric("namm", "test_cache_size"));

  const std::string log = output_of({"--resume", "namm", "max_iters=4"});
  EXPECT_TRUE(mentions(log, "Continuing at iteration 3"));
  EXPECT_FALSE(mentions(log, "WARNING")) << log;
  EXPECT_EQ(metric("namm", "iterations"), 5);
}

}  // namespace
}  // namespace ladon::test
