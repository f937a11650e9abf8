#pragma once

#include <functional>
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

/// A shared pointer to an object of any type, which it knows at run time.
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
  const std::shared_ptr<void>& pointer() const { return pointer_; }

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
/// resolved nor built. `_target_`, `_args_` and `_recursive_` can be given this way too.
struct Argument {
  Argument(std::string argument_name, Value value);
  /// For a member that is a shared pointer to a T or to one of its bases, or that is a T itself and gets a copy.
  template <class T>
  Argument(std::string argument_name, std::shared_ptr<T> object)
      : name(std::move(argument_name)), content(Object(std::move(object))) {}

  std::string name;
  std::variant<Value, Object> content;
};
using Arguments = std::vector<Argument>;

/// A target that is built later, as often as need be, with arguments that only the calling code has:
///
///     std::shared_ptr<Optimizer> optimizer = options.optimizer({{"model", model}});
///
/// If its node says `_partial_: true`, the targets nested in it are built once and serve every call, as in Hydra. A
/// factory must not outlive its registry. A job's registry lasts until the job ends.
template <class Interface>
class Factory {
 public:
  using Function = std::function<std::shared_ptr<Interface>(const Arguments&)>;

  /// A factory that gives null pointers, like one that is read from a null node.
  Factory() = default;
  explicit Factory(Function function, std::string key = "") : function_(std::move(function)), key_(std::move(key)) {}

  explicit operator bool() const { return function_ != nullptr; }
  std::shared_ptr<Interface> operator()(const Arguments& arguments = {}) const {
    return function_ ? function_(arguments) : nullptr;
  }
  /// The key of the factory's node in the config.
  const std::string& key() const { return key_; }

 private:
  Function function_;
  std::string key_;
};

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
  /// As Config::as, but T may hold objects and factories: `get<std::vector<std::shared_ptr<Task>>>(node)`.
  template <class T>
  T get(const Config& node) {
    return detail::Reader<T>::read(node, this);
  }

  // The rest is for the codecs, and is as private to ladon as the namespace `detail`. A new virtual function goes last,
  // since compiled plugins know the others by their positions.

  using Deferred = std::function<Object(const Arguments&)>;
  virtual Object build(const Config& node, const std::type_info& interface, const Arguments& arguments) = 0;
  /// Checks the target's name now, and builds it at each call.
  virtual Deferred defer(const Config& node, const std::type_info& interface) = 0;
  /// How the operative config shows an object; null for one that was not built here.
  virtual Value recipe(const std::shared_ptr<const void>& object) const = 0;
  /// As build, but the caller owns the object. The result points to its `interface`.
  virtual void* build_unique(const Config& node, const std::type_info& interface);
  /// The name of the interface of the target that a node names.
  virtual std::string interface_of(const Config& node);
};

}  // namespace ladon
