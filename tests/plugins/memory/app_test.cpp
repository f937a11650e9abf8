// The `namm` app, through the real program.

#include <algorithm>
#include <cmath>
#include <fstream>

#include <gtest/gtest.h>

#include <ladon/fields.h>
#include <ladon/memory/generator.h>
#include <ladon/torch/safetensors.h>

#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

class Namm : public testing::Test {
 protected:
  Words shipped(const std::string& run) const {
    return {"-cp", source_dir() / "cfgs", "-cn", "namm", "hydra.run.dir=" + (dir.path() / run).string()};
  }
  // With the paper's policy, which has statistics to keep and picks its own cache size.
  Words smoke(const std::string& run) const {
    return shipped(run) + Words{"experiment=smoke", "policy=bam", "baselines=none"};
  }

  // Records that suit every LongBench metric, under the name of each task.
  void write_longbench() const {
    std::string text;
    for (int i = 0; i < 8; ++i) {
      text += R"({"input": "Ada", "answers": ["Paragraph 1"], "all_classes": ["Paragraph 1"], "context": "Notes:)";
      for (int j = 0; j < 8 + i; ++j) text += " Ada Berg left.";
      text += "\"}\n";
    }
    const Config full(load(*shared_dir() / "conformance/trees/namm/task/lb_full.yaml"));
    for (const auto& task : full.get<Words>("tasks")) dir.write("longbench/" + task.substr(3) + ".jsonl", text);
  }

  // NAMM's own tree, changed only in the model, the data and the sizes.
  Words upstream(const std::string& run) const {
    return {"-cp",
            *shared_dir() / "conformance/trees/namm",
            "-cn",
            "config",
            "run@_global_=" + run + ".yaml",
            "out_dir=" + (dir.path() / run).string(),
            "ladon.app=namm",
            "ladon.nprocs=2",
            "backend=gloo",
            "device=cpu",
            "pretrained_llm_name=" + tiny_llama().string(),
            "+task_sampler.longbench={path: longbench, chinese_by_characters: true}",
            "score_normalization_reference=null",
            "pop_size=4",
            "samples_batch_size=2",
            "eval_samples_batch_size=4",
            "memory_policy_fixed_delay=32",
            "max_new_tokens=16",
            "memory_evaluator.max_gen_tokens=2",
            "scoring_attn_hidden_dim=4",
            "+hydra.job.env_set.OMP_NUM_THREADS=1"};
  }

  auto run(const Words& arguments) const {
    return run_ladon(arguments, {dir.path(), {{"HF_HUB_OFFLINE", "1"}, {"HF_HOME", dir.path() / "hf"}}});
  }
  // Returns the log.
  std::string succeed(const Words& arguments) const {
    const auto result = run(arguments);
    if (result.status != 0) throw std::runtime_error(result.out + result.err);
    return result.out + result.err;
  }
  void expect_failure(const Words& arguments, int status, const std::string& message) const {
    const auto result = run(arguments);
    EXPECT_EQ(result.status, status);
    EXPECT_PRED2(contains, result.err, message);
  }

  double metric(const std::string& run, const std::string& name) const {
    return Config(load(dir.path() / run / "metrics.json")).get<double>(name);
  }
  void expect_same_files(const std::string& left, const std::string& right, const std::vector<fs::path>& files) const {
    for (const fs::path& file : files) EXPECT_TRUE(dir.read(left / file) == dir.read(right / file)) << file;
  }

  bool any_rank_is_running() const {
    return std::ranges::any_of(fs::directory_iterator("/proc"), [&](const fs::path& process) {
      std::string command;
      std::getline(std::ifstream(process / "cmdline"), command);
      return contains(command, dir.path());
    });
  }

  TempDir dir;
};

const std::vector<fs::path> all_results{"metrics.json",
                                        "policy.safetensors",
                                        "metrics.csv",
                                        "test.json",
                                        "checkpoints/best/model.safetensors",
                                        "checkpoints/last/model.safetensors",
                                        "checkpoints/last/evolution.safetensors",
                                        "checkpoints/last/state.json"};

