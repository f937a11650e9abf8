#pragma once

#include <cstdint>
#include <string_view>

namespace ladon::text {

/// stable_hash of a text that arrives in pieces.
struct StableHash {
  void add(std::string_view piece) {
    for (const char c : piece) value = (value ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  }

  std::uint64_t value = 0xCBF29CE484222325;
};

}  // namespace ladon::text
