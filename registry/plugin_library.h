#pragma once

#include <filesystem>
#include <string_view>

#include <ladon/registry.h>

namespace ladon {

using RegisterTargets = void (*)(Registry&);

/// Loads a plugin for the rest of the process, checks its ABI, and returns the function that LADON_PLUGIN opened.
/// Throws ConfigError.
RegisterTargets open_plugin(const std::filesystem::path& library);

/// Whether something has already loaded the library, such as a plugin that links it.
bool is_loaded(const std::filesystem::path& library);

/// Throws ConfigError, naming `library`, unless `abi` is this ladon's.
void check_abi(std::string_view abi, const std::filesystem::path& library);

/// Whether the program links any plugin. Asking reads no manifest.
bool is_any_plugin_linked();

}  // namespace ladon
