#include <cstddef>
#include <cstdint>

#include <ladon/error.h>

#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    fuzz(std::string(data, data + size));
  } catch (const ladon::ConfigError& error) {
    require(!error.diagnostic().message.empty());
  }
  return 0;
}
