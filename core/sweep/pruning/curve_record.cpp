#include "core/sweep/pruning/curve_record.h"

#include <charconv>
#include <fstream>

#include <fmt/format.h>

#include "core/process/descriptor.h"
#include "core/sweep/record.h"

namespace ladon {

std::filesystem::path CurveRecord::file(const std::filesystem::path& sweep, JobNumber job) {
  return sweep / SweepRecord::jobs_folder / fmt::format("{}.curve", job);
}

CurveRecord CurveRecord::read(const std::filesystem::path& file) {
  CurveRecord record;
  std::ifstream lines(file);
  std::getline(lines, record.header);
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    Curves::Point point;
    const char* end = line.c_str() + line.size();
    const auto [space, error] = std::from_chars(line.c_str(), end, point.step);
    if (error == std::errc() && space != end && std::from_chars(space + 1, end, point.value).ec == std::errc())
      record.points.push_back(point);
  }
  return record;
}

void CurveRecord::write(const std::filesystem::path& file) const {
  std::string lines = header + '\n';
  for (const auto& [step, value] : points) lines += fmt::format("{} {}\n", step, value);
  replace_file(file, lines);
}

bool CurveRecord::add(Curves::Point point) {
  constexpr double least_growth = 0.02;
  if (!points.empty()) {
    const double gap = point.step - points.back().step;
    if (gap <= 0 || gap < least_growth * (points.back().step - points[0].step)) return false;
  }
  points.push_back(point);
  return true;
}

}  // namespace ladon
