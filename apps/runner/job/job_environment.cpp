#include "apps/runner/job/job_environment.h"

#include <cstdlib>

#include <ladon/codec.h>

#include "core/compose/version_base.h"

namespace ladon {

namespace fs = std::filesystem;

fs::path start_folder(const Config& hydra) {
  const auto folder = hydra.get<fs::path>("runtime.cwd");
  return fs::is_directory(folder) ? folder : fs::current_path();
}

JobEnvironment::JobEnvironment(const Config& hydra) : folder_before_(fs::current_path()) {
  // A resumed job goes back to where it was started, so that its relative paths mean what they did.
  const bool changes_folder =
      hydra.get("job.chdir", VersionBase(hydra.get<std::string>("runtime.version_base", "")).is_1_1());
  const auto folder = hydra.get<fs::path>(changes_folder ? "runtime.output_dir" : "runtime.cwd");
  const auto variables = hydra.get<std::map<std::string, std::string>>("job.env_set");
  if (fs::is_directory(folder)) fs::current_path(folder);
  for (const auto& [name, value] : variables) {
    const char* before = std::getenv(name.c_str());
    variables_before_[name] = before != nullptr ? std::optional<std::string>(before) : std::nullopt;
    setenv(name.c_str(), value.c_str(), 1);
  }
}

JobEnvironment::~JobEnvironment() {
  for (const auto& [name, value] : variables_before_)
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  std::error_code ignored;
  fs::current_path(folder_before_, ignored);
}

}  // namespace ladon
