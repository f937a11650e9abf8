#include "registry/plugin_library.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include <ladon/plugin.h>

#include "core/config/fail.h"

namespace ladon {

namespace fs = std::filesystem;

namespace {

/// The loader maps a file without looking at its length, and dies of SIGBUS in one that was cut short.
void check_whole(const fs::path& library) {
  ElfW(Ehdr) header{};
  std::ifstream file(library, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(&header), sizeof header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return;  // The loader says what is wrong.
  if (header.e_shoff + std::uintmax_t{header.e_shnum} * header.e_shentsize > fs::file_size(library))
    fail({}, fmt::format("the plugin '{}' has been cut short", library.string()), {"build or copy it again"});
}

}  // namespace

RegisterTargets open_plugin(const fs::path& library) {
  check_whole(library);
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

bool is_any_plugin_linked() { return dlsym(RTLD_DEFAULT, "ladon_plugin_register") != nullptr; }

}  // namespace ladon
