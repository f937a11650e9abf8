#pragma once

#include <functional>

#include <ladon/config.h>
#include <ladon/error.h>

namespace ladon {

using FaultHandler = std::function<void(const Config& node, const ConfigError& error)>;

/// Resolves all that can be resolved below `node`, for a reader that may never need the rest. An interpolation that
/// reaches a missing value becomes `???`. One that calls an unknown resolver stays as it is written, since the reader
/// may know that resolver. So does one that fails for any other reason, and `on_fault`, if given, is told of it.
Value resolve_leniently(const Config& node, const FaultHandler& on_fault = {});

}  // namespace ladon
