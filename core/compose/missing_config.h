#pragma once

#include "core/compose/defaults_entry.h"
#include "core/compose/repository.h"

namespace ladon {

/// Throws the ConfigError for an entry whose config is not on the search path, with the likely reasons.
[[noreturn]] void refuse_missing_config(const DefaultsEntry& entry, Repository& repository);

}  // namespace ladon
