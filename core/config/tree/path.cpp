#include "core/config/tree/path.h"

#include "core/config/python/spelling.h"

namespace ladon {

Path split_path(std::string_view key) {
  Path path;
  for (std::size_t at = 0; at < key.size();) {
    const std::size_t close = key[at] == '[' ? key.find(']', at) : std::string_view::npos;
    if (close != std::string_view::npos) {
      path.emplace_back(key.substr(at + 1, close - at - 1));
      at = close + 1;
      continue;
    }
    if (key[at] == '.' && !path.empty()) ++at;
    std::size_t end = key.substr(at).starts_with('[') ? at + 1 : at;
    while (end < key.size() && key[end] != '.' && key[end] != '[') ++end;
    path.emplace_back(key.substr(at, end - at));
    at = end;
  }
  return path;
}

const Map::Entry* find_entry(const Map& map, const std::string& step, Keys keys) {
  const Map::Entry* entry = map.entry(step);
  if (entry != nullptr || keys == Keys::text_only) return entry;
  const std::optional<Value> number = python::parse_int(step);
  entry = number ? map.entry(*number) : nullptr;
  return entry != nullptr && entry->key == *number ? entry : nullptr;
}

std::optional<std::size_t> find_index(const List& list, std::string_view step) {
  const std::optional<Value> number = python::parse_int(step);
  if (!number || !number->is_integer() || number->integer() < 0) return std::nullopt;
  const auto index = static_cast<std::size_t>(number->integer());
  return index < list.size() ? std::optional(index) : std::nullopt;
}

const Value* find_written(const Value& root, const Path& path) {
  const Value* node = &root;
  for (const std::string& step : path) {
    if (const Map::Entry* entry = node->is_map() ? find_entry(node->map(), step) : nullptr) {
      node = &entry->value;
    } else if (const auto index = node->is_list() ? find_index(node->list(), step) : std::nullopt) {
      node = &node->list()[*index];
    } else {
      return nullptr;
    }
  }
  return node;
}

std::string child_key(std::string parent, const Value& key, bool in_list) {
  if (in_list || !parent.empty()) parent += in_list ? '[' : '.';
  parent += python::str(key);
  if (in_list) parent += ']';
  return parent;
}

}  // namespace ladon
