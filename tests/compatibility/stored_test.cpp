// What release 0.1 stored opens whole, and what a later release stores is refused.

#include <gtest/gtest.h>

#include <ladon/ladon.h>

#include "tests/compatibility/stored_folders.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

class Stored : public StoredFolders {
 protected:
  Stored() : StoredFolders("release_0.1") {}
};

class StoredWithTorch : public Stored {
 protected:
  void SetUp() override {
    if (WITH_TORCH == 0) GTEST_SKIP() << "this needs libtorch";
  }
  static Words test_policy(const std::string& run) {
    return {"-cn",
            "namm",
            "experiment=saved",
            "memory_policy.file=" + run + "/policy.safetensors",
            "baselines=none",
            "eval_samples_batch_size=16",
            "ladon.nprocs=1",
            "hydra.run.dir=tested"};
  }
};

TEST_F(Stored, ARunFolderIsReportedAndResumed) {
  EXPECT_EQ(report("run").get<double>("jobs.0.metrics.loss"), 3);
  succeed({"--resume", "run", "x=7"});
  EXPECT_EQ(metric("run", "loss"), 7);
  EXPECT_EQ(metric("run", "lr"), 0.5);
}

TEST_F(Stored, ASweepRunsOnlyItsFailedJobsFromItsFrozenTree) {
  const auto done = contents("sweep/0");
  EXPECT_NE(succeed({"--report", "sweep"}).find("2 of 4 jobs done, 2 failed"), std::string::npos);
  EXPECT_NE(succeed({"--resume", "sweep", "broken=-1"}).find("4 of 4 jobs done"), std::string::npos);
  EXPECT_EQ(metric("sweep/3", "lr"), 0.25);
  EXPECT_TRUE(contents("sweep/0") == done);
}

TEST_F(Stored, ASweepGrowsAndRunsAJobAgain) {
  const auto done = contents("sweep/0");
  const std::string earlier = work.read("sweep/2/metrics.json");
  const std::string out = succeed({"--resume", "sweep", "x=1,2,3", "broken=-1", "--rerun", "2"});
  EXPECT_NE(out.find("6 of 6 jobs done"), std::string::npos) << out;
  EXPECT_EQ(metric("sweep/5", "loss"), 3);
  EXPECT_EQ(metric("sweep/5", "lr"), 0.25);
  EXPECT_EQ(work.read("sweep/2/previous/1/metrics.json"), earlier);
  EXPECT_TRUE(contents("sweep/0") == done);
}

TEST_F(Stored, ASearchKeepsItsTrialsAndGoesOn) {
  const auto done = contents("search/1");
  succeed({"--resume", "search", "hydra.sweeper.n_trials=4"});
  EXPECT_EQ(report("search")["jobs"].elements().size(), 4U);
  EXPECT_TRUE(contents("search/1") == done);
}

TEST_F(Stored, ASearchDrawsThePointsThatItsReleaseWouldHaveDrawn) {
  succeed({"--resume", "search", "hydra.sweeper.n_trials=14"});
  // Release 0.1 drew these, the first before any result counted.
  EXPECT_NEAR(metric("search/9", "loss"), 0.11150354936140076, 1e-12);
  EXPECT_NEAR(metric("search/10", "loss"), 0.01023634499552141, 1e-12);
  EXPECT_NEAR(metric("search/13", "loss"), 0.007538214831848338, 1e-12);
}

TEST_F(Stored, SettingsAndFieldsThatAFolderLacksTakeTheirDefaults) {
  edit("run/.ladon/job.yaml", "    tf32: false\n", "");
  edit("run/.ladon/job.yaml", "    max_restarts: 0\n", "");
  succeed({"--resume", "run", "ladon.max_restarts=1"});
  edit("sweep/.ladon/sweep.json", "\"changes\": [],", "");
  work.write("sweep/.ladon/jobs/1.jsonl", R"({"state": "done", "metrics": {"loss": 0}})"
                                          "\n");
  EXPECT_NE(succeed({"--report", "sweep"}).find("3 of 4 jobs done"), std::string::npos);
}

TEST_F(Stored, ANewerRunFolderOrSweepIsRefusedAndLeftAlone) {
  edit("run/.ladon/job.yaml", "format: 1", "format: 999");
  expect_refusal({"--resume", "run"}, "run");
  expect_refusal({"--report", "run"}, "run");
  edit("sweep/.ladon/sweep.json", "\"format\": 1", "\"format\": 999");
  expect_refusal({"--resume", "sweep"}, "sweep");
  expect_refusal({"--report", "sweep"}, "sweep");
  expect_refusal({"-m", "+x=1,2", "hydra.sweep.dir=sweep", "--", "true"}, "sweep");
}

