#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <ladon/fields.h>
#include <ladon/torch/device.h>

#include "plugins/train/loop/interval.h"
#include "plugins/train/loop/monitor.h"
#include "plugins/train/module/loss_scaler.h"
#include "plugins/train/tuning/options.h"

namespace ladon::train {

enum class Mode : std::uint8_t { train, test, evaluate_all, preprocess, merge };

void describe(Choices<Mode>& choice);

/// The trainer's `dtype`. A c10::ScalarType in a config cannot be float16, which needs loss scaling.
enum class Precision : std::uint8_t { float32, bfloat16, float16 };

void describe(Choices<Precision>& choice);
c10::ScalarType dtype_of(Precision precision);

/// Settings of `torch.backends.cudnn`.
struct Cudnn {
  bool benchmark = false;
};

void describe(Fields& field, Cudnn& cudnn);

/// What the trainer does, and for how long. `describe` explains each member.
struct Settings {
  /// Empty if the run follows no metric.
  std::optional<Monitor> monitored() const;

  Mode mode = Mode::train;
  std::optional<std::string> name;

  std::optional<std::int64_t> max_steps;
  std::optional<double> max_epochs;
  std::int64_t batch_size = 32;
  std::optional<std::int64_t> micro_batch_size;
  bool shuffle = true;
  std::optional<double> clip_norm;
  Precision dtype = Precision::float32;
  LossScaling loss_scaling;
  Cudnn cudnn;
  std::vector<std::string> freeze;
  std::vector<std::string> eval_modules;
  LoraOptions lora;

  std::int64_t log_every = 1;
  Interval validate_every = 100;
  bool validate_first = false;
  std::optional<std::int64_t> eval_examples;
  std::optional<std::string> monitor = "validation_loss";
  std::optional<std::string> direction;
  std::optional<std::int64_t> patience;
  double min_improvement = 0;

  Interval checkpoint_every = 100;
  std::optional<std::size_t> keep_checkpoints = 3;
  std::optional<std::filesystem::path> init_from;
  InitOptions init;
  std::optional<std::filesystem::path> fork_from;
  std::optional<std::string> checkpoint = "best";
  std::optional<std::filesystem::path> from_run;
  std::optional<std::filesystem::path> cache_dir;
};

void describe(Fields& field, Settings& settings);

/// What a run's name says: LABEL, then @SEED if it sets the seed, and a ! anywhere to log only validated steps.
struct RunName {
  explicit RunName(const std::optional<std::string>& name);

  std::string label;
  std::optional<std::uint64_t> seed;
  bool is_quiet = false;
};

}  // namespace ladon::train
