#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include <ladon/log.h>
#include <ladon/train/data.h>

#include "plugins/train/data/table/columns.h"

namespace ladon::train {

/// The checkpoint that a job's weights come from.
struct WeightsOrigin {
  std::filesystem::path checkpoint;
  /// The job continues the checkpoint's run or tests it. Otherwise it only starts from the weights, perhaps on
  /// another problem.
  bool is_same_run = true;
};

/// Every rank must call it at the same point. It gives nothing for a job that starts with new weights.
using FindWeights = std::function<std::optional<WeightsOrigin>()>;

/// What the trainer and the shipped kinds of Data tell each other during Data::load. It travels with the cache, so that
/// it also reaches a Data that a plugin has wrapped.
struct LoadContext {
  FindWeights find_weights = [] { return std::nullopt; };
  /// Whether this rank logs.
  bool reports = true;
  /// Where large unnamed files may lie while the job runs. By default it is the system's temporary folder.
  std::optional<std::filesystem::path> scratch_folder;
  /// The Data that may choose a new `output_scaling`. It is null if a plugin's objective might scale the targets too.
  const Data* scalable_data = nullptr;
  /// The result: a prediction is the network's output times this scale, plus this mean.
  table::Scaling output_scaling;

  void note(std::string_view line) const {
    if (reports) log::info(line);
  }
  void warn(std::string_view line) const {
    if (reports) log::warn(line);
  }
};

/// The trainer's context, if `cache` is the trainer's, and otherwise `fallback`.
LoadContext& context_of(DataCache& cache, LoadContext& fallback);

}  // namespace ladon::train
