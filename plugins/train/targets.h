#pragma once

#include <ladon/registry.h>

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

}  // namespace ladon::train
