#include "core/sweep/failure_report.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// The last lines of a file, each as a terminal would have left it. Empty if it cannot be read.
std::vector<std::string> tail(const fs::path& file) {
  constexpr std::size_t most_lines = 12;
  constexpr std::size_t longest_line = 200;
  constexpr off_t most_bytes = 1 << 14;
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return {};
  const Descriptor log = Descriptor::open(file, O_RDONLY);
  lseek(log.number(), std::max<off_t>(lseek(log.number(), 0, SEEK_END) - most_bytes, 0), SEEK_SET);
  std::vector<std::string> lines;
  for (std::string line : text::split(log.read_all(), '\n')) {
    line.erase(line.find_last_not_of('\r') + 1);
    line.erase(0, line.rfind('\r') + 1);
    if (!line.empty()) lines.push_back(text::printable(text::shorten(line, longest_line)));
  }
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), most_lines)));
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
