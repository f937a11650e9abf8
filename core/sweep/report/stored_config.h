#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/compose/composer.h"
#include "core/job/run_folder.h"
#include "core/sweep/report/yaml_cache.h"

namespace ladon {

/// The config that a job ran with, as reports show it.
///
/// References are resolved, but one that needs the environment or a program's own resolver stays as it is written. Its
/// value may be a secret, and it need not be today what it was for the job.
struct StoredConfig {
  explicit StoredConfig(JobRecord record);

  /// The option that was chosen for a group, or else the value at a key, which may be one of hydra's or ladon's.
  std::optional<Value> find(const std::string& key) const;
  /// The file in the job's folder that ladon's own log goes to.
  std::string log_name() const;

  Composition composition;
  Value written;  ///< Without the `hydra` and `ladon` nodes, as the next one is.
  Value resolved;
  Value choices;        ///< A map from the user's groups to their options.
  std::string command;  ///< What followed `--`, with a shell's quotes.
};

/// Reads the configs of many jobs, each only once.
class StoredConfigs {
 public:
  /// Null if the folder has no job's record. Throws ConfigError for one that is damaged or of a newer format.
  const StoredConfig* read(const std::filesystem::path& folder);
  /// The same, but such a record gives null, and a line in `warnings` the first time.
  const StoredConfig* read(const std::filesystem::path& folder, std::vector<std::string>& warnings);

 private:
  YamlCache yaml_;
  std::unordered_map<std::string, std::optional<StoredConfig>> configs_;
};

}  // namespace ladon
