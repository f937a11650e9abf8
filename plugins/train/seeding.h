#pragma once

#include <cstdint>
#include <mutex>

#include <ATen/Context.h>

namespace ladon::train {

/// Folds each word into the seed with SplitMix64's finaliser. derive_seed would cost more than a small layer does.
template <class... Words>
std::uint64_t mix(std::uint64_t seed, Words... words) {
  for (const std::uint64_t word : {static_cast<std::uint64_t>(words)...}) {
    seed += word + 0x9E3779B97F4A7C15;
    seed = (seed ^ (seed >> 30)) * 0xBF58476D1CE4E5B9;
    seed = (seed ^ (seed >> 27)) * 0x94D049BB133111EB;
    seed ^= seed >> 31;
  }
  return seed;
}

/// The first word of a seed, which tells apart the users of random numbers.
enum class RandomUse : std::uint8_t { layers, example, step, pass, hook, renewal, stream };

inline void seed_generator(c10::Device device, std::uint64_t seed) {
  at::Generator generator = at::globalContext().defaultGenerator(device);
  const std::scoped_lock lock(generator.mutex());
  generator.set_current_seed(seed);
}

/// For code that may draw both on the CPU and on its device.
inline void seed_generators(c10::Device device, std::uint64_t seed) {
  seed_generator(c10::kCPU, seed);
  if (!device.is_cpu()) seed_generator(device, seed);
}

}  // namespace ladon::train
