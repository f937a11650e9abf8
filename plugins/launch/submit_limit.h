#pragma once

#include <cstddef>

namespace ladon::launch {

/// Finds out by trial how many more jobs SLURM takes. Every task of an array counts towards its limits, which depend on
/// the account, the QOS and other people's jobs, and which a user often cannot read.
///
/// Arrays are submitted in rounds. A refused array is halved, and an accepted one is followed by one of twice its size
/// until the round's first refusal. A round ends when a single job is refused.
class SubmitLimit {
 public:
  /// Whether SLURM has ever lacked room.
  bool was_reached() const { return was_reached_; }
  /// How many of `wanted` jobs the next array should have; 0 if none should be tried in this round.
  std::size_t allow(std::size_t wanted) const;

  void start_round();
  void note_accepted(std::size_t jobs);
  void note_refused(std::size_t jobs);
  void note_job_ended() { ++ended_; }

 private:
  bool was_reached_ = false;
  bool was_refused_in_round_ = false;
  std::size_t next_size_ = 0;
  std::size_t ended_ = 0;  // Since the last round.
  int rounds_to_skip_ = 0;
};

}  // namespace ladon::launch
