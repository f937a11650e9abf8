#pragma once

// Matrix products on Intel's AMX, whose eight registers are tiles of up to 16 rows of 64 bytes. The instructions are
// assembly, since the intrinsics of older compilers do not say which memory they read.

#include <algorithm>
#include <array>
#include <cstdint>

namespace ladon::amx {

constexpr std::int64_t tile_rows = 16;
constexpr std::int64_t tile_bytes = 64;

/// This thread's tiles, for as long as it lives. No other code may use them meanwhile.
class Tiles {
 public:
  Tiles() = default;
  Tiles(const Tiles&) = delete;
  Tiles& operator=(const Tiles&) = delete;
  ~Tiles() {
    asm volatile("tilerelease");
    shaped_rows_ = 0;
  }

  /// A matrix, with the bytes from one row to the next.
  template <class Byte>
  struct Matrix {
    Byte* data;
    std::int64_t step;

    Matrix at(std::int64_t row, std::int64_t byte) const { return {data + row * step + byte, step}; }
  };
  using Input = Matrix<const char>;
  using Output = Matrix<char>;

  /// Multiplies up to 32 rows of `depth` bfloat16, a multiple of 32, by 32 columns of a matrix in which each two rows
  /// are interleaved. The sums are float32. Meanwhile it fetches `ahead_bytes` into the cache for each 32 of the depth.
  static void multiply(std::int64_t rows, std::int64_t depth, Input left, Input right, Output sums, bool adds,
                       const char* ahead, std::int64_t ahead_bytes) {
    shape(rows);
    const bool is_tall = rows > tile_rows;
    start<0>(sums, adds);
    if (is_tall) start<2>(sums.at(tile_rows, 0), adds);
    for (std::int64_t step = 0; step < depth / 32; ++step) {
      load<4>(left.at(0, step * tile_bytes));
      load<6>(right.at(step * tile_rows, 0));
      add_product<0, 4, 6>();
      load<7>(right.at(step * tile_rows, tile_bytes));
      add_product<1, 4, 7>();
      if (is_tall) {
        load<5>(left.at(tile_rows, step * tile_bytes));
        add_product<2, 5, 6>();
        add_product<3, 5, 7>();
      }
      for (const char* const end = ahead + ahead_bytes; ahead < end; ahead += tile_bytes) {
        __builtin_prefetch(ahead, /*for reading*/ 0, /*into L2*/ 2);
      }
    }
    finish<0>(sums);
    if (is_tall) finish<2>(sums.at(tile_rows, 0));
  }

 private:
  // Tiles 0 to 3 are sums, 4 and 5 are the upper and lower rows of the left factor, and 6 and 7 are the right factor.
  static void shape(std::int64_t rows) {
    if (rows == shaped_rows_) return;
    shaped_rows_ = rows;
    const auto upper = static_cast<std::uint8_t>(std::min(rows, tile_rows));
    const auto lower = static_cast<std::uint8_t>(std::max<std::int64_t>(rows - tile_rows, 1));
    const struct alignas(tile_bytes) {
      std::array<std::uint8_t, 16> palette;
      std::array<std::uint16_t, 16> bytes;
      std::array<std::uint8_t, 16> rows;
    } shapes{{1}, {64, 64, 64, 64, 64, 64, 64, 64}, {upper, upper, lower, lower, upper, lower, tile_rows, tile_rows}};
    asm volatile("ldtilecfg %0" : : "m"(shapes));
  }

  template <int Tile, class Byte>
  static void load(Matrix<Byte> from) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2" : : "r"(from.data), "r"(from.step), "i"(Tile) : "memory");
  }

  template <int Tile>
  static void store(Output to) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)" : : "r"(to.data), "r"(to.step), "i"(Tile) : "memory");
  }

  template <int Sums, int Left, int Right>
  static void add_product() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(Left), "i"(Right));
  }

  // These two handle a tile of sums and its right neighbour.
  template <int Tile>
  static void start(Output sums, bool adds) {
    if (adds) {
      load<Tile>(sums);
      load<Tile + 1>(sums.at(0, tile_bytes));
    } else {
      asm volatile("tilezero %%tmm%c0; tilezero %%tmm%c1" : : "i"(Tile), "i"(Tile + 1));
    }
  }

  template <int Tile>
  static void finish(Output sums) {
    store<Tile>(sums);
    store<Tile + 1>(sums.at(0, tile_bytes));
  }

  static inline thread_local std::int64_t shaped_rows_ = 0;
};

}  // namespace ladon::amx
