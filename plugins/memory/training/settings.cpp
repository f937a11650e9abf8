#include "plugins/memory/training/settings.h"

#include <fmt/format.h>

namespace ladon::memory {
namespace {

void describe_fixed_behaviour(Fields& field) {
  field.only("score_aggregation", {"mean"}, "fitness is the mean over the tasks");
  field.only("synchronized_buffers_aggregation", {"mean"}, "the ranks' statistics are pooled");
  field.only("eval_iters", {1}, "decoding is greedy, so a second evaluation would repeat the first");
  field.only("eval_candidate_samples", {nullptr}, "only the evolution's solution is evaluated");
  field.only("eval_candidate_temp", {nullptr}, "only the evolution's solution is evaluated");
  field.only("use_amp", {false}, "dtype alone sets the model's precision");
  field.idle("allow_distributed_eval", "the ranks always share an evaluation");
  field.idle("pop_accumulation_steps", "members_together decides how many members run at once");
  field.idle("prefetch_task_tensors", "each prompt is tokenized once");
  field.idle("override_prefetched_tensors", "each prompt is tokenized once");
  field.idle("record_advanced_eval_stats", "the cache sizes are always reported");
  field.idle("record_per_task_eval_stats", "an evaluation's file always lists each task");
}

}  // namespace

void describe(Fields& field, TrainerSettings& settings) {
  field("max_iters", settings.max_iters).help("The last iteration, counting from 0 over all stages").min(0);
  field("task_batch_size", settings.task_batch_size).help("The most tasks per generation; null: all").min(1);
  field("samples_batch_size", settings.samples_batch_size)
      .help("The most prompts per task and generation; null: all")
      .min(1);
  field("contexts_batch_size", settings.contexts_batch_size)
      .help("Those prompts are drawn from this many contexts, each of which a member reads once; null: from all")
      .min(1);
  field("members_together", settings.members_together)
      .help("Members that one rank runs on a context at once; fewer keep more ranks busy")
      .min(1);
  field("eval_samples_batch_size", settings.eval_samples_batch_size)
      .help("The most prompts per task in a validation or the test; null: all")
      .min(1);
  field("budget_factors", settings.budget_factors)
      .help("Generations take turns at the policy's budget times each of these, and a validation runs at all")
      .above(0);
  field("score_normalization_reference", settings.reference_scores)
      .help("A JSON file of the full cache's scores, which fitness is divided by; null: they are computed");
  field("normalize_scores", settings.normalize_scores).help("False takes the scores as they are");
  field("freeze_statistics_after", settings.freeze_statistics_after)
      .alias("synchronized_buffers_freeze_after")
      .help("The iteration from which the features' statistics stay fixed; null: never")
      .min(0);

  field("eval_interval", settings.eval_interval).help("Iterations between validations").min(1);
  field("early_stop_patience", settings.early_stop_patience)
      .help("Stop after more validations than this without a new best; 0 or less: never");
  field("eval_only", settings.eval_only).help("Only test: init_from, else this run's best, else the first parameters");
  field("init_from", settings.init_from).help("The checkpoint folder of an earlier stage");
  field("dtype", settings.dtype).help("What the language model computes in");

  field("log_interval", settings.log_interval).help("Iterations between logged generations").min(1);
  field("store_eval_results_locally", settings.store_eval_results)
      .help("Write eval_N.json, test.json, answers.jsonl and cache.html");
  field("always_save_checkpoint", settings.always_save_checkpoint)
      .help("Write checkpoints/last at every iteration, and not only with a kept one or at max_iters");
  field("keep_checkpoint_every", settings.keep_checkpoint_every)
      .alias("keep_past_epoch_checkpoints_every")
      .help("Iterations between the checkpoints that are kept as iter_N; null: none")
      .min(1);
  field("out_dir", settings.out_dir).help("Results go to the run folder; a warning says so if this is another");
  describe_fixed_behaviour(field);

  field.check([&settings] {
    if (settings.budget_factors.empty()) throw ArgumentError("budget_factors", "expected at least one");
    if (const auto& file = settings.reference_scores; file && !std::filesystem::is_regular_file(*file)) {
      throw ArgumentError("score_normalization_reference", fmt::format("there is no file '{}'", file->string()),
                          {"pass score_normalization_reference=null to have the scores computed"});
    }
    if (settings.reference_scores && !settings.normalize_scores) {
      throw ArgumentError("score_normalization_reference", "has no effect while normalize_scores is false");
    }
  });
}

void describe(Fields& field, WandbSettings& settings) {
  field("wandb_log", settings.is_on).help("Add the logger ladon.logging.Wandb to the job's");
  field("wandb_project", settings.project).help("That logger's project");
  field("wandb_group_name", settings.group).help("Its group");
  field("wandb_run_name", settings.name).help("Its run's name");
}

}  // namespace ladon::memory
