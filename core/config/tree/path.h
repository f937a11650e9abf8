#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/value.h>

namespace ladon {

/// The steps from one node down to another. Each is a key as text, or an index as text.
using Path = std::vector<std::string>;

/// "a.b[0].c" and "a.b.0.c" both give {a, b, 0, c}; "" gives no steps.
Path split_path(std::string_view key);

/// Whether the step "1" also finds the integer key 1. In Hydra it does not, so where Hydra gives an answer that
/// depends on this, ladon must not either.
enum class Keys : bool { text_only, also_integers };

const Map::Entry* find_entry(const Map& map, const std::string& step, Keys keys = Keys::also_integers);
/// Empty when the step is no index of the list.
std::optional<std::size_t> find_index(const List& list, std::string_view step);
/// The node at `path` below `root`, without following any `${...}`; null when there is none.
const Value* find_written(const Value& root, const Path& path);

/// Adds a step to a key that is shown to users: "a.b", then "a.b[0]".
std::string child_key(std::string parent, const Value& key, bool in_list);

}  // namespace ladon
