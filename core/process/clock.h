#pragma once

#include <chrono>

namespace ladon {

/// The time of day as records and logs store it: the seconds since 1970.
inline double seconds_since_epoch() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace ladon
