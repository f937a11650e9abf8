#pragma once

// What the codecs share: the library's half of reading and writing, and the check that a type has a codec.

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <ladon/config.h>
#include <ladon/detail/copyable.h>
#include <ladon/object.h>
#include <ladon/type.h>

namespace ladon::detail {

/// The node itself, or what the function that it names by `_target_` returns.
Config computed(const Config& node, Builder* builder);
/// The node's value, converted to the scalar `type`.
Value read_scalar(const Config& node, const Type& type, Builder* builder = nullptr);
std::string read_string(const Config& node, Builder* builder = nullptr);
std::size_t read_choice(const Config& node, const std::vector<std::string>& names, Builder* builder = nullptr);
/// The number of ticks in the duration that the node spells.
Value read_ticks(const Config& node, const Type& type, Builder* builder);
/// The elements of an array, a tuple or a set, once their number and their uniqueness are checked.
std::vector<Config> read_elements(const Config& node, const Type& type, Builder* builder);
/// The error for an element that its set has already.
ConfigError repeated_element(const Config& element);

struct Entry {
  Value key;
  Config node;
};
/// The entries of a map, with each key converted to `key_type`, which is a string or an integer.
std::vector<Entry> read_entries(const Config& node, const Type& key_type, Builder* builder);

struct Alternative {
  std::size_t index;
  Config node;  ///< What to read: the variant's own node, or the value that its function computed.
};
Alternative choose_alternative(const Config& node, const Type& variant, Builder* builder);

Builder& require_builder(const Config& node, Builder* builder);

Value write_object(const std::shared_ptr<const void>& object, const std::type_info& type, const Builder* builder);
Value write_duration(const Value& ticks, const Type& type);
/// A list in ascending order, or a map in the ascending order of its keys.
Value sorted(const Value& collection);
/// The double with the float's shortest spelling: 0.1, not 0.10000000149.
double widen(float number);
Value write_node(const Config& node, const Builder* builder);

/// A number that has been checked to fit T.
template <class T>
T to_number(const Value& number) {
  if constexpr (std::floating_point<T>) {
    return static_cast<T>(number.number());
  } else {
    return number.is_integer() ? static_cast<T>(number.integer())
                               : static_cast<T>(std::stoull(number.big_integer().digits));
  }
}

template <class T>
std::unique_ptr<T> build_unique(const Config& node, Builder* builder) {
  return std::unique_ptr<T>(static_cast<T*>(require_builder(node, builder).build_unique(node, typeid(T))));
}

/// Whether a registered function that returns a T gives a plain value, and not an object of the class T.
template <class T>
inline constexpr bool is_plain = std::is_convertible_v<T, Value> || std::is_enum_v<T>;
template <>
inline constexpr bool is_plain<std::filesystem::path> = true;
template <class T>
inline constexpr bool is_plain<std::optional<T>> = is_plain<T>;
template <class T>
inline constexpr bool is_plain<std::vector<T>> = is_plain<T>;
template <class T, class Order>
inline constexpr bool is_plain<std::map<std::string, T, Order>> = is_plain<T>;

// The codec of a container lists the types in it as `Parts`. The list is void for any other codec.

template <class T>
struct PartsOf {
  using type = void;
};
template <class T>
  requires requires { typename Codec<T>::Parts; }
struct PartsOf<T> {
  using type = typename Codec<T>::Parts;
};

/// Whether T holds no struct and no object, so that a function may compute it.
template <class T, class Parts = typename PartsOf<T>::type>
inline constexpr bool is_data = is_plain<T>;
template <class T, class... Part>
inline constexpr bool is_data<T, Types<Part...>> = (is_data<Part> && ...);

/// Reads into `value`. Unlike in reading a new value, a struct keeps the members that the node leaves out.
template <class T>
void update(T& value, const Config& node, Builder* builder) {
  if constexpr (requires { Codec<T>::update(value, node, builder); }) {
    Codec<T>::update(value, node, builder);
  } else {
    value = Codec<T>::read(node, builder);
  }
}

template <class T>
Value write(const T& value, const Builder* builder) {
  if constexpr (requires { Codec<T>::write(value, builder); }) {
    return Codec<T>::write(value, builder);
  } else {
    return Codec<T>::write(value);
  }
}

// Each public template asks first whether its type is supported, and calls refuse() instead of the codec if it is not.
// That is why such a type gives one error, and no others after it.

template <class T>
concept Readable = requires(const Config& node) { Codec<T>::read(node, nullptr); };
template <class T>
concept Writable = requires { Codec<T>::type(); } && (requires(const T& value) { Codec<T>::write(value); } ||
                   requires(const T& value) { Codec<T>::write(value, nullptr); });

enum class Need : bool { reading, field };

/// The first of the types, or of the types within them, that cannot serve. It is Types<> if all can.
template <Need need, class... T>
struct FirstUnsupported {
  using type = Types<>;
};

/// The codec of a described struct makes one with its defaults, and assigns to it.
template <class T>
concept LacksDefaults = requires { Codec<T>::members; } && !(requires { T{}; } && std::is_move_assignable_v<T>);

template <class T, Need need>
concept Serves = Readable<T> && !LacksDefaults<T> && (need == Need::reading || Writable<T>);

template <Need need, class Parts, class... Rest>
struct FirstUnsupportedPart : FirstUnsupported<need, Rest...> {};
template <Need need, class... Part, class... Rest>
struct FirstUnsupportedPart<need, Types<Part...>, Rest...> : FirstUnsupported<need, Part..., Rest...> {};

template <Need need, class T, class... Rest>
struct FirstUnsupported<need, T, Rest...>
    : std::conditional_t<Serves<T, need>, FirstUnsupportedPart<need, typename PartsOf<T>::type, Rest...>,
                         std::type_identity<T>> {};

template <Need need, class... T>
using Unsupported = typename FirstUnsupported<need, T...>::type;
template <Need need, class... T>
inline constexpr bool is_supported = std::same_as<Unsupported<need, T...>, Types<>>;  // NOLINT(*-c-style-cast)

template <class T>
inline constexpr bool never = false;

template <class T>
[[noreturn]] void refuse() {
  if constexpr (LacksDefaults<T>) {
    static_assert(never<T>,  //
                  "ladon: a described struct needs a default constructor and assignment. Give each member a default, "
                  "and make none of them const or a reference");
  } else if constexpr (Readable<T>) {
    static_assert(never<T>,  //
                  "ladon: to be a field, this type's ladon::Codec needs type() and write(value) beside read()");
  } else if constexpr (std::is_enum_v<T>) {
    static_assert(never<T>,  //
                  "ladon: this enum has no names. Declare `void describe(ladon::Choices<Enum>&)` in its namespace");
  } else if constexpr (std::is_pointer_v<T> || std::is_array_v<T> || std::is_reference_v<T> ||
                       std::same_as<T, std::string_view>) {
    static_assert(never<T>,  //
                  "ladon: a raw pointer, a reference, a view or a C array cannot be read from a config. Use "
                  "std::string, std::array, std::unique_ptr or std::shared_ptr");
  } else if constexpr (requires { typename T::mapped_type; }) {
    static_assert(never<T>,  //
                  "ladon: this map cannot be read from a config. Use a std::map or a std::unordered_map whose keys are "
                  "std::string or integers");
  } else {
    static_assert(never<T>,  //
                  "ladon: this type cannot be read from a config. Describe a struct with LADON_DESCRIBE(Struct, "
                  "members...), hold a target's object in a std::unique_ptr or a std::shared_ptr, or specialise "
                  "ladon::Codec. <ladon/codec.h> lists the supported types");
  }
  std::terminate();
}

template <class T>
struct Reader {
  static T read(const Config& node, Builder* builder) {
    if constexpr (is_supported<Need::reading, T>) {
      return Codec<T>::read(node, builder);
    } else {
      refuse<Unsupported<Need::reading, T>>();
    }
  }
};

}  // namespace ladon::detail
