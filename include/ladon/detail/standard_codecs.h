#pragma once

// The codecs of arrays, tuples, sets, maps, variants, durations and unique pointers. They are the base of the primary
// template Codec, not specialisations of it, so any specialisation that a program writes for these types wins.
//
// Sets, maps and durations are recognised by their members, which spares every user the cost of <chrono>.

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <ladon/detail/codec_support.h>

namespace ladon::detail {

template <class T>
concept Duration = requires(const T& duration) {
  T::period::den;
  duration.count();
} && std::is_arithmetic_v<typename T::rep>;

template <class T>
concept Set = std::same_as<typename T::key_type, typename T::value_type> &&
              requires(T& set, typename T::key_type& element) { set.insert(std::move(element)).second; };

template <class T>
concept MapKey = std::same_as<T, std::string> || (std::integral<T> && !std::same_as<T, bool>);

template <class T>
concept Dictionary = MapKey<typename T::key_type> && requires(T& map, typename T::key_type key) { map.at(key); };

/// A hash table has no order of its own, so it is sorted for writing.
template <class T>
concept Ordered = requires { typename T::key_compare; };

/// Empty for a type that has no codec.
template <class T>
struct StandardCodec {};

template <class T, std::size_t length>
struct StandardCodec<std::array<T, length>> {
  using Parts = Types<T>;
  static Type type() { return Type::array_of(Codec<T>::type(), length); }
  static std::array<T, length> read(const Config& node, Builder* builder) {
    const std::vector<Config> elements = read_elements(node, type(), builder);
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return std::array<T, length>{Codec<T>::read(elements[i], builder)...};
    }(std::make_index_sequence<length>());
  }
  static Value write(const std::array<T, length>& values, const Builder* builder = nullptr) {
    List list;
    for (const T& value : values) list.push_back(detail::write(value, builder));
    return list;
  }
};

template <class Tuple, class... T>
struct TupleCodec {
  using Parts = Types<T...>;
  static Type type() { return Type::tuple_of({Codec<T>::type()...}); }
  static Tuple read(const Config& node, Builder* builder) {
    const std::vector<Config> elements = read_elements(node, type(), builder);
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return Tuple{Codec<T>::read(elements[i], builder)...};
    }(std::index_sequence_for<T...>());
  }
  static Value write(const Tuple& values, const Builder* builder = nullptr) {
    List list;
    std::apply([&](const T&... value) { (list.push_back(detail::write(value, builder)), ...); }, values);
    return list;
  }
};
template <class First, class Second>
struct StandardCodec<std::pair<First, Second>> : TupleCodec<std::pair<First, Second>, First, Second> {};
template <class... T>
struct StandardCodec<std::tuple<T...>> : TupleCodec<std::tuple<T...>, T...> {};

template <Set T>
struct StandardCodec<T> {
  using Element = typename T::key_type;
  using Parts = Types<Element>;
  static Type type() { return Type::set_of(Codec<Element>::type()); }
  static T read(const Config& node, Builder* builder) {
    T values;
    for (const Config& element : read_elements(node, type(), builder)) {
      // The set's own comparison may equate values that differ in the config.
      if (!values.insert(Codec<Element>::read(element, builder)).second) throw repeated_element(element);
    }
    return values;
  }
  static Value write(const T& values, const Builder* builder = nullptr) {
    List list;
    for (const Element& value : values) list.push_back(detail::write(value, builder));
    // Objects are ordered by their addresses, which differ from run to run.
    return Ordered<T> && is_data<Element> ? Value(std::move(list)) : sorted(std::move(list));
  }
};

template <Dictionary T>
struct StandardCodec<T> {
  using Key = typename T::key_type;
  using Element = typename T::mapped_type;
  using Parts = Types<Element>;
  static Type type() { return Type::keyed_map_of(Codec<Key>::type(), Codec<Element>::type()); }
  static T read(const Config& node, Builder* builder) {
    T values;
    for (const auto& [key, child] : read_entries(node, Codec<Key>::type(), builder)) {
      if constexpr (std::integral<Key>) {
        values.emplace(to_number<Key>(key), Codec<Element>::read(child, builder));
      } else {
        values.emplace(key.string(), Codec<Element>::read(child, builder));
      }
    }
    return values;
  }
  static Value write(const T& values, const Builder* builder = nullptr) {
    Map map;
    for (const auto& [key, value] : values) map.set(Codec<Key>::write(key), detail::write(value, builder));
    return Ordered<T> ? Value(std::move(map)) : sorted(std::move(map));
  }
};

template <>
struct StandardCodec<std::monostate> {
  using Parts = Types<>;
  static Type type();
  static std::monostate read(const Config& node, Builder* builder);
  static Value write(std::monostate);
};

template <class... T>
struct StandardCodec<std::variant<T...>> {
  using Variant = std::variant<T...>;
  using Parts = Types<T...>;
  static Type type() { return Type::variant_of({Codec<T>::type()...}); }
  static Variant read(const Config& node, Builder* builder) {
    return read_alternative(choose_alternative(node, type(), builder), builder);
  }
  static void update(Variant& value, const Config& node, Builder* builder) {
    const Alternative chosen = choose_alternative(node, type(), builder);
    if (chosen.index == value.index()) {
      std::visit([&](auto& held) { detail::update(held, chosen.node, builder); }, value);
    } else {
      value = read_alternative(chosen, builder);
    }
  }
  static Value write(const Variant& value, const Builder* builder = nullptr) {
    return std::visit([&](const auto& held) { return detail::write(held, builder); }, value);
  }

 private:
  template <std::size_t i = 0>
  static Variant read_alternative(const Alternative& chosen, Builder* builder) {
    if constexpr (i + 1 < sizeof...(T)) {
      if (chosen.index != i) return read_alternative<i + 1>(chosen, builder);
    }
    return Variant(std::in_place_index<i>, Codec<std::variant_alternative_t<i, Variant>>::read(chosen.node, builder));
  }
};

template <Duration T>
struct StandardCodec<T> {
  using Count = typename T::rep;
  using Parts = Types<>;
  static Type type() { return Type::duration_of(Codec<Count>::type(), {T::period::num, T::period::den}); }
  static T read(const Config& node, Builder* builder) { return T(to_number<Count>(read_ticks(node, type(), builder))); }
  static Value write(const T& duration) { return write_duration(Codec<Count>::write(duration.count()), type()); }
};

template <class T>
struct StandardCodec<std::unique_ptr<T>> {
  static Type type() { return Type{.kind = Type::Kind::object, .name = type_name(typeid(T))}.unique(); }
  static std::unique_ptr<T> read(const Config& node, Builder* builder) { return build_unique<T>(node, builder); }
  static Value write(const std::unique_ptr<T>& object, const Builder* builder = nullptr) {
    const std::shared_ptr<const void> unowned(std::shared_ptr<const void>(), object.get());
    return write_object(unowned, typeid(T), builder);
  }
};

}  // namespace ladon::detail
