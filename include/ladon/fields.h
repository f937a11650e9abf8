#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <ladon/codec.h>

namespace ladon {

/// One argument of a target, or one member of a described struct.
class Field {
 public:
  Field& help(std::string text);
  /// The argument must be given, and must not be null.
  Field& required();
  /// Bounds for a number, or for each number of a list or a map. min and max include theirs.
  Field& min(double lowest);
  Field& max(double highest);
  Field& above(double value);
  Field& below(double value);
  /// The only values that are accepted, also in a list or a map.
  Field& choices(List values);
  /// Another name for the same argument.
  Field& alias(std::string name);

 private:
  friend class Fields;

  Parameter::Bound bound(double value, bool is_inclusive) const;
  void assign(const Config& node, Builder* builder) const;
  void assign(const Argument& argument, const Config& owner, Builder* builder) const;

  Parameter parameter_;  // Without its type and default, which few calls need.

  // The member, with its type erased. All null for an argument that has no member.
  void* member_ = nullptr;
  Type (*type_)() = nullptr;
  void (*read_)(void* member, const Config& node, Builder* builder) = nullptr;
  Value (*write_)(const void* member, const Builder* builder) = nullptr;
  bool (*adopt_)(void* member, const Object& object) = nullptr;
};

/// Ties the members of a struct to config keys. One function gives the struct its reading, checking and help:
///
///     void describe(ladon::Fields& field, Warmup::Options& options) {
///       field("steps", options.steps).help("Steps to reach the full rate").min(1);
///       field("then", options.then).required();
///     }
///
/// A member's initial value is its default. A key that no field names is an error. `_args_` fills the fields in this
/// order. `describe` is found by argument-dependent lookup, so declare it in the struct's namespace.
class Fields {
 public:
  /// The returned reference is good until the next field is added.
  template <class T>
  Field& operator()(std::string name, T& member) {
    Field& field = add(std::move(name));
    field.member_ = &member;
    field.type_ = &Codec<T>::type;
    field.read_ = [](void* to, const Config& node, Builder* builder) {
      detail::update(*static_cast<T*>(to), node, builder);
    };
    field.write_ = [](const void* from, const Builder* builder) {
      return detail::write(*static_cast<const T*>(from), builder);
    };
    field.adopt_ = [](void* to, const Object& object) { return adopt(*static_cast<T*>(to), object); };
    return field;
  }

  /// An argument that existing configs pass and that cannot change the result. `why` is shown as its help.
  void idle(std::string name, const std::string& why);
  /// An argument of which only `accepted` is supported. Any other value is refused with `why`.
  void only(std::string name, List accepted, std::string why);
  /// Runs once every member is set, to check them against each other. It throws ArgumentError to refuse. Being code, it
  /// is beyond `--check`, so prefer a Field's own limits where they do.
  void check(std::function<void()> rule);

  /// Sets the members from a map and from call-site arguments. Unknown and absent arguments are reported before any
  /// nested target is built. `owner` names the struct or the target in messages.
  void read(const Config& node, Builder* builder, const Arguments& arguments, std::string_view owner) const;

 private:
  friend class Catalog;
  friend class Instantiator;
  template <class T>
  friend struct Codec;

  /// Rethrows `error` as a ConfigError that points into `node`, at the argument it blames.
  [[noreturn]] void blame(const Config& node, const ArgumentError& error) const;
  /// The members' present values and their types, as a map. A required one is `???`.
  Value defaults() const;
  /// The members' values after read(), with objects as `builder` shows them.
  Value values(const Builder& builder) const;
  /// Each field, with its member's present value as the default.
  std::vector<Parameter> parameters() const;

  Field& add(std::string name);
  const Field* find(std::string_view name) const;

  template <class T>
  static bool adopt(T& member, const Object& object) {
    const std::shared_ptr<const T> whole = object.as<const T>();
    if (whole) member = *whole;
    return whole != nullptr;
  }
  template <class T>
  static bool adopt(std::shared_ptr<T>& member, const Object& object) {
    member = object.as<T>();
    return member || !object;
  }

  std::vector<Field> fields_;
  std::vector<std::function<void()>> rules_;
};

template <class T>
concept Described = requires(Fields& fields, T& value) { describe(fields, value); };

/// A described struct is read from a plain map, or built from a `_target_` that was registered for it.
template <Described T>
struct Codec<T> {
  static Type type() {
    return {.kind = Type::Kind::record,
            .name = type_name(typeid(T)),
            .defaults = [] { return write({}); },
            .members = members};
  }
  static std::vector<Parameter> members() {
    T value{};
    Fields fields;
    describe(fields, value);
    return fields.parameters();
  }
  static T read(const Config& node, Builder* builder) {
    T value{};
    update(value, node, builder);
    return value;
  }
  static void update(T& value, const Config& node, Builder* builder) {
    if (builder != nullptr && node.contains("_target_")) {
      const std::shared_ptr<T> built = builder->instantiate<T>(node);
      if (!built) throw node.error("its _target_ gave a null pointer");
      value = *built;
      return;
    }
    Fields fields;
    describe(fields, value);
    fields.read(node, builder, {}, type_name(typeid(T)));
  }
  static Value write(T value, const Builder* builder = nullptr) {
    Fields fields;
    describe(fields, value);
    return builder != nullptr ? fields.values(*builder) : fields.defaults();
  }
};

}  // namespace ladon
