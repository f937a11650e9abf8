#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "core/process/readers.h"
#include "core/sweep/report/stored_config.h"

namespace ladon {

/// The end of a job's log, as a page may show it.
///
/// A job may have printed a value from the environment, and ladon keeps only digests of those. So such a log is quoted
/// only if this process has the same values, which are then replaced by their references.
struct LogExcerpt {
  static LogExcerpt of(const std::filesystem::path& folder, const StoredConfig& config, std::size_t most_bytes);

  std::string file;                   ///< Its name in the job's folder. Empty if the job has logged nothing.
  std::string text;                   ///< The last lines, or why they are left out.
  Readers readers = Readers::anyone;  ///< Who may read `text`.
};

}  // namespace ladon
