#pragma once

// How a config node becomes a C++ value, for Config::get and for a target's options:
//
//   bool, integers (range checked), float, double, std::string, std::filesystem::path
//   enums, by the names that `describe(ladon::Choices<E>&)` gives them
//   std::optional<T> (null is empty), std::vector<T>, std::map<std::string, T>
//   structs with a `describe(ladon::Fields&, T&)` (fields.h)
//   std::shared_ptr<T>, built from a nested `_target_` (null is a null pointer); ladon::Factory<T>, to build it later
//   ladon::Config, the node itself with nothing resolved or built; ladon::Value, the node resolved but not built
//
// Where objects can be built, a `_target_` that is a function may compute any of the plain values.

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <ladon/config.h>
#include <ladon/object.h>
#include <ladon/type.h>

namespace ladon {

/// The names of an enum's values:
///
///     void describe(ladon::Choices<Mode>& choice) {
///       choice("fast", Mode::fast);
///       choice("exact", Mode::exact);
///     }
template <class Enum>
struct Choices {
  void operator()(std::string name, Enum value) {
    names.push_back(std::move(name));
    values.push_back(value);
  }

  std::vector<std::string> names;
  std::vector<Enum> values;
};

namespace detail {
/// The node itself, or what the function that it names by `_target_` returns.
Config computed(const Config& node, Builder* builder);
/// The node's value as one of a scalar type.
Value read_scalar(const Config& node, const Type& type, Builder* builder = nullptr);
std::string read_string(const Config& node, Builder* builder = nullptr);
std::size_t read_choice(const Config& node, const std::vector<std::string>& names, Builder* builder = nullptr);
Builder& require_builder(const Config& node, Builder* builder);
Value write_object(const std::shared_ptr<const void>& object, const std::type_info& type, const Builder* builder);
/// The double with the float's shortest spelling: 0.1, not 0.10000000149.
double widen(float number);
Value write_node(const Config& node, const Builder* builder);

/// Whether a type is only data, which a function may compute.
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

/// As reading, but a struct keeps the members that the node leaves out.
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
}  // namespace detail

// Each Codec has: type(), for listings, schemas and checks; read(node, builder), where the builder may be null; and
// write(value), which shows a default or what an object was given. Where a value can hold objects, write also takes
// the builder that made them. Specialise Codec to read a type of your own; read must refuse all that type() does.

template <>
struct Codec<bool> {
  static Type type() { return {.kind = Type::Kind::boolean}; }
  static bool read(const Config& node, Builder* builder) {
    return detail::read_scalar(node, type(), builder).boolean();
  }
  static Value write(bool flag) { return flag; }
};

template <std::integral T>
struct Codec<T> {
  static Type type() {
    using Limits = std::numeric_limits<T>;
    return {.kind = Type::Kind::integer, .lowest = Limits::min(), .highest = Limits::max()};
  }
  static T read(const Config& node, Builder* builder) {
    const Value number = detail::read_scalar(node, type(), builder);
    return number.is_integer() ? static_cast<T>(number.integer())
                               : static_cast<T>(std::stoull(number.big_integer().digits));
  }
  static Value write(T number) { return number; }
};

template <std::floating_point T>
struct Codec<T> {
  static Type type() { return {.kind = Type::Kind::real, .is_single_precision = std::same_as<T, float>}; }
  static T read(const Config& node, Builder* builder) {
    return static_cast<T>(detail::read_scalar(node, type(), builder).number());
  }
  static Value write(T number) {
    return std::same_as<T, float> ? detail::widen(static_cast<float>(number)) : static_cast<double>(number);
  }
};

template <>
struct Codec<std::string> {
  static Type type() { return {.kind = Type::Kind::string}; }
  static std::string read(const Config& node, Builder* builder) { return detail::read_string(node, builder); }
  static Value write(const std::string& text) { return text; }
};

template <>
struct Codec<std::filesystem::path> {
  static Type type() { return {.kind = Type::Kind::string, .name = "path"}; }
  static std::filesystem::path read(const Config& node, Builder* builder) { return detail::read_string(node, builder); }
  static Value write(const std::filesystem::path& path) { return path.string(); }
};

template <class T>
  requires std::is_enum_v<T>
struct Codec<T> {
  static Choices<T> choices() {
    Choices<T> all;
    describe(all);
    return all;
  }
  static Type type() { return {.kind = Type::Kind::choice, .choices = choices().names}; }
  static T read(const Config& node, Builder* builder) {
    const Choices<T> all = choices();
    return all.values[detail::read_choice(node, all.names, builder)];
  }
  static Value write(T value) {
    const Choices<T> all = choices();
    for (std::size_t i = 0; i < all.values.size(); ++i) {
      if (all.values[i] == value) return all.names[i];
    }
    return nullptr;
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static Type type() { return Codec<T>::type().or_null(); }
  static std::optional<T> read(const Config& node, Builder* builder) {
    const Config source = detail::is_plain<T> && !std::same_as<T, Value> ? detail::computed(node, builder) : node;
    if (source.value().is_null()) return std::nullopt;
    return Codec<T>::read(source, builder);
  }
  static void update(std::optional<T>& value, const Config& node, Builder* builder) {
    if (!detail::is_plain<T> && value && !node.value().is_null()) return detail::update(*value, node, builder);
    value = read(node, builder);
  }
  static Value write(const std::optional<T>& value, const Builder* builder = nullptr) {
    return value ? detail::write<T>(*value, builder) : Value();
  }
};

template <class T>
struct Codec<std::vector<T>> {
  static Type type() { return Type::list_of(Codec<T>::type()); }
  static std::vector<T> read(const Config& node, Builder* builder) {
    std::vector<T> values;
    for (const Config& element : detail::computed(node, builder).elements())
      values.push_back(Codec<T>::read(element, builder));
    return values;
  }
  static Value write(const std::vector<T>& values, const Builder* builder = nullptr) {
    List list;
    for (const auto& value : values) list.push_back(detail::write<T>(value, builder));
    return list;
  }
};

template <class T, class Order>
struct Codec<std::map<std::string, T, Order>> {
  static Type type() { return Type::map_of(Codec<T>::type()); }
  static std::map<std::string, T, Order> read(const Config& node, Builder* builder) {
    std::map<std::string, T, Order> values;
    for (const auto& [name, child] : detail::computed(node, builder).items())
      values.emplace(name, Codec<T>::read(child, builder));
    return values;
  }
  static Value write(const std::map<std::string, T, Order>& values, const Builder* builder = nullptr) {
    Map map;
    for (const auto& [name, value] : values) map.set(name, detail::write<T>(value, builder));
    return map;
  }
};

template <class T>
struct Codec<std::shared_ptr<T>> {
  static Type type() { return {.kind = Type::Kind::object, .name = type_name(typeid(T))}; }
  static std::shared_ptr<T> read(const Config& node, Builder* builder) {
    return detail::require_builder(node, builder).instantiate<T>(node);
  }
  static Value write(const std::shared_ptr<T>& object, const Builder* builder = nullptr) {
    return detail::write_object(object, typeid(T), builder);
  }
};

template <class T>
struct Codec<Factory<T>> {
  static Type type() { return {.kind = Type::Kind::factory, .name = type_name(typeid(T))}; }
  static Factory<T> read(const Config& node, Builder* builder) {
    if (node.value().is_null()) return {};
    return Factory<T>([build = detail::require_builder(node, builder).defer(node, typeid(T))](
                          const Arguments& arguments) { return build(arguments).template as<T>(); },
                      node.follow().key());
  }
  static Value write(const Factory<T>& factory) {
    return factory.key().empty() ? Value() : Value("${" + factory.key() + "}");
  }
};

template <>
struct Codec<Config> {
  static Type type() { return {}; }
  static Config read(const Config& node, Builder*) { return node; }
  static Value write(const Config& node, const Builder* builder = nullptr) { return detail::write_node(node, builder); }
};

template <>
struct Codec<Value> {
  static Type type() { return {.name = "value"}; }
  static Value read(const Config& node, Builder*) { return node.resolved(); }
  static Value write(const Value& value) { return value; }
};

}  // namespace ladon
