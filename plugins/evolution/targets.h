#pragma once

#include <ladon/registry.h>

namespace ladon::evolution {

void add_openai_es(Registry& registry);
void add_minimize(Registry& registry);

}  // namespace ladon::evolution
