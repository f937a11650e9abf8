#pragma once

#include <memory>

#include <ladon/train/objective.h>

#include "plugins/train/data/table/columns.h"

namespace ladon::train {

/// The objective for a config that names none.
std::shared_ptr<Objective> default_objective(const DataInfo& data);
bool is_squared_error(const Objective& objective);

/// Scores `output * scale + mean`, so that the loss is in the targets' own units. The gradient is divided by the square
/// of the scale, which for the squared error gives the gradient of standardised targets.
std::shared_ptr<Objective> with_scaled_outputs(std::shared_ptr<Objective> objective, table::Scaling scaling);

/// The targets with the shape and the type of `outputs`, for a loss that compares each output with a target of its own.
/// Throws Error if the shapes differ in more than dimensions of size 1.
at::Tensor targets_like(const at::Tensor& outputs, const at::Tensor& targets);

}  // namespace ladon::train
