#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "core/compose/override.h"
#include "core/compose/repository.h"

namespace ladon {

/// The values of one override. A position gives one line as Hydra spells it, or several for zip.
struct Axis {
  static constexpr std::uint64_t most_values = 100'000'000;
  /// The values of a float range, of a shuffled sweep and of one that grows have to be listed.
  static constexpr std::size_t most_listed = 1'000'000;

  std::uint64_t size;
  std::function<std::vector<std::string>(std::uint64_t position)> at;
};

/// Throws ConfigError for an interval. `random` orders a shuffled sweep.
Axis make_axis(const Override& override, Repository& repository, std::mt19937_64& random);

/// The lines of each position of `wanted` whose values `axis` lacks. Both must set the same keys, in the same order. As
/// in Python, 1 and 1.0 are one value.
std::vector<std::vector<std::string>> missing_values(const Axis& axis, const Axis& wanted, const Origin& blamed);

/// Throws the ConfigError for an override that makes more than `limit` of `what`.
[[noreturn]] void refuse_size(const Origin& origin, std::uint64_t limit, std::string_view what);

}  // namespace ladon
