#pragma once

// How a config node becomes a C++ value, for Config::get and for a target's options:
//
//   bool, integers (range checked), float, double, std::string, std::filesystem::path
//   enums, by the names that `describe(ladon::Choices<E>&)` gives them
//   std::chrono durations, from text such as 250ms, 30s, 5min or 2h
//   std::optional<T> (null is empty), and std::variant<T...> (null is a std::monostate)
//   std::vector, std::array, std::pair, std::tuple, std::set and std::unordered_set, from a list
//   std::map and std::unordered_map, whose keys are std::string or integers
//   structs with a LADON_DESCRIBE or a `describe(ladon::Fields&, T&)` (fields.h)
//   std::unique_ptr<T> and std::shared_ptr<T>, built from a nested `_target_` (null is a null pointer)
//   ladon::Factory<T>, to build such an object later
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
#include <ladon/detail/standard_codecs.h>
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

/// Each Codec has three static functions:
///
///     Type type();                                   // for listings, schemas and checks
///     T read(const Config& node, Builder* builder);  // the builder may be null
///     Value write(const T& value);                   // shows a default, or what an object was given
///
/// Where a value can hold objects, `write` also takes the builder that made them. Specialise Codec to read a type of
/// your own, or to read a standard type in your own way. Its `read` must refuse all that its `type()` does.
template <class T>
struct Codec : detail::StandardCodec<T> {};

template <>
struct Codec<bool> {
  static Type type();
  static bool read(const Config& node, Builder* builder);
  static Value write(bool flag);
};

template <std::integral T>
struct Codec<T> {
  static Type type() {
    using Limits = std::numeric_limits<T>;
    return {.kind = Type::Kind::integer, .lowest = Limits::min(), .highest = Limits::max()};
  }
  static T read(const Config& node, Builder* builder) {
    return detail::to_number<T>(detail::read_scalar(node, type(), builder));
  }
  static Value write(T number) { return +number; }  // The plus makes an integer of a character.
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
  static Type type();
  static std::string read(const Config& node, Builder* builder);
  static Value write(const std::string& text);
};

template <>
struct Codec<std::filesystem::path> {
  static Type type();
  static std::filesystem::path read(const Config& node, Builder* builder);
  static Value write(const std::filesystem::path& path);
};

template <class T>
  requires std::is_enum_v<T> && requires(Choices<T>& choices) { describe(choices); }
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
  using Parts = detail::Types<T>;
  static Type type() { return Codec<T>::type().or_null(); }
  static std::optional<T> read(const Config& node, Builder* builder) {
    const Config source = detail::is_data<T> && !std::same_as<T, Value> ? detail::computed(node, builder) : node;
    if (source.value().is_null()) return std::nullopt;
    return Codec<T>::read(source, builder);
  }
  static void update(std::optional<T>& value, const Config& node, Builder* builder) {
    if (!detail::is_data<T> && value && !node.value().is_null()) return detail::update(*value, node, builder);
    value = read(node, builder);
  }
  static Value write(const std::optional<T>& value, const Builder* builder = nullptr) {
    return value ? detail::write<T>(*value, builder) : Value();
  }
};

template <class T>
struct Codec<std::vector<T>> {
  using Parts = detail::Types<T>;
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
struct Codec<std::map<std::string, T, Order>> : detail::StandardCodec<std::map<std::string, T, Order>> {};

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
  static Type type();
  static Config read(const Config& node, Builder* builder);
  static Value write(const Config& node, const Builder* builder = nullptr);
};

template <>
struct Codec<Value> {
  static Type type();
  static Value read(const Config& node, Builder* builder);
  static Value write(const Value& value);
};

}  // namespace ladon
