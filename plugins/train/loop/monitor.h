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

  std::string metric = "validation_loss";
  bool maximizes = false;
};

}  // namespace ladon::train
