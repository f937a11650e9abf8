#pragma once

#include <ladon/registry.h>

namespace ladon::logging {

void add_tensorboard(Registry& registry);
void add_wandb(Registry& registry);

}  // namespace ladon::logging