TEST_F(Namm, TheSmokeRunLogsEachGenerationAndLeavesItsCheckpoints) {
  const std::string log = succeed(smoke("a"));
  for (const char* line : {"Iteration 0: fitness 0.", "Iteration 4: fitness 0.", ", cache size "}) {
    EXPECT_PRED2(contains, log, line);
  }
  Words checkpoints;
  for (const auto& entry : fs::directory_iterator(dir.path() / "a/checkpoints"))
    checkpoints.push_back(entry.path().filename());
  std::ranges::sort(checkpoints);
  EXPECT_EQ(checkpoints, (Words{"best", "iter_2", "iter_4", "last", "previous"}));
  EXPECT_TRUE(fs::equivalent(dir.path() / "a/checkpoints/last/evolution.safetensors",
                             dir.path() / "a/checkpoints/iter_4/evolution.safetensors"));
  EXPECT_TRUE(dir.has("a/eval_4.json"));
  EXPECT_EQ(metric("a", "iterations"), 5);
  EXPECT_LE(metric("a", "test_cache_size"), 32);
}

TEST_F(Namm, ALopsidedHoldOutIsRefusedUnlessTheRunHasBegun) {
  const auto line = [](const std::string& name) {
    return R"({"input": "Ada", "answers": ["Berg"], "context": "Ada Berg left. )" + name + "\"}\n";
  };
  std::string records = line("Bo");
  dir.write("task/test.jsonl", records);
  dir.write("task/train.jsonl", records + line("Cy"));
  const std::string tasks = "[" + (dir.path() / "task").string() + "]";
  const Words folder{"~task_sampler", "+task_sampler={_target_:ladon.memory.FolderSampler,tasks:" + tasks + "}"};
  succeed(smoke("begun") + folder + Words{"max_iters=1"});

  for (int i = 0; i < 19; ++i) records += line("Cy");
  dir.write("task/train.jsonl", records);
  const std::string fault = "a share of 0.2 is to be held out, but the 1 of 2 contexts";
  EXPECT_PRED2(contains, succeed({"--resume", dir.path() / "begun", "max_iters=2"}), fault);
  EXPECT_EQ(metric("begun", "iterations"), 3);

  const Words mixture{"~task_sampler", "+task_sampler._target_=ladon.memory.MixtureSampler",
                      "+task_sampler.samplers.own={_target_:ladon.memory.FolderSampler,tasks:" + tasks + "}"};
  for (const auto& [name, sampler] : {std::pair("folder", folder), std::pair("mixture", mixture)}) {
    const auto refused = run(smoke(name) + sampler);
    EXPECT_EQ(refused.status, 2) << name;
    EXPECT_PRED2(contains, refused.err, fault);
  }
}

