#pragma once

#include <optional>
#include <vector>

#include "core/compose/composer.h"

// Trees use the key `device` as they like. The runner reads it only if it names a device, such as `cpu` or `cuda:1`,
// or is a list of such names.

namespace ladon {

/// The config's `device`, if it names a single device.
std::optional<Config> named_device(const Config& config);
/// The entries of the config's `device`, if it is a list of devices.
std::vector<Config> listed_devices(const Config& config);

/// The config of a rank: a list of devices is replaced by its entry at `index`, so `${device}` is the rank's own.
Composition with_device(Composition composition, std::size_t index);

}  // namespace ladon
