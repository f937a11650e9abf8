#include "core/config/formats/tree_builder.h"

#include <boost/range/adaptor/reversed.hpp>
#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/tree/limits.h"

namespace ladon {
namespace {

void check_key(const Map& map, const Value& key) {
  if (key.is_null() || key.is_container()) {
    fail(key.origin(), "expected a key, found " + found(key), {"a key is a string, a number or a bool"});
  }
  // Hydra lets a later number or bool replace an earlier one, and refuses only a repeated string.
  if (const Map::Entry* first = key.is_string() ? map.entry(key) : nullptr) {
    fail(key.origin(), fmt::format("the key '{}' is given twice", key.string()),
         {fmt::format("it is first given in line {}", first->key.origin().line)});
  }
}

/// In a list of maps, the earlier ones win.
void merge_into(Map& merged, const Value& source) {
  const List single = {source};
  for (const Value& map : boost::adaptors::reverse(source.is_list() ? source.list() : single)) {
    if (!map.is_map()) fail(source.origin(), "expected a map or a list of maps after '<<', found " + found(map));
    for (const auto& [key, value] : map.map()) merged.set(key, value);
  }
}

}  // namespace

void TreeBuilder::open(Value container) {
  if (depth() >= limits::nesting) limits::refuse_depth(limits::nesting, "lists and maps", container.origin());
  open_.push_back({std::move(container)});
}

Value TreeBuilder::close() {
  Frame frame = std::move(open_.back());
  open_.pop_back();
  if (!frame.merged.empty()) {
    for (const auto& [key, value] : frame.container.map()) frame.merged.set(key, value);
    frame.container.edit_map() = std::move(frame.merged);
  }
  return std::move(frame.container);
}

void TreeBuilder::add(Value value, Key key) {
  if (open_.empty()) {
    root_ = std::move(value);
    return;
  }
  Frame& frame = open_.back();
  if (frame.container.is_list()) {
    frame.container.edit_list().push_back(std::move(value));
  } else if (!frame.key) {
    if (key == Key::ordinary) check_key(frame.container.map(), value);
    frame.key = std::move(value);
    frame.key_role = key;
  } else {
    // An empty value has no place of its own, and a block starts on the line after the one that names it.
    if (value.is_null() || value.is_container()) value.set_origin(frame.key->origin());
    if (frame.key_role == Key::merge) {
      merge_into(frame.merged, value);
    } else {
      frame.container.edit_map().set(std::move(*frame.key), std::move(value));
    }
    frame.key.reset();
  }
}

}  // namespace ladon
