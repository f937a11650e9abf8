#pragma once

#include <cstddef>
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
  enum class Kind : std::uint8_t {
    any,
    object,   ///< Built from a `_target_`.
    factory,  ///< Built from a `_target_`, but later.
    boolean,
    integer,
    real,
    string,
    choice,
    list,
    map,
    record,  ///< A map with fixed keys.
    null,
    duration,
    array,  ///< A list of a fixed length.
    set,    ///< A list in which no element is repeated.
    tuple,  ///< A list with a type for each position.
    integer_map,
    variant
  };

  // Compiled plugins depend on these members and their order. So the kinds after `record` keep their details in the
  // same members, in a way that is private to ladon. A Codec gets such a type from the codec of a standard type, as in
  // `Codec<std::array<double, 3>>::type()`.

  Kind kind = Kind::any;
  bool nullable = false;
  std::string name{};                     ///< An object's interface, or a better word than the kind's.
  std::vector<std::string> choices{};     ///< The names that a choice accepts.
  std::shared_ptr<const Type> element{};  ///< The type of a collection's elements (null for any) or a duration's count.

  // These describe a record. They are functions, since a struct may hold a list of its own kind.
  Value (*defaults)() = nullptr;  ///< The record's keys with their defaults, each typed.
  std::function<std::vector<Parameter>()> members{};

  // What the C++ type of a number can hold.
  std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  std::uint64_t highest = std::numeric_limits<std::int64_t>::max();
  bool is_single_precision = false;

  static Type list_of(Type element);
  static Type map_of(Type element);
  Type or_null() const;

  /// Whether a merge may put anything here, to be judged only when it is read.
  bool is_open() const { return kind <= Kind::factory; }
  bool is_scalar() const;
  /// What is at the bottom of nested lists and maps, or else this type.
  const Type& innermost() const { return element ? element->innermost() : *this; }
  /// Such as "list of integer" or "string or null".
  std::string str() const;

  // The rest is for the codecs, and is as private to ladon as the namespace `detail`.

  /// A duration's unit, in seconds.
  struct Tick {
    std::int64_t numerator;
    std::int64_t denominator;
  };

  static Type array_of(Type element, std::size_t length);
  static Type set_of(Type element);
  static Type tuple_of(const std::vector<Type>& elements);
  /// `key` is a string or an integer.
  static Type keyed_map_of(const Type& key, Type element);
  static Type variant_of(const std::vector<Type>& alternatives);
  static Type duration_of(Type count, Tick tick);
  /// This object or record, held by a single owner such as a std::unique_ptr.
  Type unique() const;

  /// The length of an array or a tuple.
  std::size_t length() const;
  /// The elements of a tuple, or the alternatives of a variant. Other kinds have none.
  std::vector<Type> parts() const;
  /// The type of a map's keys.
  Type key_type() const;
  Tick tick() const;
  bool is_unique() const;
  /// Whether this is written as a list.
  bool is_sequence() const;
  /// Whether this is written as a list or a map, and is no record.
  bool is_collection() const;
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
  std::string refusal;  ///< Why no value but `choices` is supported.

  bool answers_to(std::string_view name) const;
  /// The members of the struct that this argument is or holds, with the defaults that this argument gives them.
  std::vector<Parameter> members() const;
};

}  // namespace ladon
