#pragma once

// What the CPU kernels share. Each is written once, and compiled for three sets of instructions.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include <ATen/Version.h>

namespace ladon::simd {

/// A set of instructions. Six rows of `vectors` sums, and one of weights, fill its registers.
template <std::int64_t Lanes, std::int64_t Vectors>
struct Cpu {
  using Floats [[gnu::vector_size(Lanes * 4)]] = float;
  using Words [[gnu::vector_size(Lanes * 4)]] = std::uint32_t;
  static constexpr std::int64_t lanes = Lanes;
  static constexpr std::int64_t vectors = Vectors;
  static constexpr std::int64_t width = Lanes * Vectors;
};

// Flattening inlines all that the body calls, which so gets the target too.
#ifdef __x86_64__
[[gnu::target("avx512f"), gnu::flatten]] void with_avx512(const auto& body) { body(Cpu<16, 4>()); }
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(const auto& body) { body(Cpu<8, 2>()); }
#endif

/// Calls `body` with the Cpu that libtorch has chosen, which the variable ATEN_CPU_CAPABILITY can lower.
void dispatch(const auto& body) {
#ifdef __x86_64__
  static const std::string name = at::get_cpu_capability();
  if (name == "AVX512") return with_avx512(body);
  if (name == "AVX2") return with_avx2(body);
#endif
  body(Cpu<4, 2>());
}

/// A matrix of any layout.
struct Strided {
  const float* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_step;
  std::int64_t column_step = 1;
};

enum class Stored : bool { float32, bfloat16 };

/// `left` times a panel: a dense matrix of `left.columns` rows that is Cpu::width wide. In bfloat16, each two vectors'
/// worth of a row are interleaved. A row of the result depends on no other row.
template <class Cpu, Stored As = Stored::float32, std::int64_t Rows = 6>
void multiply(Strided left, const void* panel, float* result, std::int64_t result_step) {
  using Floats = Cpu::Floats;
  constexpr std::int64_t per_load = As == Stored::bfloat16 ? 2 : 1;
  constexpr std::int64_t row_bytes = Cpu::vectors * sizeof(Floats) / per_load;
  constexpr std::int64_t cache_line = 64;
  constexpr std::int64_t fetch_ahead = 2048;

  // The inner loops are unrolled so that the sums become registers.
  for (; left.rows >= Rows; left.rows -= Rows, left.data += Rows * left.row_step, result += Rows * result_step) {
    Floats sums[Rows][Cpu::vectors] = {};  // NOLINT(modernize-avoid-c-arrays): a template would drop the attribute.
    const char* stored = static_cast<const char*>(panel);
    for (std::int64_t column = 0; column < left.columns; ++column, stored += row_bytes) {
#pragma GCC unroll 4
      for (std::int64_t byte = 0; byte < row_bytes; byte += cache_line) __builtin_prefetch(stored + byte + fetch_ahead);
#pragma GCC unroll 4
      for (std::int64_t vector = 0; vector < Cpu::vectors; ++vector) {
        typename Cpu::Words bits;
        std::memcpy(&bits, stored + vector / per_load * sizeof bits, sizeof bits);
        // A bfloat16 is the upper half of a float32.
        if constexpr (As == Stored::bfloat16) bits = vector % 2 == 0 ? bits << 16 : bits & 0xFFFF0000;
        const auto weights = __builtin_bit_cast(Floats, bits);
#pragma GCC unroll 6
        for (std::int64_t row = 0; row < Rows; ++row) {
          sums[row][vector] += left.data[row * left.row_step + column * left.column_step] * weights;
        }
      }
    }
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < Rows * Cpu::vectors; ++i) {
      const Floats sum = sums[i / Cpu::vectors][i % Cpu::vectors];
      std::memcpy(result + i / Cpu::vectors * result_step + i % Cpu::vectors * Cpu::lanes, &sum, sizeof sum);
    }
  }
  if constexpr (Rows > 1) multiply<Cpu, As, Rows == 6 ? 4 : Rows / 2>(left, panel, result, result_step);
}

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