// Another CPU may round differently, so these compare within a margin.

TEST_F(StoredWithTorch, TrainingGoesOnAsIfItHadNotStopped) {
  EXPECT_NE(succeed({"--resume", "train", "max_steps=20"}).find("Continuing after step 10"), std::string::npos);
  succeed({"-cn", "train", "hydra.run.dir=straight", "network.hidden_sizes=[4]", "schedule=constant", "max_steps=20"});
  EXPECT_NEAR(metric("train", "test_loss"), metric("straight", "test_loss"), 1e-5);
}

TEST_F(StoredWithTorch, ARunOnATableKeepsItsIndexColumnAndItsUnscaledTarget) {
  fs::copy(source_dir() / "tests/compatibility/table_0.1/stored", work.path(), fs::copy_options::recursive);
  const std::string columns = work.read("table/checkpoints/last/columns.json");
  const std::string log = succeed({"--resume", "table", "max_steps=20"});
  EXPECT_EQ(log.find("WARNING"), std::string::npos) << log;
  EXPECT_EQ(work.read("table/checkpoints/last/columns.json"), columns);
  // These are release 0.1's numbers for 20 steps in one go.
  EXPECT_NEAR(metric("table", "loss"), 84574568448, 1e5);
  EXPECT_NEAR(metric("table", "gradient_norm"), 911036, 10);
}

TEST_F(StoredWithTorch, EvolutionGoesOnWithTheSameTasks) {
  const std::string log = succeed({"--resume", "namm", "max_iters=4"});
  EXPECT_NE(log.find("Continuing at iteration 3"), std::string::npos) << log;
  EXPECT_EQ(log.find("WARNING"), std::string::npos) << log;
  EXPECT_EQ(metric("namm", "iterations"), 5);
}

TEST_F(StoredWithTorch, RunsOnAModelWithAChatTemplateKeepTheirPromptsAndTexts) {
  fs::copy(source_dir() / "tests/compatibility/chat_0.1/stored", work.path(), fs::copy_options::recursive);
  fs::copy(source_dir() / "data/tiny-llama", work.path() / "model");
  const std::string jinja = "{% for message in messages %}{{ message['content'] }}{% endfor %}";
  work.write("model/chat_template.jinja", jinja);
  const std::string log =
      succeed({"--resume", "questions", "max_iters=2"}) + succeed({"--resume", "text", "max_steps=4"});
  EXPECT_EQ(log.find("WARNING"), std::string::npos) << log;
  // These are release 0.1's numbers for runs that never stopped. Its prompts have BOS, and no template.
  EXPECT_EQ(metric("questions", "test_tokens"), 153);
  EXPECT_NEAR(metric("text", "validation_loss"), 6.0431126, 1e-4);
  EXPECT_EQ(work.read("text/checkpoints/last/chat_template.jinja"), jinja);

  // A new run of that config takes the model's template, and so has to refuse this one.
  const RunResult fresh =
      run_ladon({"-cn", "namm", "experiment=smoke", "model=smollm2", "model.name=model"}, {work.path()});
  EXPECT_NE(fresh.err.find("the model's chat template is none that ladon knows"), std::string::npos) << fresh.err;
}

TEST_F(StoredWithTorch, PoliciesDoWhatTheyDid) {
  for (const char* run : {"namm", "bam"}) {
    succeed(test_policy(run));
    EXPECT_NEAR(metric("tested", "test_score"), metric(run, "test_score"), 0.07) << run;
    EXPECT_NEAR(metric("tested", "test_cache_size"), metric(run, "test_cache_size"), 0.2) << run;
  }
}

TEST_F(StoredWithTorch, ANewerCheckpointOrPolicyIsRefusedAndLeftAlone) {
  for (const std::string run : {"train", "namm"}) {
    edit(run + "/checkpoints/last/state.json", "\"format\": 1", "\"format\": 999");
    expect_refusal({"--resume", run}, run + "/checkpoints");
  }
  edit("bam/policy.safetensors", "\"format\": 1", "\"format\":99");
  expect_refusal(test_policy("bam"), "bam");
}

}  // namespace
}  // namespace ladon::test
