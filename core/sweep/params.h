#pragma once

#include <string>
#include <vector>

#include "core/compose/composer.h"

namespace ladon {

/// Whether an override is one of hydra's or ladon's settings that all jobs share.
bool is_shared_setting(const Override& override);

/// What the sweeper works on: hydra.sweeper.params of `base`, then the overrides that are no shared settings. A later
/// one takes the place of an earlier one of its key. Throws ConfigError.
std::vector<Override> sweep_params(const Composition& base, const std::vector<Override>& overrides);

/// The keys that take several values, without `+` or `~`.
std::vector<std::string> swept_keys(const std::vector<Override>& params);

}  // namespace ladon
