#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <ladon/codec.h>
#include <ladon/detail/describe.h>

namespace ladon {

/// One argument of a target, or one member of a described struct.
class Field {
 public:
  Field& help(std::string text);
  /// The argument must be given, and must not be null.
  Field& required();
  /// Bounds for a number, or for each number of a list or a map. min and max include the bound itself.
  Field& min(double lowest);
  Field& max(double highest);
  Field& above(double value);
  Field& below(double value);
  /// Bounds for a duration: `min(100ms)`. A plain number as a duration's bound counts seconds.
  Field& min(detail::Duration auto lowest) { return min(seconds(lowest)); }
  Field& max(detail::Duration auto highest) { return max(seconds(highest)); }
  Field& above(detail::Duration auto value) { return above(seconds(value)); }
  Field& below(detail::Duration auto value) { return below(seconds(value)); }
  /// The only values that are accepted, also in a list or a map.
  Field& choices(List values);
  /// Another name for the same argument.
  Field& alias(std::string name);

 private:
  friend class Fields;

  template <class T>
  static double seconds(T duration) {
    return static_cast<double>(duration.count()) * T::period::num / T::period::den;
  }
  Parameter::Bound bound(double value, bool is_inclusive) const;
  void assign(const Config& node, Builder* builder) const;
  void assign(const Argument& argument, const Config& owner, Builder* builder) const;

  Parameter parameter_;  // Without its type and default, which few calls need.

  // The member, with its type erased. All null for an argument that has no member.
  void* member_ = nullptr;
  Type (*type_)() = nullptr;
  void (*read_)(void* member, const Config& node, Builder* builder) = nullptr;
  Value (*write_)(const void* member, const Builder* builder) = nullptr;
  bool (*adopt_)(void* member, const Object& object) = nullptr;  // Also null for a member that cannot be copied.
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
    if constexpr (!detail::is_supported<detail::Need::field, std::remove_const_t<T>>) {
      detail::refuse<detail::Unsupported<detail::Need::field, std::remove_const_t<T>>>();
    } else if constexpr (!std::is_move_assignable_v<T>) {
      static_assert(
          detail::never<T>,  //
          "ladon: a field is read by assigning to it, so its member must not be const and must be assignable");
    } else {
      bind(field, member);
    }
    return field;
  }

  /// Describes a struct that has a LADON_DESCRIBE.
  template <class T>
    requires requires { describer(detail::Description<T>()); }
  friend void describe(Fields& fields, T& value) {
    describer(detail::Description<T>())(fields, value);
  }

  /// An argument that existing configs pass and that cannot change the result. `why` is shown as its help.
  void idle(std::string name, const std::string& why);
  /// An argument of which only `accepted` is supported. Any other value is refused with `why`.
  void only(std::string name, List accepted, std::string why);
  /// Runs once every member is set, to check them against each other. It throws ArgumentError to refuse.
  /// `--check` runs no code and so skips it: prefer a Field's own limits where they suffice.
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

  /// Points the fields of the struct `from` at the same members of `to`, only to read them. Throws Error for a field
  /// that lies outside the struct.
  void rebind(const void* from, const void* to, std::size_t size);

  Field& add(std::string name);
  const Field* find(std::string_view name) const;

  template <class T>
  static void bind(Field& field, T& member) {
    field.member_ = &member;
    field.type_ = &Codec<T>::type;
    field.read_ = [](void* to, const Config& node, Builder* builder) {
      detail::update(*static_cast<T*>(to), node, builder);
    };
    field.write_ = [](const void* from, const Builder* builder) {
      return detail::write(*static_cast<const T*>(from), builder);
    };
    if constexpr (detail::is_copyable<T>)
      field.adopt_ = [](void* to, const Object& object) { return adopt(*static_cast<T*>(to), object); };
  }

  /// Sets a member from an object that the call site passes. False if the object is of another type.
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
    const Type record{.kind = Type::Kind::record,
                      .name = type_name(typeid(T)),
                      .defaults = [] { return write(T{}); },
                      .members = members};
    return detail::is_copyable<T> ? record : record.unique();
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
      const auto take = [&](const auto& built) -> T& {
        if (!built) throw node.error("its _target_ gave a null pointer");
        return *built;
      };
      if constexpr (detail::is_copyable<T>) {
        value = take(builder->instantiate<T>(node));
      } else {
        value = std::move(take(detail::build_unique<T>(node, builder)));
      }
      return;
    }
    Fields fields;
    describe(fields, value);
    fields.read(node, builder, {}, type_name(typeid(T)));
  }
  static Value write(const T& value, const Builder* builder = nullptr) {
    // `describe` may set a default, so it never gets the value itself.
    T described = [&] {
      if constexpr (detail::can_copy<T>())
        return value;
      else
        return T{};
    }();
    Fields fields;
    describe(fields, described);
    if constexpr (!detail::can_copy<T>()) fields.rebind(&described, &value, sizeof(T));
    return builder != nullptr ? fields.values(*builder) : fields.defaults();
  }
};

}  // namespace ladon

/// Describes a plain struct: each member that is listed becomes a field of the same name.
///
///     struct Server { std::string host = "localhost"; int port = 80; };
///     LADON_DESCRIBE(Server, host, port);
///
/// Use it once for each struct, in any namespace, with at most 256 members. The struct may be another library's. For
/// help texts, limits or other names, write a `describe` function instead.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LADON_DESCRIBE(Struct, ...)                                                                                   \
  inline void ladon_describe([[maybe_unused]] ::ladon::Fields& ladon_fields, [[maybe_unused]] Struct& ladon_struct) { \
    __VA_OPT__(LADON_DETAIL_SCAN_256(LADON_DETAIL_FIELDS(__VA_ARGS__, )))                                             \
  }                                                                                                                   \
  static_assert(sizeof(::ladon::detail::Describe<Struct, ladon_describe>) != 0)
// NOLINTEND(bugprone-macro-parentheses)
