#include "apps/runner/installation.h"

#include <dlfcn.h>

#include "core/process/this_process.h"
#include "core/text/text.h"
#include "registry/manifest.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

fs::path library_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&library_folder), &library);
  return fs::weakly_canonical(fs::absolute(library.dli_fname)).parent_path();
}

}  // namespace

fs::path share_folder() { return library_folder().parent_path() / "share/ladon"; }

std::vector<fs::path> plugin_folders() {
  std::vector<fs::path> folders;
  const std::string listed = this_process::variable("LADON_PLUGIN_PATH").value_or("");
  for (const std::string& folder : text::split(listed, ':')) {
    // Absolute, since a job may change its working folder.
    if (!folder.empty()) folders.push_back(fs::absolute(folder));
  }
  folders.push_back(library_folder() / "ladon/plugins");
  return folders;
}

std::vector<fs::path> plugin_config_folders() { return find_plugin_files(plugin_folders(), configs_suffix); }

}  // namespace ladon
