#include "core/config/tree/limits.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"

namespace ladon::limits {

void refuse_depth(int limit, std::string_view what, const Origin& origin) {
  fail(origin, fmt::format("{} are nested more than {} deep, which is ladon's limit", what, limit));
}

Level::Level(int& depth, int limit, std::string_view what, const Origin& origin) : depth_(depth) {
  if (depth >= limit) refuse_depth(limit, what, origin);
  ++depth_;
}

void check_steps(std::string_view dotted, const Origin& origin) {
  if (std::ranges::count_if(dotted, [](char c) { return c == '.' || c == '['; }) >= nesting)
    refuse_depth(nesting, "keys", origin);
}

void Budget::charge(std::size_t bytes, const Origin& origin) {
  if (bytes > left_) {
    fail(origin, fmt::format("{} expand to more than {} MiB, which is ladon's limit", what_, expansion_bytes >> 20));
  }
  left_ -= bytes;
}

void Budget::charge(const Value& value, int depth, const Origin& origin) {
  charge(value_bytes, origin);
  if (value.is_string()) charge(value.string().size(), origin);
  if (value.kind() == Value::Kind::bytes) charge(value.bytes().data.size(), origin);
  if (value.kind() == Value::Kind::big_integer) charge(value.big_integer().digits.size(), origin);
  if (!value.is_container()) return;

  const Level level(depth, nesting, "lists and maps", origin);
  if (value.is_list()) {
    for (const Value& element : value.list()) charge(element, depth, origin);
    return;
  }
  for (const auto& [key, child] : value.map()) {
    if (key.is_string()) charge(key.string().size(), origin);
    charge(child, depth, origin);
  }
}

}  // namespace ladon::limits
