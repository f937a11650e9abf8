#pragma once

#include <optional>
#include <vector>

#include "core/compose/composer.h"

// Trees use the key `device` as they like. The runner heeds it only if it names a device, such as `cpu` or `cuda:1`,
// or is a list of such names.

namespace ladon {

/// Empty also for a list.
std::optional<Config> named_device(const Config& config);
/// Empty unless `device` is a list.
std::vector<Config> listed_devices(const Config& config);

/// The config of a rank: a list of devices is replaced by its entry at `index`, so `${device}` is the rank's own.
Composition with_device(Composition composition, std::size_t index);

}  // namespace ladon
