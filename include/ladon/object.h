#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>
#include <variant>
#include <vector>

#include <ladon/config.h>

namespace ladon {

/// The name of a type as it is written in C++.
std::string type_name(const std::type_info& type);

/// A shared pointer that remembers its type instead of stating it.
class Object {
 public:
  Object() = default;
  template <class T>
  explicit Object(std::shared_ptr<T> pointer)
      : pointer_(std::const_pointer_cast<std::remove_const_t<T>>(std::move(pointer))),
        type_(&typeid(T)),
        throw_pointer_([](void* address) { throw static_cast<T*>(address); }) {}  // NOLINT(*-throw-by-value*)

  explicit operator bool() const { return pointer_ != nullptr; }
  const std::type_info& type() const { return *type_; }

  /// The object as its own type or one of its bases; null for any other T.
  template <class T>
  std::shared_ptr<T> as() const {
    if (!pointer_ || *type_ == typeid(T)) return std::static_pointer_cast<T>(pointer_);
    // A handler is the only place where C++ converts to a base that was unknown when the type was erased.
    try {
      throw_pointer_(pointer_.get());
    } catch (T* base) {  // NOLINT(*-catch-by-reference)
      return {pointer_, base};
    } catch (...) {
      return nullptr;
    }
    return nullptr;
  }

 private:
  std::shared_ptr<void> pointer_;
  const std::type_info* type_ = &typeid(void);
  void (*throw_pointer_)(void*) = nullptr;
};

/// A call-site argument: a value or a built object. It replaces the config's value of that name, which is then neither
/// resolved nor built.
struct Argument {
  Argument(std::string argument_name, Value value) : name(std::move(argument_name)), content(std::move(value)) {}
  template <class T>
  Argument(std::string argument_name, std::shared_ptr<T> object)
      : name(std::move(argument_name)), content(Object(std::move(object))) {}

  std::string name;
  std::variant<Value, Object> content;
};
using Arguments = std::vector<Argument>;

/// Builds the object that a node names by `_target_`. Registry is the implementation; this interface lets the layers
/// below it ask for objects.
class Builder {
 public:
  virtual ~Builder() = default;

  /// Nested targets are built first. A null node gives a null pointer.
  template <class Interface>
  std::shared_ptr<Interface> instantiate(const Config& node, const Arguments& arguments = {}) {
    return build(node, typeid(Interface), arguments).template as<Interface>();
  }

 private:
  virtual Object build(const Config& node, const std::type_info& interface, const Arguments& arguments) = 0;
};

}  // namespace ladon
