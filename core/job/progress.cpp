#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>

#include <ladon/progress.h>

#include "core/text/text.h"

namespace ladon {
namespace {

using namespace std::chrono_literals;

std::string amount(std::uint64_t count, Progress::Unit unit) {
  return unit == Progress::Unit::bytes ? fmt::format("{:.1f} MB", static_cast<double>(count) / 1e6)
                                       : std::to_string(count);
}

std::string clock_time(long seconds) {
  return seconds < 3600 ? fmt::format("{}:{:02}", seconds / 60, seconds % 60)
                        : fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

/// A line that wraps cannot be drawn over.
std::string fit_to_terminal(const std::string& line) {
  constexpr unsigned margin = 4;  // For the dots and the cursor.
  winsize size{};
  const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > margin;
  return is_known && line.size() >= size.ws_col ? text::shorten(line, size.ws_col - margin) : line;
}

}  // namespace

Progress::Progress(std::string label, std::uint64_t total, Unit unit, std::uint64_t done)
    : label_(std::move(label)),
      total_(total),
      unit_(unit),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      done_before_(done),
      done_(done) {}

Progress::~Progress() {
  if (!was_drawn_) return;
  show();
  if (on_terminal_) std::fputc('\n', stderr);
}

void Progress::update(std::uint64_t done, std::string detail) {
  is_current_ = is_current_ && done == done_ && detail == detail_;
  done_ = done;
  detail_ = std::move(detail);
  const Clock::time_point now = Clock::now();
  if (is_current_ && !on_terminal_) return;
  if (now - last_drawn_ >= (on_terminal_ ? 100ms : was_drawn_ ? 10s : 500ms)) draw(now);
}

void Progress::show() {
  if (!is_current_) draw(Clock::now());
}

void Progress::hide() {
  if (!on_terminal_ || !was_drawn_) return;
  std::fputs("\r\x1B[K", stderr);
  is_current_ = false;
}

void Progress::draw(Clock::time_point now) {
  constexpr int width = 20;
  std::string line = fmt::format("{} {}", label_, amount(done_, unit_));
  if (total_ > 0) {
    const double share = std::min(static_cast<double>(done_) / static_cast<double>(total_), 1.0);
    line = fmt::format("{} [{:<{}}] {} of {}", label_, std::string(static_cast<std::size_t>(share * width), '#'), width,
                       amount(done_, unit_), amount(total_, unit_));
  }
  if (!detail_.empty()) line += ", " + detail_;
  if (done_ > done_before_ && done_ < total_) {
    const double each =
        std::chrono::duration<double>(now - started_).count() / static_cast<double>(done_ - done_before_);
    line += fmt::format(", {} left", clock_time(static_cast<long>(each * static_cast<double>(total_ - done_))));
  }
  std::fputs((on_terminal_ ? "\r" + fit_to_terminal(line) + "\x1B[K" : line + "\n").c_str(), stderr);
  last_drawn_ = now;
  was_drawn_ = is_current_ = true;
}

}  // namespace ladon
