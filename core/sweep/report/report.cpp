#include "core/sweep/report/report.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/sweep/curve_reader.h"

namespace ladon {
namespace {

using LastPoints = std::map<std::string, Curves::Point>;

/// Unlike a curve, this keeps NaN, so that a job that has diverged does not show its last good value.
LastPoints read_last_points(const std::filesystem::path& folder) {
  LastPoints points;
  for (const std::filesystem::path& file : Curves::files_of(folder)) {
    try {
      const auto open = [&] { return text::LineReader(file); };
      std::optional<CurveReader> reader = CurveReader::survey(open);
      if (!reader) continue;
      reader->read(open(), false,
                   [&](std::size_t column, Curves::Point point) { points[reader->columns()[column].name] = point; });
    } catch (const text::ReadError&) {
      continue;  // The page reads the same file for its curves, and warns of it.
    }
  }
  return points;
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
    for (const auto& [name, point] : unfinished.back().second) names.insert(name);
  }
  if (results.metrics.empty() && !names.empty()) results.objectives = Objective::choose(report.goal, names);

  for (const auto& [row, points] : unfinished) {
    for (const auto& [name, point] : points) {
      if (!row->latest) row->latest = Results::Latest{point.step};
      row->latest->step = std::max(row->latest->step, point.step);
      if (name == results.objectives[0].metric) row->latest->objective = point.value;
    }
  }
}

}  // namespace ladon
