#pragma once

#include <cstdlib>
#include <string>

/// Each target defines this. It may throw ConfigError; any other exception, a crash or a hang is a finding.
void fuzz(const std::string& input);

inline void require(bool property) {
  if (!property) std::abort();
}
