#pragma once

#include "core/config/eval/syntax.h"

namespace ladon::eval {

/// Throws ConfigError for a name that nothing defines, also in a branch that would not run. It does so too for a set or
/// a generator in a place where the list that stands for it would give another result than Python's.
void check(const Node& root);

}  // namespace ladon::eval
