#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace ladon {

/// A progress bar on standard error. Without a terminal it prints a plain line now and then instead.
class Progress {
 public:
  enum class Unit : std::uint8_t { items, bytes };

  /// A `total` of 0 means that it is unknown. `done` is the work of an earlier run, which says nothing about the pace.
  Progress(std::string label, std::uint64_t total, Unit unit = Unit::items, std::uint64_t done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Cheap enough to call for every item. `detail` follows the count, as in "loss 0.25".
  void update(std::uint64_t done, std::string detail = "");
  /// Draws the last update now, if it has not been drawn.
  void show();
  /// Takes the bar off the terminal until the next update, so that other text can be printed.
  void hide();
  /// Prints plain lines on a terminal too, for when other processes write to it.
  void use_plain_lines() { on_terminal_ = false; }
  bool is_bar() const { return on_terminal_; }

 private:
  using Clock = std::chrono::steady_clock;

  void draw(Clock::time_point now);

  std::string label_;
  std::uint64_t total_;
  Unit unit_;
  bool on_terminal_;
  std::uint64_t done_before_;
  std::uint64_t done_;
  std::string detail_;
  bool was_drawn_ = false;
  bool is_current_ = false;  // Whether the last update is on show.
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_drawn_ = started_;
};

}  // namespace ladon
