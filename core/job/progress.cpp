#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>

#include <ladon/progress.h>

namespace ladon {
namespace {

using namespace std::chrono_literals;

std::string amount(std::uint64_t count, Progress::Unit unit) {
  return unit == Progress::Unit::bytes ? fmt::format("{:.1f} MB", static_cast<double>(count) / 1e6)
                                       : std::to_string(count);
}

}  // namespace

Progress::Progress(std::string label, std::uint64_t total, Unit unit)
    : label_(std::move(label)), total_(total), unit_(unit), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (!drawn_) return;
  if (*drawn_ != done_) draw(Clock::now());
  if (on_terminal_) std::fputc('\n', stderr);
}

void Progress::update(std::uint64_t done) {
  done_ = done;
  const Clock::time_point now = Clock::now();
  if (now - last_drawn_ >= (on_terminal_ ? 100ms : drawn_ ? 10s : 500ms)) draw(now);
}

void Progress::draw(Clock::time_point now) {
  constexpr int width = 20;
  std::string line = fmt::format("{} {}", label_, amount(done_, unit_));
  if (total_ > 0) {
    const double share = std::min(static_cast<double>(done_) / static_cast<double>(total_), 1.0);
    line = fmt::format("{} [{:<{}}] {} of {}", label_, std::string(static_cast<std::size_t>(share * width), '#'), width,
                       amount(done_, unit_), amount(total_, unit_));
    if (share > 0 && share < 1) {
      const auto left = static_cast<long>(std::chrono::duration<double>(now - started_).count() * (1 / share - 1));
      line += fmt::format(", {}:{:02} left", left / 60, left % 60);
    }
  }
  std::fputs((on_terminal_ ? "\r" + line + "\x1B[K" : line + "\n").c_str(), stderr);
  last_drawn_ = now;
  drawn_ = done_;
}

}  // namespace ladon
