#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <ladon/fields.h>

namespace ladon {

class Registry;

namespace detail {

/// One parameter of a constructor, as `ladon::arg` names it. Its calls mean what those of Field do.
template <class T>
class Arg {
 public:
  /// Without a `fallback`, an argument that is not required starts as `T{}`.
  Arg(std::string name, bool is_required, std::shared_ptr<const T> fallback = nullptr)
      : name_(std::move(name)), fallback_(std::move(fallback)) {
    if (is_required) with([](Field& field) { field.required(); });
  }

  Arg& help(const std::string& text) {
    return with([=](Field& field) { field.help(text); });
  }
  Arg& min(auto lowest) {
    return with([=](Field& field) { field.min(lowest); });
  }
  Arg& max(auto highest) {
    return with([=](Field& field) { field.max(highest); });
  }
  Arg& above(auto value) {
    return with([=](Field& field) { field.above(value); });
  }
  Arg& below(auto value) {
    return with([=](Field& field) { field.below(value); });
  }
  Arg& choices(const List& values) {
    return with([=](Field& field) { field.choices(values); });
  }
  Arg& alias(const std::string& name) {
    return with([=](Field& field) { field.alias(name); });
  }

 private:
  friend class ladon::Registry;

  /// Where the value waits for the constructor. A type with no default constructor starts empty.
  using Slot = std::conditional_t<std::is_default_constructible_v<T>, T, std::optional<T>>;

  Slot initial() const {
    if constexpr (is_copyable<T>) {
      if (fallback_) return *fallback_;
    }
    return Slot();
  }
  void describe(Fields& fields, Slot& slot) const {
    Field& field = fields(name_, slot);
    for (const auto& setting : settings_) setting(field);
  }
  static T&& take(Slot& slot) {
    if constexpr (std::same_as<Slot, T>) {
      return std::move(slot);
    } else {
      return std::move(slot).value();
    }
  }
  Arg& with(std::function<void(Field&)> setting) {
    settings_.push_back(std::move(setting));
    return *this;
  }

  std::string name_;
  std::shared_ptr<const T> fallback_;
  std::vector<std::function<void(Field&)>> settings_;
};

template <class T>
inline constexpr bool is_arg = false;
template <class T>
inline constexpr bool is_arg<Arg<T>> = true;

/// The type of an `arg` that was given neither a type nor a default.
struct Untyped {};

}  // namespace detail

// Each names one parameter of a constructor, for Registry::add. T is any type that a field can have.

/// An argument that the config must give: `arg<double>("width")`.
template <class T = detail::Untyped>
detail::Arg<T> arg(std::string name) {
  return {std::move(name), true};
}

/// An argument with a default, which also gives its type: `arg("height", 1.0)`, `arg<std::size_t>("rows", 4)`.
template <class T>
  requires detail::is_copyable<T>
detail::Arg<T> arg(std::string name, T fallback) {
  return {std::move(name), false, std::make_shared<T>(std::move(fallback))};
}

/// A literal is the default of a std::string.
template <std::same_as<char> Char>
detail::Arg<std::string> arg(std::string name, const Char* fallback) {
  return arg(std::move(name), std::basic_string<Char>(fallback));
}

/// A type that cannot be copied has one possible default, the empty one: `arg<std::unique_ptr<Clock>>("clock", {})`.
template <class T>
  requires(!detail::is_copyable<T>)
detail::Arg<T> arg(std::string name, std::nullptr_t /*empty*/) {
  return {std::move(name), false};
}

}  // namespace ladon
