#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include <ladon/config.h>

namespace ladon {

/// Where the job was started, or the working folder if that one is gone.
std::filesystem::path start_folder(const Config& hydra);

/// hydra.job.env_set and hydra.job.chdir, for as long as it lives.
class JobEnvironment {
 public:
  explicit JobEnvironment(const Config& hydra);
  JobEnvironment(const JobEnvironment&) = delete;
  JobEnvironment& operator=(const JobEnvironment&) = delete;
  ~JobEnvironment();

 private:
  std::filesystem::path folder_before_;
  std::map<std::string, std::optional<std::string>> variables_before_;
};

}  // namespace ladon
