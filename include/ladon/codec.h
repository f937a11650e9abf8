#pragma once

// How a config node becomes a C++ value, for Config::get and for a target's options:
//
//   bool, integers (range checked), float, double, std::string, std::filesystem::path
//   enums, by the names that `describe(ladon::Choices<E>&)` gives them
//   std::optional<T> (null is empty), std::vector<T>, std::map<std::string, T>
//   structs with a `describe(ladon::Fields&, T&)` (fields.h)
//   std::shared_ptr<T>, built from a nested `_target_` (null is a null pointer)
//   ladon::Config, the node itself with nothing resolved or built; ladon::Value, the node resolved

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
bool read_bool(const Config& node);
std::int64_t read_signed(const Config& node, std::int64_t lowest, std::int64_t highest);
std::uint64_t read_unsigned(const Config& node, std::uint64_t highest);
double read_real(const Config& node, double highest);
std::string read_string(const Config& node);
std::size_t read_choice(const Config& node, const std::vector<std::string>& names);
Builder& require_builder(const Config& node, Builder* builder);
}  // namespace detail

// Each Codec has: type(), for listings and schemas; read(node, builder), where the builder may be null; and
// write(value), which shows a default.

template <>
struct Codec<bool> {
  static Type type() { return {.kind = Type::Kind::boolean}; }
  static bool read(const Config& node, Builder*) { return detail::read_bool(node); }
  static Value write(bool flag) { return flag; }
};

template <std::integral T>
struct Codec<T> {
  static Type type() { return {.kind = Type::Kind::integer}; }
  static T read(const Config& node, Builder*) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::is_signed) {
      return static_cast<T>(detail::read_signed(node, Limits::min(), Limits::max()));
    } else {
      return static_cast<T>(detail::read_unsigned(node, Limits::max()));
    }
  }
  static Value write(T number) { return number; }
};

template <std::floating_point T>
struct Codec<T> {
  static Type type() { return {.kind = Type::Kind::real}; }
  static T read(const Config& node, Builder*) {
    return static_cast<T>(detail::read_real(node, static_cast<double>(std::numeric_limits<T>::max())));
  }
  static Value write(T number) { return static_cast<double>(number); }
};

template <>
struct Codec<std::string> {
  static Type type() { return {.kind = Type::Kind::string}; }
  static std::string read(const Config& node, Builder*) { return detail::read_string(node); }
  static Value write(const std::string& text) { return text; }
};

template <>
struct Codec<std::filesystem::path> {
  static Type type() { return {.kind = Type::Kind::string, .name = "path"}; }
  static std::filesystem::path read(const Config& node, Builder*) { return detail::read_string(node); }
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
  static T read(const Config& node, Builder*) {
    const Choices<T> all = choices();
    return all.values[detail::read_choice(node, all.names)];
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
    if (node.value().is_null()) return std::nullopt;
    return Codec<T>::read(node, builder);
  }
  static Value write(const std::optional<T>& value) { return value ? Codec<T>::write(*value) : Value(); }
};

template <class T>
struct Codec<std::vector<T>> {
  static Type type() { return Type::list_of(Codec<T>::type()); }
  static std::vector<T> read(const Config& node, Builder* builder) {
    std::vector<T> values;
    for (const Config& element : node.elements()) values.push_back(Codec<T>::read(element, builder));
    return values;
  }
  static Value write(const std::vector<T>& values) {
    List list;
    for (const auto& value : values) list.push_back(Codec<T>::write(value));
    return list;
  }
};

template <class T, class Order>
struct Codec<std::map<std::string, T, Order>> {
  static Type type() { return Type::map_of(Codec<T>::type()); }
  static std::map<std::string, T, Order> read(const Config& node, Builder* builder) {
    std::map<std::string, T, Order> values;
    for (const auto& [name, child] : node.items()) values.emplace(name, Codec<T>::read(child, builder));
    return values;
  }
  static Value write(const std::map<std::string, T, Order>& values) {
    Map map;
    for (const auto& [name, value] : values) map.set(name, Codec<T>::write(value));
    return map;
  }
};

template <class T>
struct Codec<std::shared_ptr<T>> {
  static Type type() { return {.name = type_name(typeid(T))}; }
  static std::shared_ptr<T> read(const Config& node, Builder* builder) {
    return detail::require_builder(node, builder).instantiate<T>(node);
  }
  static Value write(const std::shared_ptr<T>&) { return nullptr; }
};

template <>
struct Codec<Config> {
  static Type type() { return {}; }
  static Config read(const Config& node, Builder*) { return node; }
  static Value write(const Config& node) { return node.written(); }
};

template <>
struct Codec<Value> {
  static Type type() { return {}; }
  static Value read(const Config& node, Builder*) { return node.resolved(); }
  static Value write(const Value& value) { return value; }
};

}  // namespace ladon
