#include "apps/runner/sweep/shutdown.h"

namespace ladon {

int Shutdown::signal_for_jobs(bool is_halted) {
  if (take_signals({})) has_news_ = true;
  if (signals_.first() == 0 && !is_halted) return 0;
  const auto now = std::chrono::steady_clock::now();
  if (!begun_) begun_ = now;
  if (signals_.is_urgent() || now - *begun_ >= grace_) return SIGKILL;
  return signals_.first() != 0 ? signals_.first() : SIGTERM;
}

void Shutdown::wait(std::chrono::milliseconds longest) {
  take_signals(std::exchange(has_news_, false) ? std::chrono::milliseconds(0) : longest);
}

bool Shutdown::take_signals(std::chrono::milliseconds longest) {
  if (!wait_for_input({signals_.descriptor()}, longest)) return false;
  while (signals_.take() != 0) {
  }
  return true;
}

}  // namespace ladon