TEST_F(Namm, TheDemoLearnsToMatchTheFullCacheWithLessThanHalfOfIt) {
  const auto result = run(shipped("a") + Words{"max_iters=10", "normalize_scores=false"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_PRED2(contains, result.out, "| keydiff | 0.");
  EXPECT_GT(metric("a", "test_score"), 0.85 * metric("a", "baseline_full_score"));
  EXPECT_LT(metric("a", "test_cache_size_peak"), metric("a", "test_tokens") / 2);
}

TEST_F(Namm, TheDemoStartsFromRecencyAndHasSomethingToLearn) {
  succeed(shipped("start") + Words{"max_iters=0", "eval_samples_batch_size=100"});
  EXPECT_GT(metric("start", "baseline_full_score"), 0.95);
  EXPECT_LT(metric("start", "baseline_recency_score"), 0.6);
  EXPECT_LT(metric("start", "baseline_random_score"), 0.6);
  const Config figures(load(dir.path() / "start/comparison.json"));
  EXPECT_NEAR(figures.get<double>("recency.lead"), 0, 0.02);
  EXPECT_LT(figures.get<double>("recency.lead_stderr"), metric("start", "test_score_stderr") / 2);
  EXPECT_EQ(figures.get<double>("random.cache_size"), metric("start", "test_cache_size"));
  EXPECT_GT(metric("start", "top_fitness"), metric("start", "fitness"));
}

TEST_F(Namm, AnyNumberOfRanksGivesTheSameFitness) {
  // These first parameters evict tokens, and so depend on the statistics while those are collected.
  const Words small{"baselines=simple",     "auxiliary_loss=sparsity",
                    "max_iters=2",          "evolution_algorithm.pop_size=2",
                    "samples_batch_size=8", "+memory_policy.scoring_network.initializer=0.1"};
  succeed(smoke("1") + small);
  EXPECT_GT(metric("1", "top_fitness"), 0);
  for (const std::string ranks : {"2", "3"}) {  // Three are more than the members, and divide nothing.
    succeed(smoke(ranks) + small + Words{"ladon.nprocs=" + ranks});
    expect_same_files("1", ranks, all_results);
  }
  EXPECT_PRED2(contains, succeed(smoke("idle") + Words{"ladon.nprocs=2", "max_iters=0", "samples_batch_size=1"}),
               "work for only 1 of the 2 ranks");
  EXPECT_FALSE(any_rank_is_running());
}

// A folder in the place of eval_4.json makes the job fail there, after checkpoints and in the middle of an iteration.
TEST_F(Namm, AJobThatDiedContinuesToTheSameBytes) {
  const Words settings{"auxiliary_loss=sparsity", "auxiliary_loss.adaptive_target=20", "ladon.nprocs=2", "max_iters=6",
                       "+evolution_algorithm.decompose_every=3"};
  succeed(smoke("whole") + settings);

  fs::create_directories(dir.path() / "broken/eval_4.json/obstacle");
  EXPECT_EQ(run(smoke("broken") + settings).status, 1);
  fs::remove_all(dir.path() / "broken/eval_4.json");
  EXPECT_PRED2(contains, succeed(smoke("broken") + settings), "Continuing at iteration 4");
  expect_same_files("whole", "broken", all_results);

  EXPECT_PRED2(contains, succeed(smoke("broken") + settings), "Continuing at iteration 7");
  expect_same_files("whole", "broken", all_results);
}

TEST_F(Namm, AResumeWithChangesMeasuresItsBestAgainAndKeepsTheEarlierTest) {
  EXPECT_PRED2(contains, succeed(smoke("a") + Words{"max_iters=0", "cache_size=null"}),
               "only the initial parameters were validated");
  succeed(smoke("small") + Words{"max_iters=0", "cache_size=8"});
  ASSERT_GT(metric("a", "best_validation_fitness"), metric("small", "best_validation_fitness"));
  const std::string first_test = dir.read("a/test.json");

  succeed({"--resume", "a", "cache_size=8"});
  EXPECT_EQ(metric("a", "best_validation_fitness"), metric("small", "best_validation_fitness"));
  EXPECT_EQ(dir.read("a/previous/1/test.json"), first_test);
}

TEST_F(Namm, WarnsWhenThePolicyNeverRuns) {
  EXPECT_PRED2(contains, succeed(smoke("a") + Words{"max_iters=0", "update_every=512"}),
               "The features have no statistics");
}

TEST_F(Namm, WarnsOfABudgetThatDoesNotReachThePolicy) {
  const Words budget{"experiment=smoke", "baselines=none", "ladon.nprocs=1", "cache_size=8"};
  const std::string warning = "cache_size has no effect on this policy";
  EXPECT_TRUE(contains(succeed(shipped("full") + budget + Words{"policy=full"}), warning));
  EXPECT_FALSE(contains(succeed(shipped("recency") + budget + Words{"policy=recency"}), warning));
}

TEST_F(Namm, SaysWhereThePolicyOfAPluginIsFound) {
  expect_failure({"-cn", "namm", "policy=landmarks"}, 2, "need its build folder in LADON_PLUGIN_PATH");
}

TEST_F(Namm, ALaterStageTakesUpTheEvolutionWhereItsCheckpointLeftIt) {
  succeed(smoke("first"));
  const std::string log = succeed(smoke("second") + Words{"init_from=first/checkpoints/iter_2"});
  EXPECT_PRED2(contains, log, "Validation at iteration 3");
  expect_same_files("first", "second",
                    {"checkpoints/last/model.safetensors", "checkpoints/last/evolution.safetensors"});

  succeed(smoke("tested") + Words{"init_from=first/checkpoints/best", "eval_only=true"});
  expect_same_files("first", "tested", {"test.json"});
  EXPECT_FALSE(dir.has("tested/checkpoints"));
}

TEST_F(Namm, ACheckpointThatIsAbsentUnfitOrDamagedIsNamed) {
  succeed(smoke("a"));
  const Words stage = smoke("b") + Words{"init_from=a/checkpoints/last"};
  expect_failure(smoke("b") + Words{"init_from=a"}, 2, "a is not a checkpoint: it has no state.json");
  expect_failure(stage, 2, "the checkpoint continues at iteration 5, but max_iters is 4");
  expect_failure(
      stage + Words{"evolution_algorithm.pop_size=4"}, 2,
      "a/checkpoints/last/evolution.safetensors does not fit this job: it was evolved with pop_size 8, not 4");

  fs::resize_file(dir.path() / "a/checkpoints/last/model.safetensors", 20);
  const std::string damage = "checkpoints/last is damaged: model.safetensors does not match its checksum";
  expect_failure(stage, 2, damage);
  const std::string log = succeed(smoke("a"));
  EXPECT_PRED2(contains, log, damage);
  EXPECT_PRED2(contains, log, "Continuing at iteration 4");
}

TEST_F(Namm, StopsEarlyOnSeveralRanksWhenNothingImproves) {
  succeed(smoke("a") +
          Words{"ladon.nprocs=2", "evolution=none", "max_iters=100", "eval_interval=1", "early_stop_patience=2"});
  EXPECT_EQ(metric("a", "iterations"), 3);
  EXPECT_EQ(metric("a", "best_iteration"), 0);
}

TEST_F(Namm, TheTestFileHasNoSayInTheCheckpoints) {
  fs::copy(source_dir() / "data/surnames", dir.path() / "surnames");
  dir.write("surnames/test.jsonl", R"({"input": "Ada", "context": "Notes: Ada Berg left.", "answers": ["Berg"]})");
  const Words never_frozen{"+trainer.trainer_config.freeze_statistics_after=null"};
  succeed(smoke("a") + never_frozen);
  succeed(smoke("b") + never_frozen + Words{"task_sampler.tasks=[surnames]"});
  expect_same_files("a", "b", {"checkpoints/best/model.safetensors", "checkpoints/last/model.safetensors"});
  EXPECT_EQ(metric("b", "test_score"), 1);
}

TEST_F(Namm, FitnessIsDividedByTheReferenceScores) {
  Map halves;
  for (int row = 0; row < 320; ++row) halves.set(std::to_string(row), 0.5);
  dir.write("reference.json", to_json(Map{{"surnames", halves}}));
  succeed(smoke("plain") + Words{"max_iters=0"});
  succeed(smoke("divided") +
          Words{"max_iters=0", "normalize_scores=true", "score_normalization_reference=reference.json"});
  EXPECT_GT(metric("plain", "fitness"), 0);
  EXPECT_DOUBLE_EQ(metric("divided", "fitness"), 2 * metric("plain", "fitness"));
}

TEST_F(Namm, WithoutAFileTheReferenceScoresAreComputedOnce) {
  const Words settings{"task=generated",       "task_sampler.train_size=8", "task_sampler.validation_size=4",
                       "evaluator=likelihood", "normalize_scores=true",     "cache_size=null",
                       "max_iters=0"};
  const std::string computing = "The full cache scores";
  EXPECT_PRED2(contains, succeed(smoke("a") + settings), computing);
  EXPECT_NEAR(metric("a", "best_validation_fitness"), 1, 1e-4);  // The first parameters evict nothing.
  EXPECT_EQ(Config(load(dir.path() / "a/reference_scores.json"))["generated"].items().size(), 12U);

  EXPECT_FALSE(contains(succeed(smoke("a") + settings), computing));
  EXPECT_FALSE(contains(succeed(smoke("b") + settings + Words{"score_normalization_reference=a/reference_scores.json"}),
                        computing));
  expect_same_files("a", "b", {"metrics.json"});
}

TEST_F(Namm, AnAuxiliaryLossIsSubtractedAndItsCoefficientAdapts) {
  succeed(smoke("plain") + Words{"max_iters=0"});
  succeed(smoke("sparse") + Words{"max_iters=0", "auxiliary_loss=sparsity", "auxiliary_loss.coeff=0.01"});
  EXPECT_NEAR(metric("sparse", "fitness"), metric("plain", "fitness") - 0.01 * metric("plain", "cache_size"), 1e-3);

  succeed(smoke("l2") + Words{"max_iters=1", "auxiliary_loss=l2", "auxiliary_loss.adaptive_target=1e-6"});
  EXPECT_NEAR(metric("l2", "auxiliary_loss"), 0.065 * 0.065, 0.065 * 0.065);
  EXPECT_NEAR(metric("l2", "auxiliary_coeff"), 0.1 * std::exp(0.1), 1e-12);
}

TEST_F(Namm, EveryShippedOptionIsSoundAndEveryPolicyRunsInOneSweep) {
  const Words tree{"-cp", source_dir() / "cfgs", "-cn", "namm", "-m"};
  for (const std::string group :
       {"protocol", "task", "features", "selection", "evaluator", "evolution", "loss", "baselines"}) {
    succeed(tree + Words{group + "=glob(*,exclude=[folder,text])", "--check"});
  }
  succeed(tree + Words{"experiment=paper,compare,curves,agreement,agreement_bam", "--check"});
  succeed(tree + Words{"experiment=questions", "task_sampler.tasks=[folder]", "--check"});

  succeed(tree + Words{"experiment=compare", "policy=glob(*)", "hydra.sweep.dir=all", "ladon.nprocs=1", "max_iters=0",
                       "normalize_scores=false", "samples_batch_size=1", "eval_samples_batch_size=2"});
  const std::string results = dir.read("all/results.csv");
  EXPECT_EQ(std::ranges::count(results, '\n'), 1 + 16);
  EXPECT_PRED2(contains, results, "test_cache_size");
}

TEST_F(Namm, ASavedPolicyScoresTheSameFitsAnotherModelAndGenerates) {
  succeed(smoke("a") + Words{"max_iters=2"});
  const auto saved = [&](const std::string& run, const std::string& file) {
    return shipped(run) + Words{"experiment=saved", "memory_policy.file=" + file, "ladon.nprocs=1",
                                "eval_samples_batch_size=16", "baselines=none"};
  };
  succeed(saved("again", "a/policy.safetensors"));
  expect_same_files("a", "again", {"test.json", "policy.safetensors"});
  EXPECT_LT(fs::file_size(dir.path() / "a/policy.safetensors"), 8000U);

  const std::string one_layer =
      edited_tiny_llama(dir, "config.json", R"("num_hidden_layers": 2)", R"("num_hidden_layers": 1)");
  Tensors weights = read_safetensors(one_layer + "/model.safetensors");
  std::erase_if(weights, [](const auto& weight) { return contains(weight.first, "layers.1."); });
  write_safetensors(one_layer + "/model.safetensors", weights);
  EXPECT_PRED2(contains,
               succeed(saved("other", "a/policy.safetensors") + Words{"model.name=" + one_layer, "update_every=64"}),
               "was made with update_every=32");
  expect_same_files("a", "other", {"policy.safetensors"});
  succeed(smoke("layers") + Words{"eval_only=true", "memory_policy.per_layer=true"});
  expect_failure(saved("unfit", "layers/policy.safetensors") + Words{"model.name=" + one_layer}, 2,
                 "has 1176 parameters, but on a model of 1 layers and 2 KV heads its policy needs 588");
  expect_failure(saved("wrong", "a/checkpoints/best/model.safetensors"), 2, "is not a saved policy");

  std::string prompt = "Notes:";
  for (int i = 0; i < 20; ++i) prompt += " The road looks wet.";
  const memory::Generator generator({.model = tiny_llama(), .policy = dir.path() / "a/policy.safetensors"});
  const auto [text, cache] = generator.generate(prompt + " Ada Berg left.\nFull name: Ada", 1);
  EXPECT_EQ(text, " Berg");
  EXPECT_LE(cache.kept_last, 32);
  EXPECT_EQ(cache.updates, 3);

  const Map turns{{"user", Map{{"before", "{bos}"}}},
                  {"assistant", Map{{"before", " Ada Berg left.\nFull name: Ada"}}}};
  const memory::Generator chatting({.model = tiny_llama(),
                                    .policy = dir.path() / "a/policy.safetensors",
                                    .add_bos_token = lm::Auto(),
                                    .chat_template = turns});
  const auto reply = chatting.generate(prompt, 1);
  EXPECT_EQ(reply.text, text);
  EXPECT_EQ(reply.cache.tokens, cache.tokens);
}

TEST_F(Namm, BadDataIsFoundBeforeTheModelIsLookedForAndEndsEveryRank) {
  const Words absent_model = smoke("a") + Words{"ladon.nprocs=2", "model=smollm2"};
  expect_failure(absent_model, 2,
                 "cfgs/model/smollm2.yaml:4: model.name: no model 'HuggingFaceTB/SmolLM2-135M-Instruct'");

  dir.write("task/train.jsonl", "\n{\"input\": \"q\"}\n");
  dir.write("task/test.jsonl", "");
  expect_failure(absent_model + Words{"task_sampler.tasks=[task]"}, 1,
                 "task/train.jsonl:2: the record has no \"context\"");
  EXPECT_FALSE(any_rank_is_running());
}

TEST_F(Namm, TheUpstreamTreeRunsItsStagesOneAfterTheOther) {
  if (!shared_dir()) GTEST_SKIP() << "needs NAMM's config tree";
  write_longbench();
  succeed(upstream("namm_bam_i1") + Words{"max_iters=1"});
  EXPECT_EQ(metric("namm_bam_i1", "iterations"), 2);
  succeed(upstream("namm_bam_i2") + Words{"max_iters=2", "init_from=namm_bam_i1/checkpoints/last"});
  EXPECT_EQ(metric("namm_bam_i2", "best_iteration"), 2);
  succeed(upstream("namm_bam_i3") + Words{"max_iters=3", "init_from=namm_bam_i2/checkpoints/last"});
  EXPECT_EQ(Config(load(dir.path() / "namm_bam_i3/eval_3.json"))["tasks"].items().size(), 3U);
  succeed(upstream("namm_bam_eval") + Words{"init_from=namm_bam_i3/checkpoints/best"});
  EXPECT_EQ(Config(load(dir.path() / "namm_bam_eval/test.json"))["tasks"].items().size(), 21U);
  expect_same_files("namm_bam_i3", "namm_bam_eval", {"policy.safetensors"});
}

TEST_F(Namm, ItsWandbConfigAddsTheLogger) {
  succeed(smoke("a") + Words{"max_iters=1",
                             "+trainer.wandb_config={wandb_log: true, wandb_project: the_project, "
                             "wandb_group_name: the_group, wandb_run_name: the_name}"});
  std::string records;
  for (const fs::path& file : fs::recursive_directory_iterator(dir.path() / "a")) {
    if (file.extension() == ".wandb") records += dir.read(file);
  }
  // In the run's own record a name follows its length, which it does not in the config.
  for (const std::string name : {"the_project", "the_group", "the_name"}) {
    EXPECT_PRED2(contains, records, static_cast<char>(name.size()) + name);
  }
  EXPECT_PRED2(contains, records, "top_fitness");
}

TEST_F(Namm, AnUpstreamSettingThatCannotBeHonouredIsRefused) {
  if (!shared_dir()) GTEST_SKIP() << "needs NAMM's config tree";
  write_longbench();
  const Words stage = upstream("namm_bam_i1") + Words{"ladon.nprocs=1"};
  expect_failure(stage + Words{"per_head=true"}, 2, "has no effect, since every part that has parameters is shared");
  expect_failure(stage + Words{"memory_policy_fixed_delay=40"}, 2,
                 "this policy needs a multiple of 16, its hop length");
  expect_failure(stage + Words{"scoring_mlp_output_features=2"}, 2, "output_features is 2, but must be 1 or null");
}

TEST_F(Namm, AResumedRunNoticesThatItsTasksHaveChanged) {
  const fs::path task = dir.path() / "task";
  fs::copy(source_dir() / "data/surnames", task);
  succeed(smoke("a") + Words{"max_iters=1", "task_sampler.tasks=[" + task.string() + "]"});
  const char* warning = "are not those that the checkpoint was made with";
  succeed({"--resume", "a"});
  EXPECT_FALSE(contains(dir.read("a/ladon.log"), warning));
  const std::string records = dir.read("task/train.jsonl");
  dir.write("task/train.jsonl", records.substr(records.find('\n') + 1));
  succeed({"--resume", "a"});
  EXPECT_TRUE(contains(dir.read("a/ladon.log"), warning));
}

}  // namespace
}  // namespace ladon::test
