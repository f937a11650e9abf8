#include "apps/runner/runnable/command_rows.h"

#include <cmath>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <ladon/log.h>

#include "core/text/text.h"

namespace ladon {
namespace {

/// A program that is resumed may append steps that its file already has. They void the earlier ones from there on.
std::vector<Curves::Point> without_void_points(const std::vector<Curves::Point>& points) {
  std::vector<Curves::Point> kept;
  for (const Curves::Point& point : points) {
    while (!kept.empty() && kept.back().step >= point.step) kept.pop_back();
    kept.push_back(point);
  }
  return kept;
}

}  // namespace

void CommandRows::poll() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_) return;
  next_look_ = now + std::chrono::milliseconds(500);
  pass_on(follower_.look());
}

void CommandRows::finish(bool has_succeeded) { pass_on(has_succeeded ? follower_.last_look() : follower_.look()); }

void CommandRows::pass_on(const CurveFollower::Points& points) {
  const auto leave_out = [&](const std::string& name, double step) {
    if (std::exchange(has_warned_, true)) return;
    log::warn(fmt::format("The loggers take whole steps in rising order, and miss points such as {} at step {}",
                          text::printable(name), step));
  };
  std::map<std::int64_t, Metrics> rows;
  for (const auto& [name, curve] : points) {
    const std::vector<Curves::Point> valid = without_void_points(curve);
    if (const auto last = last_steps_.find(name); last != last_steps_.end() && valid.back().step < last->second)
      leave_out(name, valid.back().step);
    for (const Curves::Point& point : valid) {
      const auto [last, is_first] = last_steps_.try_emplace(name, point.step);
      if (!is_first && point.step <= last->second) continue;
      last->second = point.step;
      const bool is_whole = std::trunc(point.step) == point.step && std::abs(point.step) < 0x1p63;
      if (is_whole && static_cast<std::int64_t>(point.step) >= step_) {
        rows[static_cast<std::int64_t>(point.step)][name] = point.value;
      } else {
        leave_out(name, point.step);
      }
    }
  }
  for (const auto& [step, metrics] : rows) sinks_.log_to_loggers(step_.emplace(step), metrics);
}

}  // namespace ladon
