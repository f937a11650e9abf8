#include "core/sweep/report/report.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "core/sweep/curves/curve_reader.h"

namespace ladon {
namespace {

struct CurveEnd {
  Curves::Point last;
  double lowest = NAN;
  double highest = NAN;
};
using LastPoints = std::map<std::string, CurveEnd>;

/// Unlike a curve, this keeps NaN, so that a job that has diverged does not show its last good value.
LastPoints read_last_points(const std::filesystem::path& folder) {
  LastPoints points;
  for (const std::filesystem::path& file : Curves::files_of(folder)) {
    try {
      const auto open = [&] { return text::LineReader(file); };
      std::optional<CurveReader> reader = CurveReader::survey(open);
      if (!reader) continue;
      reader->read(open(), false, [&](std::size_t column, Curves::Point point) {
        CurveEnd& end = points[reader->columns()[column].name];
        end = {point, std::fmin(end.lowest, point.value), std::fmax(end.highest, point.value)};
      });
    } catch (const text::ReadError&) {
      continue;  // The page reads the same file for its curves, and warns of it.
    }
  }
  return points;
}

/// As for pruning, an objective `best_NAME` that is not logged itself is the best of NAME so far.
std::optional<double> latest_objective(const LastPoints& points, const Objective& objective) {
  constexpr std::string_view best_prefix = "best_";
  if (points.contains(objective.metric)) return points.at(objective.metric).last.value;
  if (!objective.metric.starts_with(best_prefix)) return std::nullopt;
  const auto curve = points.find(objective.metric.substr(best_prefix.size()));
  if (curve == points.end()) return std::nullopt;
  return objective.maximizes ? curve->second.highest : curve->second.lowest;
}

}  // namespace

std::filesystem::path Report::folder_of(const Results::Row& row) const {
  const std::filesystem::path folder = (results.folder / row.job.folder / "").lexically_normal();
  return folder.has_parent_path() ? folder.parent_path() : folder;
}

const StoredConfig* Report::config_of(const Results::Row& row) {
  return row.job.attempts > 0 ? configs.read(folder_of(row), warnings) : nullptr;
}

void add_latest(Report& report) {
  Results& results = report.results;
  std::vector<std::pair<Results::Row*, LastPoints>> unfinished;
  std::set<std::string> names;
  for (Results::Row& row : results.rows) {
    if (row.job.state != JobEntry::State::running && row.job.state != JobEntry::State::stopped) continue;
    unfinished.emplace_back(&row, read_last_points(report.folder_of(row)));
    for (const auto& [name, end] : unfinished.back().second) names.insert(name);
  }
  if (results.metrics.empty() && !names.empty()) results.objectives = Objective::choose(report.goal, names);

  for (const auto& [row, points] : unfinished) {
    if (points.empty()) continue;
    double step = -HUGE_VAL;
    for (const auto& [name, end] : points) step = std::max(step, end.last.step);
    row->latest = Results::Latest{step, latest_objective(points, results.objectives[0])};
  }
}

}  // namespace ladon
