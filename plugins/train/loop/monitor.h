#pragma once

#include <string>

#include <ladon/job.h>

#include "plugins/train/messages.h"

namespace ladon::train {

/// The metric that validations are compared by.
struct Monitor {
  /// Throws Error if the validation has no such metric.
  double value_in(const Metrics& validation) const {
    if (const auto found = validation.find(metric); found != validation.end()) return found->second;
    throw Error(Diagnostic{
        .message = "there is no metric '" + metric + "' to monitor",
        .notes = {suggest(metric, names_in(validation), "a validation has"), "set monitor to another, or to null"}});
  }

  /// A run without validation data has no loss to follow, and that is no mistake. Another metric was asked for by name,
  /// and a callback may log it.
  bool is_default() const { return metric == Monitor().metric; }

  std::string metric = "validation_loss";
  bool maximizes = false;
};

}  // namespace ladon::train
