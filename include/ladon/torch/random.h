#pragma once

#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace ladon {

/// The seed of one use of randomness at one step of a job. Since it depends on nothing that went before, the step's
/// number is all the random state that a checkpoint needs.
inline std::uint64_t derive_seed(std::uint64_t seed, std::string_view purpose, std::uint64_t step = 0) {
  std::vector<std::uint64_t> words{seed, seed >> 32, step, step >> 32};  // seed_seq reads the low 32 bits of each.
  words.insert(words.end(), purpose.begin(), purpose.end());
  std::seed_seq mixed(words.begin(), words.end());
  return std::mt19937_64(mixed)();
}

}  // namespace ladon
