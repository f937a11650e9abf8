#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/compose/composer.h"

namespace ladon {

/// Whether an override is one of hydra's or ladon's settings that all jobs share.
bool is_shared_setting(const Override& override);

/// Whether a setting's value comes from the user's files or command line, and not from a built-in config.
bool is_set_by_user(const Config& setting);

/// Whether `key` is hydra.sweeper.params or its older form.
bool holds_sweep_params(std::string_view key);

/// The overrides that make up the jobs: hydra.sweeper.params of `base`, then those of `overrides` that are not shared
/// settings. A later override replaces an earlier one with the same key. Throws ConfigError.
std::vector<Override> sweep_params(const Composition& base, const std::vector<Override>& overrides);

/// The place of the last of `params` that gives `target` a value or several.
std::optional<std::size_t> find_param(const std::vector<Override>& params, const std::string& target);

/// The keys that take several values, without `+` or `~`.
std::vector<std::string> swept_keys(const std::vector<Override>& params);

}  // namespace ladon
