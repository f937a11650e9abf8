#include <ladon/plugin.h>

#include "plugins/logging/loggers.h"

LADON_PLUGIN(registry) {
  ladon::logging::add_tensorboard(registry);
  ladon::logging::add_wandb(registry);
}
