#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <ladon/value.h>

namespace ladon {

struct Parameter;

/// What a node may hold. As in OmegaConf's structured configs, a value that is merged into a typed node is converted
/// or refused, while `???` and `${...}` fit every type.
struct Type {
  /// A record is a map with fixed keys. An object is built from a `_target_`, and so is a factory's, but later.
  enum class Kind : std::uint8_t { any, object, factory, boolean, integer, real, string, choice, list, map, record };

  Kind kind = Kind::any;
  bool nullable = false;
  std::string name;                     ///< An object's interface, or a better word than the kind's.
  std::vector<std::string> choices;     ///< Of a choice.
  std::shared_ptr<const Type> element;  ///< Of a list or a map; null for any.

  // Of a record. They are functions, since a struct may hold a list of its own kind.
  Value (*defaults)() = nullptr;  ///< Its keys, each typed.
  std::function<std::vector<Parameter>()> members;

  // What the C++ type of a number can hold.
  std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  std::uint64_t highest = std::numeric_limits<std::int64_t>::max();
  bool is_single_precision = false;

  static Type list_of(Type element);
  static Type map_of(Type element);
  Type or_null() const;

  /// Whether a merge may put anything here, to be judged only when it is read.
  bool is_open() const { return kind <= Kind::factory; }
  bool is_scalar() const { return !is_open() && kind < Kind::list; }
  /// Of the lists and maps that this is, if any.
  const Type& innermost() const { return element ? element->innermost() : *this; }
  /// Such as "list of integer" or "string or null".
  std::string str() const;
};

/// What is known of one argument without the code that takes it. Field sets most of this.
struct Parameter {
  struct Bound {
    double value;
    bool is_inclusive;
  };

  std::vector<std::string> names;  ///< Its own, then its aliases.
  std::string help;
  std::optional<Type> type;  ///< Empty for an argument that nothing reads.
  Value fallback;            ///< The default.
  bool is_required = false;
  std::optional<Bound> lower;
  std::optional<Bound> upper;
  List choices;
  std::string refusal;  ///< Why there are no other choices.

  bool answers_to(std::string_view name) const;
  /// Those of the struct that it is or holds, with the defaults that it gives them.
  std::vector<Parameter> members() const;
};

}  // namespace ladon
