#pragma once

#include <ladon/registry.h>

namespace ladon::lm {

/// Registers the models that are trained from scratch.
void add_new_models(Registry& registry);

}  // namespace ladon::lm
