#pragma once

// What the CPU kernels share. Each is written once, and compiled for several sets of instructions.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <numbers>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <ATen/Version.h>
#include <ATen/cpu/Utils.h>

#ifdef __x86_64__
#include "plugins/torch/amx.h"
#endif

/// For a kernel and all that it calls. A function gets a set of instructions only by being inlined into `dispatch`.
#define LADON_KERNEL [[gnu::always_inline]] inline
#define LADON_KERNEL_LAMBDA __attribute__((always_inline))

namespace ladon::simd {

/// The upper half of a float32. Unlike those of at::BFloat16, loops over these are vectorised.
enum class Bfloat16 : std::uint16_t {};

/// Converts between float and Bfloat16, to the nearest and at a tie to the even one.
template <class To, class From>
LADON_KERNEL To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<To, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(value) << 16);
  } else {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return static_cast<Bfloat16>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
  }
}

template <class From, class To>
LADON_KERNEL void convert_n(const From* from, std::int64_t count, To* to) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) to[i] = convert<To>(from[i]);
}

/// 2^x for x <= 0, to within rounding, and 0 from -127 down. Unlike std::exp2, a loop over it can be vectorised.
LADON_KERNEL float exp2_of_negative(float x) {
  constexpr float rounder = 0x1.8p23F + 127;  // Adding it leaves the nearest integer, as an exponent, in the low bits.
  constexpr auto least = std::bit_cast<std::uint32_t>(-127.0F);
  // Negative floats are ordered as their bits. Compared so, they need no branch.
  const auto bits = std::bit_cast<std::uint32_t>(x);
  x = std::bit_cast<float>(bits < least ? bits : least);
  const float rounded = x + rounder;
  const float r = x - (rounded - rounder);
  // The polynomial of this degree with the least relative error from -1/2 to 1/2, which is 1e-7.
  const float high_terms = 0.0555073374F + r * (0.00967151281F + r * 0.00132647272F);
  // NOLINTNEXTLINE(modernize-use-std-numbers): it is fitted, and only near the logarithm of 2.
  const float fraction = 1 + r * (0.693146978F + r * (0.240222421F + r * high_terms));
  return fraction * std::bit_cast<float>(std::bit_cast<std::uint32_t>(rounded) << 23);
}

/// 1 / (1 + e^-x), without a branch, so that a loop over it can be vectorised.
LADON_KERNEL float sigmoid(float x) {
  const float small = exp2_of_negative(-std::abs(x) * std::numbers::log2e_v<float>);
  const auto is_negative = static_cast<float>(std::bit_cast<std::uint32_t>(x) >> 31);
  return (is_negative * small + (1 - is_negative)) / (1 + small);
}

/// Combines an array's values into one, half against half, which takes few vector instructions.
template <std::size_t Count>
LADON_KERNEL float reduce(const std::array<float, Count>& values, auto combine) {
  if constexpr (Count == 1) {
    return values[0];
  } else {
    std::array<float, Count / 2> halves;
#pragma omp simd
    for (std::size_t i = 0; i < Count / 2; ++i) halves[i] = combine(values[i], values[i + Count / 2]);
    return reduce(halves, combine);
  }
}

constexpr std::int64_t cache_line = 64;

constexpr std::int64_t round_up(std::int64_t count, std::int64_t unit) { return (count + unit - 1) / unit * unit; }

/// The `grain_size` of at::parallel_for for items of so many operations. With fewer, threads cost more than they save.
constexpr std::int64_t grain(std::int64_t operations) { return (1 << 16) / (operations + 1) + 1; }

/// A set of instructions. Six rows of `vectors` sums, and one of weights, fill its registers.
template <std::int64_t Lanes, std::int64_t Vectors, class FactorType = float, bool HasTiles = false>
struct Cpu {
  using Floats [[gnu::vector_size(Lanes * 4)]] = float;
  using Words [[gnu::vector_size(Lanes * 4)]] = std::uint32_t;
  using Factor = FactorType;  ///< The type of the numbers that it multiplies. Sums are always float32.
  static constexpr std::int64_t lanes = Lanes;
  static constexpr std::int64_t vectors = Vectors;
  static constexpr std::int64_t width = Lanes * Vectors;
  static constexpr std::int64_t per_word = 4 / sizeof(Factor);     ///< Factors in each lane.
  static constexpr bool has_tiles = HasTiles;                      ///< Whether it multiplies on AMX.
  static constexpr std::int64_t depth = HasTiles ? 32 : per_word;  ///< A product's columns are a multiple of this.
  static constexpr std::int64_t rows = HasTiles ? 32 : 6;          ///< It multiplies so many rows at once.
};

