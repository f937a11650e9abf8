#include "core/sweep/log_tail.h"

#include <fcntl.h>

#include <algorithm>

#include "core/process/descriptor.h"
#include "core/text/text.h"

namespace ladon {

std::vector<std::string> log_tail(const std::filesystem::path& file, std::size_t most_bytes) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return {};
  const Descriptor log = Descriptor::open(file, O_RDONLY);
  const off_t start = std::max<off_t>(lseek(log.number(), 0, SEEK_END) - static_cast<off_t>(most_bytes), 0);
  lseek(log.number(), start, SEEK_SET);
  std::vector<std::string> lines;
  for (std::string& line : text::split(log.read_all(), '\n')) {
    line.erase(line.find_last_not_of('\r') + 1);
    line.erase(0, line.rfind('\r') + 1);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  if (start > 0 && lines.size() > 1) lines.erase(lines.begin());  // It has lost its start.
  return lines;
}

}  // namespace ladon
