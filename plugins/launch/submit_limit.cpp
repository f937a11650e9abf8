#include "plugins/launch/submit_limit.h"

#include <algorithm>

namespace ladon::launch {

std::size_t SubmitLimit::allow(std::size_t wanted) const {
  return was_reached_ ? std::min(wanted, next_size_) : wanted;
}

void SubmitLimit::start_round() {
  rounds_to_skip_ = ended_ > 0 ? 0 : std::max(rounds_to_skip_ - 1, 0);
  next_size_ = rounds_to_skip_ > 0 ? 0 : std::max({next_size_, ended_, std::size_t{1}});
  was_refused_in_round_ = false;
  ended_ = 0;
}

void SubmitLimit::note_accepted(std::size_t jobs) {
  if (!was_refused_in_round_) next_size_ = std::max(next_size_, 2 * jobs);
}

void SubmitLimit::note_refused(std::size_t jobs) {
  // Jobs outside the sweep free room too, so a full queue is tried again now and then even if none of its own has
  // ended.
  constexpr int rounds_between_tries = 3;
  was_reached_ = was_refused_in_round_ = true;
  next_size_ = jobs / 2;
  if (next_size_ == 0) rounds_to_skip_ = rounds_between_tries;
}

}  // namespace ladon::launch