// Flattening inlines the body, which so gets the target too.
#ifdef __x86_64__
template <class Factor, bool HasTiles = false>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma"), gnu::flatten]] void with_avx512(const auto& body) {
  body(Cpu<16, 4, Factor, HasTiles>());
}
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(const auto& body) { body(Cpu<8, 2>()); }

/// Adds to each sum the dot product of a pair of bfloat16 with the pair in its lane. It is not written as an intrinsic,
/// since compilers disagree on that one's types.
template <class Floats, class Words>
[[gnu::target("avx512f")]] void add_pair_products(Floats& sums, std::uint32_t pair, const Words& pairs) {
  Floats in_register = sums;
  asm("vdpbf16ps %2, %1, %0" : "+v"(in_register) : "v"(Words{} + pair), "v"(pairs));
  sums = in_register;
}
#endif

/// Calls `body` with the Cpu that libtorch has chosen, which the variable ATEN_CPU_CAPABILITY can lower.
void dispatch(const auto& body) {
#ifdef __x86_64__
  static const std::string name = at::get_cpu_capability();
  if (name == "AVX512") return with_avx512<float>(body);
  if (name == "AVX2") return with_avx2(body);
#endif
  body(Cpu<4, 2>());
}

/// Whether the CPU multiplies bfloat16. None of the sets that ATEN_CPU_CAPABILITY can name does.
inline bool has_bfloat16_products() {
#ifdef __x86_64__
  static const bool has = __builtin_cpu_supports("avx512bf16") && at::get_cpu_capability() == "AVX512" &&
                          std::getenv("ATEN_CPU_CAPABILITY") == nullptr;
  return has;
#else
  return false;
#endif
}

/// Whether it also has AMX. The variable ONEDNN_MAX_CPU_ISA can rule that out, as it does for libtorch's products.
inline bool has_tiles() {
  static const bool has = [] {
    const char* const limit = std::getenv("ONEDNN_MAX_CPU_ISA");
    const std::string_view name = limit != nullptr ? limit : "DEFAULT";
    return has_bfloat16_products() && (name == "DEFAULT" || name.find("AMX") != std::string_view::npos) &&
           at::cpu::init_amx();
  }();
  return has;
}

/// `dispatch`, but with a Cpu whose factors are bfloat16 if there is one.
void dispatch_bfloat16(const auto& body) {
#ifdef __x86_64__
  if (has_tiles()) {
    const amx::Tiles tiles;
    return with_avx512<Bfloat16, /*HasTiles=*/true>(body);
  }
  if (has_bfloat16_products()) return with_avx512<Bfloat16>(body);
#endif
  dispatch(body);
}

/// A matrix whose rows are dense.
template <class T>
struct Rows {
  const T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t step;  ///< From one row to the next.
};

/// Memory that the next product will read. AMX is so fast that it would otherwise mostly wait for that.
struct Upcoming {
  const void* data = nullptr;
  std::int64_t bytes = 0;
};

/// `left` times a panel: a dense matrix of `left.columns` rows that is Cpu::width wide. A row of the result depends on
/// no other row. A panel of bfloat16 is interleaved. For bfloat16 factors, each two rows are, so their number is even.
/// For float32 factors, each two vectors' worth of a row are. With `adds`, the sums start from what `result` holds.
template <class Cpu, class Stored, std::int64_t Count = 6>
  requires(!Cpu::has_tiles)
