#include "core/sweep/curves/curves.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>

#include "core/job/metrics_files.h"
#include "core/sweep/curves/curve_reader.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// Keeps evenly spaced points of a curve of any length, and its last.
class ThinnedCurve {
 public:
  void add(Curves::Point point, std::size_t most) {
    last_ = point;
    if (seen_++ % stride_ == 0) points_.push_back(point);
    if (points_.size() <= most) return;
    for (std::size_t i = 0; 2 * i < points_.size(); ++i) points_[i] = points_[2 * i];
    points_.resize((points_.size() + 1) / 2);
    stride_ *= 2;
  }

  std::vector<Curves::Point> points() const {
    std::vector<Curves::Point> all = points_;
    if (!all.empty() && all.back() != last_) all.push_back(last_);
    return all;
  }

 private:
  std::size_t seen_ = 0;
  std::size_t stride_ = 1;
  std::vector<Curves::Point> points_;
  Curves::Point last_;
};

bool has_several_lines(text::LineReader lines) {
  int count = 0;
  while (const std::optional<text::Line> line = count < 2 ? lines.next() : std::nullopt)
    count += line->text.find_first_not_of(" \t,") != std::string_view::npos ? 1 : 0;
  return count > 1;
}

using Versions = std::map<std::uint64_t, fs::path>;

/// Adds the files version_N/metrics.csv that have at most `depth` folders between `folder` and themselves.
void find_versions(const fs::path& folder, int depth, std::map<fs::path, Versions>& found) {
  constexpr std::string_view prefix = "version_";
  constexpr int most_log_entries = 1000;  // A larger folder holds data, not logs.
  std::error_code error;
  int entries = 0;
  for (fs::directory_iterator item(folder, error), end; item != end && ++entries <= most_log_entries;
       item.increment(error)) {
    const std::string name = item->path().filename().string();
    if (name.starts_with('.') || name == "previous" || item->is_symlink(error) || !item->is_directory(error)) continue;
    const auto version =
        name.starts_with(prefix) ? text::parse<std::uint64_t>(name.substr(prefix.size())) : std::nullopt;
    if (version && fs::is_regular_file(item->path() / curves_file, error)) {
      found[folder][*version] = item->path() / curves_file;
    } else if (depth > 0) {
      find_versions(item->path(), depth - 1, found);
    }
  }
}

/// `later` replaces what `curves` have from its first step on.
void continue_with(Curves& curves, Curves later) {
  for (Curves::Curve& curve : later.curves) {
    const auto earlier = std::ranges::find(curves.curves, curve.name, &Curves::Curve::name);
    if (earlier == curves.curves.end()) {
      curves.curves.push_back(std::move(curve));
    } else {
      std::erase_if(earlier->points, [&](const Curves::Point& point) { return point.step >= curve.points[0].step; });
      earlier->points.insert(earlier->points.end(), curve.points.begin(), curve.points.end());
    }
  }
  std::ranges::move(later.warnings, std::back_inserter(curves.warnings));
}

}  // namespace

std::vector<fs::path> Curves::files_of(const fs::path& folder) {
  if (std::error_code absent; fs::is_regular_file(folder / curves_file, absent)) return {folder / curves_file};
  std::map<fs::path, Versions> loggers;
  find_versions(folder, 2, loggers);
  std::vector<fs::path> files;
  if (loggers.empty()) return files;
  for (const auto& [version, file] : loggers.begin()->second) files.push_back(file);
  return files;
}

Curves Curves::of_job(const fs::path& folder, const Options& options) {
  const std::vector<fs::path> files = files_of(folder);
  Curves curves;
  for (const fs::path& file : files) {
    continue_with(curves, read(file, {std::max<std::size_t>(options.most_points / files.size(), 2),
                                      options.is_complete && file == files.back()}));
  }
  return curves;
}

Curves Curves::read(const fs::path& file, const Options& options) try {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return {};
  const auto open = [&] { return text::LineReader(file); };
  std::optional<CurveReader> reader = CurveReader::survey(open);
  if (!reader && !has_several_lines(open())) return {};  // The job has logged nothing yet.
  if (!reader)
    throw text::ReadError(file.string() + ": there is no header that names the step and the metrics, as in step,loss");

  std::map<std::size_t, ThinnedCurve> columns;
  reader->read(open(), options.is_complete, [&](std::size_t column, Point point) {
    if (std::isfinite(point.value)) columns[column].add(point, options.most_points);
  });
  Curves result;
  for (const auto& [column, curve] : columns) result.curves.push_back({reader->columns()[column].name, curve.points()});
  result.warnings = std::move(*reader).take_warnings();
  return result;
} catch (const text::ReadError& error) {
  return {.warnings = {text::printable(error.what()) + "\n  the report has no curves from this file"}};
}

}  // namespace ladon
