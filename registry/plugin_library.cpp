#include "registry/plugin_library.h"

#include <dlfcn.h>

#include <fmt/format.h>

#include <ladon/plugin.h>

#include "core/config/fail.h"

namespace ladon {

namespace fs = std::filesystem;

RegisterTargets open_plugin(const fs::path& library) {
  // Never closed: objects, exceptions and type information from it can be anywhere.
  void* handle = dlopen(fs::absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) {
    const std::string reason = dlerror();
    const bool lacks_library = reason.find("cannot open shared object") != std::string::npos;
    fail({}, fmt::format("cannot load the plugin '{}': {}", library.string(), reason),
         {lacks_library ? "it needs that library; install it, or add its folder to LD_LIBRARY_PATH"
                        : "build the plugin again, with this ladon and with every library that it calls"});
  }

  const auto abi = reinterpret_cast<const char* (*)()>(dlsym(handle, "ladon_plugin_abi"));
  const auto register_targets = reinterpret_cast<RegisterTargets>(dlsym(handle, "ladon_plugin_register"));
  if (abi == nullptr || register_targets == nullptr) {
    fail({}, fmt::format("'{}' is no ladon plugin", library.string()),
         {"one of its files must have LADON_PLUGIN(registry) { ... }"});
  }
  check_abi(abi(), library);
  return register_targets;
}

bool is_loaded(const fs::path& library) {
  return dlopen(fs::absolute(library).c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

void check_abi(std::string_view abi, const fs::path& library) {
  if (abi == plugin_abi) return;
  fail({}, fmt::format("the plugin '{}' was built for '{}', and this is '{}'", library.string(), abi, plugin_abi),
       {"build the plugin again"});
}

}  // namespace ladon
