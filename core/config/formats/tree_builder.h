#pragma once

#include <optional>
#include <vector>

#include <ladon/value.h>

namespace ladon {

/// Builds a Value from the events of a parser. Within a map, keys and values alternate.
class TreeBuilder {
 public:
  /// Whether a map's key `<<`, unquoted, merges other maps into it, as in YAML.
  enum class Key : bool { ordinary, merge };

  /// `container` is an empty list or map that has its origin.
  void open(Value container);
  /// Returns the finished container, which the caller then adds.
  Value close();
  void add(Value value, Key key = Key::ordinary);

  int depth() const { return static_cast<int>(open_.size()); }
  bool expects_key() const { return !open_.empty() && open_.back().container.is_map() && !open_.back().key; }
  Value take_root() { return std::move(root_); }

 private:
  struct Frame {
    Value container;
    std::optional<Value> key;
    Key key_role = Key::ordinary;
    Map merged;
  };

  Value root_;
  std::vector<Frame> open_;
};

}  // namespace ladon
