#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace ladon {

/// A progress bar on standard error. Without a terminal it prints a plain line now and then instead.
class Progress {
 public:
  enum class Unit : std::uint8_t { items, bytes };

  /// A `total` of 0 means that it is unknown.
  Progress(std::string label, std::uint64_t total, Unit unit = Unit::items);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Cheap enough to call for every item.
  void update(std::uint64_t done);

 private:
  using Clock = std::chrono::steady_clock;

  void draw(Clock::time_point now);

  std::string label_;
  std::uint64_t total_;
  Unit unit_;
  bool on_terminal_;
  std::uint64_t done_ = 0;
  std::optional<std::uint64_t> drawn_;  // The count that was shown last.
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_drawn_ = started_;
};

}  // namespace ladon
