#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace ladon {

/// The curves in a job's metrics.csv, which any program or spreadsheet may have written.
///
/// The header is the first row that names a step, under any of the usual separators. In a file without one, the first
/// column is the step if it never falls, and otherwise the rows are counted. Each other column with numbers is a curve.
struct Curves {
  struct Point {
    double step = 0;
    double value = 0;
    bool operator==(const Point&) const = default;
  };
  struct Curve {
    std::string name;
    std::vector<Point> points;
  };
  struct Options {
    /// A longer curve keeps evenly spaced points, and its last.
    std::size_t most_points = 600;
    /// Whether the file's writer has finished. If not, a last row without a line break may be cut short.
    bool is_complete = true;
  };

  /// A missing file has no curves. A fault in the file is not thrown, but becomes a warning.
  static Curves read(const std::filesystem::path& file, const Options& options);
  /// The files with the curves of the job in `folder`, oldest first: its metrics.csv, or else each
  /// version_N/metrics.csv of Lightning's CSV logger, which starts a new version when it is resumed.
  static std::vector<std::filesystem::path> files_of(const std::filesystem::path& folder);
  /// Reads those files. Each replaces the earlier ones from its first step on.
  static Curves of_job(const std::filesystem::path& folder, const Options& options);

  std::vector<Curve> curves;
  std::vector<std::string> warnings;  ///< What was left out, where and why. Only the first of each kind is kept.
};

}  // namespace ladon
