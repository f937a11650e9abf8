#pragma once

// A replicate key is a swept key, such as `seed`, whose values only repeat a setting.

#include <optional>
#include <string>
#include <vector>

#include "core/compose/composer.h"

namespace ladon {

inline constexpr const char* replicates_setting = "ladon.sweep.replicates";
/// The one replicate key of a grid that names none.
inline constexpr const char* usual_replicate = "seed";

/// The keys in ladon.sweep.replicates, without `+` or `~`. Empty if the setting is null. Throws ConfigError.
std::optional<std::vector<std::string>> named_replicates(const Composition& base);
/// Those of the `swept` keys that are `named`.
std::vector<std::string> swept_replicates(const std::vector<std::string>& named, const std::vector<std::string>& swept);
/// A warning for each key in ladon.sweep.replicates that is not swept.
std::vector<Diagnostic> idle_replicates(const Composition& base, const std::vector<std::string>& swept);
/// The keys that an override after --report names. Throws ConfigError unless they are a list of `swept` keys.
std::vector<std::string> replicates_in(const Override& override, const std::vector<std::string>& swept);

/// Whether a key has a name such as `seed`, `trainer.seed` or `data_seed`.
bool sounds_like_seed(const std::string& key);
/// The override that makes `keys` the replicate keys, as one word for a shell.
std::string replicates_override(const std::vector<std::string>& keys);

}  // namespace ladon
