#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numbers>

namespace ladon::lm {

/// e^x for x <= 0, to within rounding, and 0 below -88. Unlike std::exp, a loop over it can be vectorised.
inline float exp_of_negative(float x) {
  constexpr float ln2_high = 355.0F / 512;  // Its few digits keep the product with `power` exact.
  constexpr auto ln2_low = static_cast<float>(std::numbers::ln2 - ln2_high);
  constexpr float rounder = 0x1.8p23F + 127;  // Adding it leaves the nearest integer, as an exponent, in the low bits.
  constexpr auto least = std::bit_cast<std::uint32_t>(-88.0F);
  // Negative floats are ordered as their bits. Compared so, they need no branch.
  x = std::bit_cast<float>(std::min(std::bit_cast<std::uint32_t>(x), least));
  const float rounded = x * std::numbers::log2e_v<float> + rounder;
  const float power = rounded - rounder;
  const float r = x - power * ln2_high - power * ln2_low;
  const float high_terms = 1 / 24.0F + r * (1 / 120.0F + r * (1 / 720.0F + r * (1 / 5040.0F)));
  const float series = 1 + r * (1 + r * (1 / 2.0F + r * (1 / 6.0F + r * high_terms)));
  return series * std::bit_cast<float>(std::bit_cast<std::uint32_t>(rounded) << 23);
}

}  // namespace ladon::lm
