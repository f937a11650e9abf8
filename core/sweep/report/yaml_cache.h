#pragma once

#include <deque>
#include <filesystem>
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
  Value parse_block(std::string_view block, int depth);
  const Value& parse_entry(std::string_view entry, int depth);

  std::deque<std::string> files_;  // The keys below point into these.
  std::unordered_map<std::string_view, Value> entries_;
};

}  // namespace ladon
