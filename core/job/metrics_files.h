#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <ladon/error.h>
#include <ladon/job.h>

namespace ladon {

/// The rows that a job logs while it runs.
inline constexpr const char* curves_file = "metrics.csv";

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

/// A job's final metrics. Only the JobStatus says whether they are a result, since a program writes this file itself.
inline constexpr const char* results_file = "metrics.json";

/// The content of a metrics.json, which any program may have written.
struct ResultsFile {
  /// Throws ConfigError if the file does not hold a JSON object, or if two of its numbers get one name.
  static ResultsFile read(const std::filesystem::path& file);

  /// Its numbers, also those that are written as text, with the keys of nested objects joined by '/'. A value that is
  /// meant as a metric and is no number is NaN, so that no other key can pass for the job's only metric.
  Metrics metrics;
  std::vector<Diagnostic> doubts;  ///< One for each such value.
  bool is_flat_numbers = true;     ///< Whether write_metrics would lose nothing.
};

void write_metrics(const std::filesystem::path& folder, const Metrics& metrics);
/// Returns no metrics if the file is missing. Throws as ResultsFile::read does.
Metrics read_metrics(const std::filesystem::path& folder);

}  // namespace ladon
