#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <ladon/value.h>

namespace ladon {

/// Loads many YAML files that to_yaml has written, and parses each entry that they have in common only once.
///
/// The records of a sweep's jobs differ in a few of their hundreds of lines, and parsing them whole would take most of
/// a report's time. In to_yaml's block style the indentation alone shows where an entry ends, so a file can be cut into
/// entries without parsing it. Equal entries become shared subtrees. The values' origins have no meaning.
class YamlCache {
 public:
  /// Gives what ladon::load gives, and throws as it does.
  Value load(const std::filesystem::path& file);

 private:
  /// An entry of a map, or an item of a list, which has no key.
  struct Entry {
    std::optional<Value> key;
    Value value;
  };

  static std::optional<Entry> read_simple_entry(std::string_view line);
  Value parse_block(std::string_view block, int depth);
  Entry parse_entry(std::string_view text, int depth);

  std::deque<std::string> files_;  // The keys below point into these.
  std::unordered_map<std::string_view, Entry> entries_;
};

}  // namespace ladon
