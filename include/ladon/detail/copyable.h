#pragma once

// Whether a type can really be copied. std::is_copy_constructible says yes for a std::vector<std::unique_ptr<T>>, and
// for a struct that has one as a member, although the copy does not compile.

#include <array>
#include <concepts>
#include <cstddef>
#include <exception>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace ladon::detail {

template <class... T>
struct Types {};

/// `Enclosing` are the structs that are being looked into, since a struct may hold a list of its own kind.
template <class T, class... Enclosing>
constexpr bool can_copy();

/// The types of the values that a container or a wrapper owns, or void for any other type.
template <class T>
struct Contents {
  using type = void;
};
template <class T>
  requires requires { typename Types<typename T::allocator_type, typename T::value_type>; }
struct Contents<T> : std::type_identity<Types<typename T::value_type>> {};
template <class T>
struct Contents<std::optional<T>> : std::type_identity<Types<T>> {};
template <class T, std::size_t length>
struct Contents<std::array<T, length>> : std::type_identity<Types<T>> {};
template <class First, class Second>
struct Contents<std::pair<First, Second>> : std::type_identity<Types<First, Second>> {};
template <class... T>
struct Contents<std::tuple<T...>> : std::type_identity<Types<T...>> {};
template <class... T>
struct Contents<std::variant<T...>> : std::type_identity<Types<T...>> {};

// C++20 cannot list the members of a struct, but it can try to initialise them from these two stand-ins.

struct AnyMember {
  template <class T>
  operator T() const {
    std::terminate();
  }
};

template <class... Enclosing>
struct CopyableMember {
  template <class T>
  operator T() const {
    std::terminate();
  }
  // Not const, so that a converting constructor of T is no better a match than this. Empty types are left out, since
  // this stand-in is one, and a std::any asks whether it can be copied.
  template <class T>
    requires(requires { sizeof(T); } && !std::is_empty_v<T> && !can_copy<T, Enclosing...>())
  operator T() = delete;
};

template <class T, std::size_t>
using Repeat = T;

template <class Struct, class Member, std::size_t... index>
constexpr bool takes_members(std::index_sequence<index...> /*count*/) {
  return requires { Struct{Repeat<Member, index>()...}; };
}

/// The number of a struct's members, by bisection. Members after the 255th are not seen.
template <class Struct, std::size_t at_least = 0, std::size_t step = 128>
constexpr std::size_t count_members() {
  if constexpr (step == 0) {
    return at_least;
  } else {
    constexpr bool has_more = takes_members<Struct, AnyMember>(std::make_index_sequence<at_least + step>());
    return count_members<Struct, has_more ? at_least + step : at_least, step / 2>();
  }
}

template <class T, class... Enclosing>
constexpr bool can_copy() {
  using Owned = typename Contents<std::remove_const_t<T>>::type;
  if constexpr ((std::same_as<T, Enclosing> || ...)) {
    return true;
  } else if constexpr (!std::is_void_v<Owned>) {
    return []<class... Each>(Types<Each...>) { return (can_copy<Each, T, Enclosing...>() && ...); }(Owned());
  } else if constexpr (std::is_aggregate_v<T> && std::is_copy_constructible_v<T> && !std::is_trivially_copyable_v<T>) {
    constexpr std::size_t count = count_members<T>();
    return count == 0 || takes_members<T, CopyableMember<T, Enclosing...>>(std::make_index_sequence<count>());
  } else {
    return std::is_copy_constructible_v<T>;
  }
}

template <class T>
inline constexpr bool is_copyable = can_copy<T>() && std::is_copy_assignable_v<T>;

}  // namespace ladon::detail
