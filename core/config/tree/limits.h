#pragma once

#include <cstddef>
#include <string_view>

#include <ladon/value.h>

/// Bounds on what input can make ladon do. Each is far above real use; docs/formats.md lists them.
namespace ladon::limits {

inline constexpr std::size_t file_bytes = std::size_t{64} << 20;
/// Levels of lists and maps, and of brackets in an override or an expression. It keeps recursion within the stack.
inline constexpr int nesting = 256;
/// Configs that include each other through defaults lists or `base_config_path`.
inline constexpr int include_depth = 128;
/// Configs in one composition. Each inclusion counts, so files that include each other twice over cannot explode.
inline constexpr int included_configs = 100'000;
/// Interpolations that wait for each other.
inline constexpr int interpolation_depth = 512;
/// What aliases may add to a file, and interpolation to a config. A value counts as `value_bytes` plus its text.
inline constexpr std::size_t expansion_bytes = std::size_t{32} << 20;
inline constexpr std::size_t value_bytes = 32;
/// Python's own bound on converting an integer to or from text.
inline constexpr std::size_t integer_digits = 4300;

/// Counts one level of a recursion for as long as it lives.
class Level {
 public:
  /// Throws ConfigError past `limit`. `what` is a plural, such as "lists and maps".
  Level(int& depth, int limit, std::string_view what, const Origin& origin);
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level() { --depth_; }

 private:
  int& depth_;
};

[[noreturn]] void refuse_depth(int limit, std::string_view what, const Origin& origin);

/// Refuses a dotted name with more steps than `nesting`, before anything is spent on splitting it.
void check_steps(std::string_view dotted, const Origin& origin);

/// What is left of expansion_bytes. Charging takes time in proportion to the charge, so the budget bounds time too.
class Budget {
 public:
  /// `what` is a plural, such as "aliases".
  explicit Budget(std::string_view what) : what_(what) {}

  void charge(std::size_t bytes, const Origin& origin);
  /// Charges for a copy of `value` that is placed `depth` levels down.
  void charge(const Value& value, int depth, const Origin& origin);

 private:
  std::string_view what_;
  std::size_t left_ = expansion_bytes;
};

}  // namespace ladon::limits
