#pragma once

// How a registered class or function makes its object, and the checks that it can.

#include <concepts>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>

#include <ladon/arg.h>

namespace ladon::detail {

struct NoOptions {};
inline void describe(Fields&, NoOptions&) {}

/// The deleter of a target's object. Every object starts in a shared pointer, and this lets a std::unique_ptr take it.
struct ReleasableDeleter {
  template <class T>
  void operator()(T* object) const {
    if (!is_released) std::default_delete<T>()(object);
  }

  bool is_released = false;
};

template <class Class, class... Given>
std::unique_ptr<Class> construct(Given&&... given) {
  if constexpr (std::is_constructible_v<Class, Given...>) {
    return std::make_unique<Class>(std::forward<Given>(given)...);
  } else {
    // An aggregate, which Clang before 16 cannot initialise with parentheses.
    return std::unique_ptr<Class>(new Class{std::forward<Given>(given)...});
  }
}

/// What a function returned, as a smart pointer to the object that it stands for.
template <class Interface, class Result>
auto as_pointer(Result&& result) {
  if constexpr (requires { typename Result::element_type; }) {
    return std::forward<Result>(result);
  } else if constexpr (is_plain<Result> || (std::same_as<Interface, Value> && is_data<Result>)) {
    return std::make_unique<Value>(Codec<Result>::write(result));
  } else {
    return std::make_unique<Result>(std::forward<Result>(result));
  }
}

template <class Pointer>
inline constexpr bool is_unique_ptr = std::same_as<Pointer, std::unique_ptr<typename Pointer::element_type>>;

/// Whether a std::unique_ptr<Interface> can take over the object of a Pointer.
template <class Interface, class Pointer>
inline constexpr bool can_be_unique =
    is_unique_ptr<Pointer> &&
    (std::has_virtual_destructor_v<Interface> || std::same_as<const Interface, const typename Pointer::element_type>);

template <class Interface, class Pointer>
Object to_object(Pointer pointer) {
  if constexpr (can_be_unique<Interface, Pointer>) {
    return Object(std::shared_ptr<Interface>(pointer.release(), ReleasableDeleter()));
  } else {
    return Object(std::shared_ptr<Interface>(std::shared_ptr<typename Pointer::element_type>(std::move(pointer))));
  }
}

struct AnyInitializerList {
  template <class T>
  operator std::initializer_list<T>() const;
};

template <class Class, class... T>
concept TakesInBraces = requires { Class{std::declval<T>()...}; };

template <class Class, class... T>
concept Takes = std::is_constructible_v<Class, T...> || (std::is_aggregate_v<Class> && TakesInBraces<Class, T...>);

/// Braces forbid a conversion that can change a number. They say nothing of a class that takes an initializer list.
template <class Class, class... T>
concept TakesExactly =
    TakesInBraces<Class, T...> || (!std::is_aggregate_v<Class> && std::is_constructible_v<Class, AnyInitializerList>);

}  // namespace ladon::detail
