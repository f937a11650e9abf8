#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <ladon/job.h>

namespace ladon {

/// metrics.csv: the column `step`, then one for each metric. A cell is empty where a step lacks that metric.
class MetricsTable {
 public:
  explicit MetricsTable(std::filesystem::path file) : file_(std::move(file)) {}

  /// The first call drops what an earlier run left from `step` on, and a last row that a crash cut short.
  /// Consecutive calls for the same step fill one row.
  void add(std::int64_t step, const Metrics& metrics);

 private:
  std::filesystem::path file_;
  std::vector<std::string> columns_;  // The header's cells, with their quotes. Empty until the first row.
  std::vector<std::string> last_row_;
};

/// A job's final metrics. Only a job that has finished has this file.
inline constexpr const char* results_file = "metrics.json";
void write_metrics(const std::filesystem::path& folder, const Metrics& metrics);
/// Returns no metrics if the file is missing. Throws ConfigError if it does not hold a JSON object.
Metrics read_metrics(const std::filesystem::path& folder);

}  // namespace ladon
