#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/compose/override.h"
#include "core/config/tree/place.h"

namespace ladon {

/// Applies an override of a value, not of a group, to a whole tree. An argument that a target declares counts as a key
/// that is there. `groups` lists the tree's groups, and is called only to suggest one for a misspelt key.
void apply_override(Value& root, const Override& override, const detail::Scope& scope,
                    const std::function<std::vector<std::string>()>& groups);

/// Throws ConfigError for a sweep, which one job cannot take.
void refuse_sweeps(const std::vector<Override>& overrides);

}  // namespace ladon
