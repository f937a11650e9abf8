#include "core/sweep/failure_report.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/sweep/log_tail.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> tail(const fs::path& file) {
  constexpr std::size_t most_lines = 12;
  constexpr std::size_t longest_line = 200;
  constexpr std::size_t most_bytes = 1 << 14;
  std::vector<std::string> lines = log_tail(file, most_bytes);
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), most_lines)));
  for (std::string& line : lines) line = text::printable(text::shorten(line, longest_line));
  return lines;
}

}  // namespace

std::string failure_report(const Scheduler::Failure& failure, int retries, const std::vector<fs::path>& logs) {
  const auto& [job, retry] = failure;
  std::string report = fmt::format("error: job #{} failed{}: {}\n  its overrides: {}", job.number,
                                   retry > 0 ? fmt::format(", and gets retry {} of {}", retry, retries) : "", job.error,
                                   text::printable(text::join(job.overrides, " ")));
  for (const fs::path& log : logs) {
    if (const std::vector<std::string> lines = tail(log); !lines.empty())
      return report + fmt::format("\n  the end of {}:\n  | {}", text::printable(log), text::join(lines, "\n  | "));
  }
  return report;
}

}  // namespace ladon
