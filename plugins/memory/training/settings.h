#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <ladon/fields.h>
#include <ladon/torch/device.h>

namespace ladon::memory {

/// How long and on what a policy is evolved. `describe` explains each member.
struct TrainerSettings {
  std::int64_t max_iters = 1000;
  std::optional<std::size_t> task_batch_size;
  std::optional<std::size_t> samples_batch_size = 64;
  std::optional<std::size_t> contexts_batch_size;
  std::int64_t members_together = 8;
  std::optional<std::size_t> eval_samples_batch_size;
  std::vector<double> budget_factors{1};
  std::optional<std::filesystem::path> reference_scores;
  bool normalize_scores = true;
  std::optional<std::int64_t> freeze_statistics_after = 1;

  std::int64_t eval_interval = 10;
  std::int64_t early_stop_patience = -1;
  bool eval_only = false;
  std::optional<Config> init_from;  // A node, so that a fault in the checkpoint can point at the line that names it.
  c10::ScalarType dtype = c10::kFloat;

  std::int64_t log_interval = 1;
  bool store_eval_results = true;
  bool always_save_checkpoint = true;
  std::optional<std::int64_t> keep_checkpoint_every;
  std::optional<std::filesystem::path> out_dir;
};

void describe(Fields& field, TrainerSettings& settings);

/// How NAMM's configs ask for the logger ladon.logging.Wandb.
struct WandbSettings {
  bool is_on = false;
  std::optional<std::string> project;
  std::optional<std::string> group;
  std::optional<std::string> name;
};

void describe(Fields& field, WandbSettings& settings);

}  // namespace ladon::memory
