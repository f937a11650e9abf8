#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <ladon/value.h>

namespace ladon {

/// What a node may hold. As in OmegaConf's structured configs, a value that is merged into a typed node is converted
/// or refused, while `???` and `${...}` fit every type.
struct Type {
  enum class Kind : std::uint8_t { any, boolean, integer, real, string, choice, list, map, record };

  Kind kind = Kind::any;
  bool nullable = false;
  std::string name;                     ///< Shown in place of the kind, where there is a better word.
  std::vector<std::string> choices;     ///< Of a choice.
  std::shared_ptr<const Type> element;  ///< Of a list or a map; null for any.
  Value (*defaults)() = nullptr;        ///< Of a record, which is a map with fixed keys: those keys, each typed.

  static Type list_of(Type element);
  static Type map_of(Type element);
  Type or_null() const;

  /// Such as "list of integer" or "string or null".
  std::string str() const;
};

}  // namespace ladon