LADON_KERNEL void multiply(Rows<typename Cpu::Factor> left, const Stored* panel, float* result,
                           std::int64_t result_step, bool adds = false, Upcoming = {}) {
  using Floats = Cpu::Floats;
  using Words = Cpu::Words;
  constexpr std::int64_t per_load = std::is_same_v<typename Cpu::Factor, Stored> ? 1 : 2;
  constexpr std::int64_t row_bytes = Cpu::vectors * sizeof(Floats) / per_load;
  constexpr std::int64_t fetch_ahead = 4096;

  // The inner loops are unrolled so that the sums become registers.
  for (; left.rows >= Count; left.rows -= Count, left.data += Count * left.step, result += Count * result_step) {
    Floats sums[Count][Cpu::vectors] = {};  // NOLINT(modernize-avoid-c-arrays): a template would drop the attribute.
    if (adds) {
#pragma GCC unroll 24
      for (std::int64_t i = 0; i < Count * Cpu::vectors; ++i) {
        Floats sum;
        std::memcpy(&sum, result + i / Cpu::vectors * result_step + i % Cpu::vectors * Cpu::lanes, sizeof sum);
        sums[i / Cpu::vectors][i % Cpu::vectors] = sum;
      }
    }
    const auto* stored = reinterpret_cast<const char*>(panel);
    for (std::int64_t column = 0; column < left.columns; column += Cpu::per_word, stored += row_bytes) {
#pragma GCC unroll 4
      for (std::int64_t byte = 0; byte < row_bytes; byte += cache_line) __builtin_prefetch(stored + byte + fetch_ahead);
#pragma GCC unroll 4
      for (std::int64_t vector = 0; vector < Cpu::vectors; ++vector) {
        Words bits;
        std::memcpy(&bits, stored + vector / per_load * sizeof bits, sizeof bits);
        if constexpr (per_load == 2) bits = vector % 2 == 0 ? bits << 16 : bits & 0xFFFF0000;
#pragma GCC unroll 6
        for (std::int64_t row = 0; row < Count; ++row) {
          const auto* const factor = left.data + row * left.step + column;
          if constexpr (Cpu::per_word == 2) {
#ifdef __x86_64__
            std::uint32_t pair = 0;
            std::memcpy(&pair, factor, sizeof pair);
            add_pair_products(sums[row][vector], pair, bits);
#endif
          } else {
            sums[row][vector] += *factor * __builtin_bit_cast(Floats, bits);
          }
        }
      }
    }
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < Count * Cpu::vectors; ++i) {
      const Floats sum = sums[i / Cpu::vectors][i % Cpu::vectors];
      std::memcpy(result + i / Cpu::vectors * result_step + i % Cpu::vectors * Cpu::lanes, &sum, sizeof sum);
    }
  }
  if constexpr (Count > 1) multiply<Cpu, Stored, Count == 6 ? 4 : Count - 1>(left, panel, result, result_step, adds);
}

#ifdef __x86_64__
template <class Cpu>
  requires(Cpu::has_tiles)
LADON_KERNEL void multiply(Rows<Bfloat16> left, const Bfloat16* panel, float* result, std::int64_t result_step,
                           bool adds = false, Upcoming upcoming = {}) {
  const amx::Tiles::Input lefts{reinterpret_cast<const char*>(left.data), 2 * left.step};
  const amx::Tiles::Input rights{reinterpret_cast<const char*>(panel), 4 * Cpu::width};
  const amx::Tiles::Output sums{reinterpret_cast<char*>(result), 4 * result_step};
  const std::int64_t steps = left.columns / Cpu::depth;
  const std::int64_t calls = (left.rows + Cpu::rows - 1) / Cpu::rows * (Cpu::width / 32);
  const std::int64_t share = upcoming.bytes == 0 ? 0 : round_up(upcoming.bytes / (calls * steps), cache_line);
  const auto* ahead = static_cast<const char*>(upcoming.data);
  for (std::int64_t row = 0; row < left.rows; row += Cpu::rows) {
    for (std::int64_t byte = 0; byte < rights.step; byte += 2 * amx::tile_bytes, ahead += steps * share) {
      amx::Tiles::multiply(std::min(Cpu::rows, left.rows - row), left.columns, lefts.at(row, 0), rights.at(0, byte),
                           sums.at(row, byte), adds, ahead, share);
    }
  }
}
#endif

/// Room for `count` floats that starts at a cache line. It is good until this thread's next call.
inline float* scratch(std::int64_t count) {
  constexpr std::size_t line_floats = 16;
  struct alignas(line_floats * sizeof(float)) Line {
    std::array<float, line_floats> floats;
  };
  thread_local std::vector<Line> lines;
  lines.resize(std::max(lines.size(), static_cast<std::size_t>(count) / line_floats + 1));
  return reinterpret_cast<float*>(lines.data());
}

}  // namespace ladon::simd
