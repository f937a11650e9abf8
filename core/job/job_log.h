#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include <ladon/config.h>

#include "core/process/readers.h"

namespace spdlog {
class logger;
}

namespace ladon {

/// While it lives, spdlog's default logger follows one of Hydra's logging nodes, which are written for Python's
/// `logging`: the root's level, and its handlers with their streams, files, levels and formats.
class JobLog {
 public:
  struct Options {
    std::optional<int> rank;        ///< Shown as the logger's name.
    bool always_show_rank = false;  ///< Also in a format that has no `%(name)s`.
    bool verbose = false;
    bool spans_machines = false;  ///< Whether ranks on other machines write to the same files.
    Readers readers = Readers::anyone;
  };

  /// Files are appended to, a line at a time, so all ranks can share one. Throws ConfigError.
  JobLog(const Config& node, const Options& options);
  JobLog(const JobLog&) = delete;
  JobLog& operator=(const JobLog&) = delete;
  ~JobLog();

  /// Writes to the files only, since the console gets the message on standard error.
  void record_failure(std::string_view message) const;
  /// Writes to the files only what would flood the console.
  void record(std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> previous_;
  std::shared_ptr<spdlog::logger> files_;
};

}  // namespace ladon
