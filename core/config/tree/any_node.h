#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <ladon/value.h>

namespace ladon {

/// Whether `test` holds for `root` or for any value below it, as they are written. It stops at the first that does.
template <class Test>
bool any_node(const Value& root, const Test& test) {
  if (test(root)) return true;
  const auto has_one = [&](const Value& child) -> bool { return any_node(child, test); };
  if (root.is_list()) return std::ranges::any_of(root.list(), has_one);
  return root.is_map() && std::ranges::any_of(root.map(), has_one, &Map::Entry::value);
}

/// Whether there is a `${...}` in or below `root`.
inline bool has_interpolation(const Value& root) {
  return any_node(root, [](const Value& value) { return value.is_interpolation(); });
}

/// Whether there is a `${...}` in or below `root` whose text has `words` in it.
inline bool has_interpolation_with(const Value& root, std::string_view words) {
  return any_node(root, [words](const Value& value) {
    return value.is_interpolation() && value.string().find(words) != std::string::npos;
  });
}

}  // namespace ladon
