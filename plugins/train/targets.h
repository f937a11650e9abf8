#pragma once

#include <memory>

#include <ladon/registry.h>
#include <ladon/train/objective.h>

#include "plugins/train/data/table/columns.h"

namespace ladon::train {

// Each registers the targets of one source file.
void add_csv(Registry& registry);
void add_synthetic(Registry& registry);
void add_text(Registry& registry);
void add_datasets(Registry& registry);
void add_classification_metrics(Registry& registry);
void add_ema(Registry& registry);
void add_throughput(Registry& registry);
void add_data_parallel(Registry& registry);
void add_pipeline(Registry& registry);
void add_mlp(Registry& registry);
void add_objectives(Registry& registry);
void add_optimizers(Registry& registry);
void add_torch_optimizers(Registry& registry);
void add_schedules(Registry& registry);
void add_torch_schedulers(Registry& registry);
void add_torch_curves(Registry& registry);
void add_stateless_layers(Registry& registry);
void add_weighted_layers(Registry& registry);
void add_torch_losses(Registry& registry);
void add_torch_script(Registry& registry);

/// The objective for a config that names none.
std::shared_ptr<Objective> default_objective(const DataInfo& data);
bool is_squared_error(const Objective& objective);
/// Scores `output * scale + mean`, so that the loss is in the targets' own units. The gradient is divided by the square
/// of the scale, which for the squared error gives the gradient of standardised targets.
std::shared_ptr<Objective> with_scaled_outputs(std::shared_ptr<Objective> objective, table::Scaling scaling);

}  // namespace ladon::train
