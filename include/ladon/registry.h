#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include <ladon/arg.h>
#include <ladon/detail/targets.h>
#include <ladon/fields.h>
#include <ladon/uses.h>

namespace ladon {

class Catalog;
class Instantiator;
class Job;

/// Something that a config can name by `_target_`.
class Target {
 public:
  Target& help(std::string text);
  /// Another name for the same target, such as the Python class that existing configs name.
  Target& alias(std::string name);

 private:
  friend class Catalog;
  friend class Instantiator;
  friend class Registry;

  /// Options with their defaults, tied to `fields`, and the call that consumes them.
  struct Draft {
    Fields fields;
    std::function<Object()> construct;
  };

  std::vector<std::string> names_;
  std::string help_;
  const std::type_info* interface_ = nullptr;
  std::function<Draft()> draft_;
  void (*declare_)(Uses&) = nullptr;
  bool is_shared_only_ = false;  // No std::unique_ptr can take its object.
};

/// The targets that configs may build: those added in code, and those of the plugins in its folders.
///
///     registry.add<Schedule, Warmup>("demo.Warmup");
///     std::shared_ptr<Schedule> schedule = registry.instantiate<Schedule>(config["schedule"], {{"steps", 10}});
///
/// A plugin's library is opened when one of its targets is first built, and is never closed. Not thread-safe.
class Registry final : public Builder {
 public:
  explicit Registry(std::vector<std::filesystem::path> plugin_folders = {});
  ~Registry() override;

  /// Registers a class. It is constructed from its described `Options` if it has any, and by default otherwise.
  /// A struct that is itself described is its own options: `add<Settings>("name")`.
  template <class Interface, class Class = Interface>
  Target& add(std::string name) {
    Target* target = nullptr;
    if constexpr (!can_implement<Interface, Class>) {
      refuse_class<Interface, Class>();
    } else if constexpr (Described<Class>) {
      target = &add_from_options<Interface, Class, Class>(std::move(name));
    } else if constexpr (requires { typename Class::Options; }) {
      target = &add_from_options<Interface, Class, typename Class::Options>(std::move(name));
    } else if constexpr (std::is_default_constructible_v<Class>) {
      target = &add_from_arguments<Interface, Class>(std::move(name));
    } else {
      static_assert(detail::never<Class>,  //
                    "ladon: this class has no public default constructor. Name its constructor's parameters, as in "
                    "add<Class>(name, ladon::arg<int>(\"a\"), ladon::arg(\"b\", 1.0)), or give it a described struct "
                    "Options");
    }
    return with_uses<Class>(*target);
  }

  /// Registers a class as it is, with an `arg` for each parameter of its constructor, in order:
  ///
  ///     registry.add<Shape, Rectangle>("Rectangle", ladon::arg<double>("width"), ladon::arg("height", 1.0).min(0));
  ///
  /// The values are moved into the constructor, which must not keep a reference to one.
  template <class Interface, class Class = Interface, class First, class... Rest>
    requires(detail::is_arg<First> || sizeof...(Rest) > 0)
  Target& add(std::string name, const First& first, const Rest&... rest) {
    Target* target = nullptr;
    if constexpr (!can_implement<Interface, Class>) {
      refuse_class<Interface, Class>();
    } else if constexpr (!(detail::is_arg<First> && ... && detail::is_arg<Rest>)) {
      static_assert(detail::never<Class>,  //
                    "ladon: name each parameter with ladon::arg<Type>(\"name\") or ladon::arg(\"name\", default)");
    } else {
      target = &add_from_arguments<Interface, Class>(std::move(name), first, rest...);
    }
    return with_uses<Class>(*target);
  }

  /// Registers a function or a lambda that takes described options, or nothing. It returns a smart pointer, an object
  /// of any other class, or a plain value such as a number or a list, which then serves any argument that it fits.
  /// The interface is what it returns, unless one is given: `add<Schedule>("name", make_warmup)`. With the interface
  /// Value, a returned duration, tuple or set is a plain value too.
  template <class Interface = void, class Function>
    requires(!detail::is_arg<Function>)
  Target& add(std::string name, Function function) {
    Target* target = nullptr;
    if constexpr (requires { std::function(std::move(function)); }) {
      target = &add_function<Interface>(std::move(name), std::function(std::move(function)));
    } else {
      static_assert(detail::never<Function>,  //
                    "ladon: expected a function or a lambda without `auto` parameters, or else a ladon::arg");
    }
    return *target;
  }

  /// Lets configs write `${name:...}`. A plugin's library is opened when one of its resolvers is first called.
  void add_resolver(std::string name, Resolver resolver);

  /// Has `prepare` called once in each rank: before the job starts, or if the plugin is loaded later, before its first
  /// target is built. It is how a plugin applies the job's seed and settings to a library.
  void on_job(std::function<void(const Job&)> prepare);

 private:
  friend class Catalog;
  friend class Instantiator;

  Object build(const Config& node, const std::type_info& interface, const Arguments& arguments) override;
  Deferred defer(const Config& node, const std::type_info& interface) override;
  Value recipe(const std::shared_ptr<const void>& object) const override;
  void* build_unique(const Config& node, const std::type_info& interface) override;
  std::string interface_of(const Config& node) override;

  // Each branch that cannot work has one static_assert and no other code, so that a mistake gives one error.

  template <class Interface, class Class>
  static constexpr bool can_implement = std::is_convertible_v<Class*, Interface*> && !std::is_abstract_v<Class>;

  template <class Interface, class Class>
  static void refuse_class() {
    if constexpr (!std::is_convertible_v<Class*, Interface*>) {
      static_assert(detail::never<Class>,  //
                    "ladon: in add<Interface, Class>, the class must derive publicly from the interface. To register "
                    "a class without an interface, write add<Class>");
    } else {
      static_assert(detail::never<Class>,  //
                    "ladon: this class is abstract. Register a class that overrides every pure virtual function, as "
                    "add<Interface, Class>");
    }
  }

  template <class Class>
  static Target& with_uses(Target& target) {
    if constexpr (requires(Uses& uses) { Class::declare(uses); }) target.declare_ = Class::declare;
    return target;
  }

  template <class Interface, class Class, class Options>
  Target& add_from_options(std::string name) {
    Target* target = nullptr;
    if constexpr (std::is_constructible_v<Class, Options>) {
      target = &add_maker<Interface, Options>(std::move(name), &detail::construct<Class, Options>);
    } else {
      static_assert(detail::never<Class>,  //
                    "ladon: this class needs a public constructor that takes its Options, by value or by const "
                    "reference");
    }
    return *target;
  }

  template <class Interface, class Class, class... T>
  Target& add_from_arguments(std::string name, const detail::Arg<T>&... args) {
    Target* target = nullptr;
    if constexpr ((std::same_as<T, detail::Untyped> || ...)) {
      static_assert(detail::never<Class>,  //
                    "ladon: an argument without a default needs its type, as in ladon::arg<double>(\"width\")");
    } else if constexpr (!detail::is_supported<detail::Need::field, T...>) {
      detail::refuse<detail::Unsupported<detail::Need::field, T...>>();
    } else if constexpr (!detail::Takes<Class, T...>) {
      static_assert(detail::never<Class>,  //
                    "ladon: no public constructor of this class takes this number of arguments with these types. Give "
                    "one ladon::arg for each parameter, in the constructor's order");
    } else if constexpr (sizeof...(T) > 0 && !detail::TakesExactly<Class, T...>) {
      static_assert(detail::never<Class>,  //
                    "ladon: the constructor would narrow an argument. Give each ladon::arg its parameter's own type, "
                    "as in ladon::arg<std::size_t>(\"rows\", 4) or ladon::arg(\"scale\", 1.0)");
    } else {
      target = &add_target(std::move(name), typeid(Interface), [args...] {
        using Slots = std::tuple<typename detail::Arg<T>::Slot...>;
        const auto slots = std::make_shared<Slots>(args.initial()...);
        const auto construct = [](auto&... slot) { return detail::construct<Class>(detail::Arg<T>::take(slot)...); };
        Target::Draft draft{{}, [=] { return detail::to_object<Interface>(std::apply(construct, *slots)); }};
        std::apply([&](auto&... slot) { (args.describe(draft.fields, slot), ...); }, *slots);
        return draft;
      });
      target->is_shared_only_ = !detail::can_be_unique<Interface, std::unique_ptr<Class>>;
    }
    return *target;
  }

  template <class Interface, class Result, class... Options>
  Target& add_function(std::string name, const std::function<Result(Options...)>& function) {
    Target* target = nullptr;
    if constexpr (sizeof...(Options) > 1 || !std::is_invocable_v<decltype(function), std::remove_cvref_t<Options>...>) {
      static_assert(detail::never<Result>,  //
                    "ladon: a target's function takes one described struct of options, by value or by const "
                    "reference, or nothing");
    } else if constexpr (std::is_void_v<Result> || std::is_reference_v<Result>) {
      static_assert(detail::never<Result>,  //
                    "ladon: a target's function must return its object, by value or in a smart pointer");
    } else {
      using Returned = typename decltype(detail::as_pointer<Interface>(std::declval<Result>()))::element_type;
      using Offered = std::conditional_t<std::is_void_v<Interface>, Returned, Interface>;
      if constexpr (!std::is_convertible_v<Returned*, Offered*>) {
        static_assert(detail::never<Result>,  //
                      "ladon: in add<Interface>(name, function), what the function returns must derive publicly from "
                      "the interface");
      } else if constexpr (sizeof...(Options) == 0) {
        target = &add_maker<Offered, detail::NoOptions>(
            std::move(name), [function](detail::NoOptions) { return detail::as_pointer<Interface>(function()); });
      } else {
        target = &add_maker<Offered, std::remove_cvref_t<Options>...>(
            std::move(name), [function](std::remove_cvref_t<Options>&&... options) {
              return detail::as_pointer<Interface>(function(std::move(options)...));
            });
      }
    }
    return *target;
  }

  /// `maker` takes the options and returns a smart pointer.
  template <class Interface, class Options, class Maker>
  Target& add_maker(std::string name, const Maker& maker) {
    Target* target = nullptr;
    if constexpr (!Described<Options>) {
      static_assert(detail::never<Options>,  //
                    "ladon: the options of this target must be a described struct. Write LADON_DESCRIBE(Options, "
                    "members...), or declare `void describe(ladon::Fields&, Options&)` in the struct's namespace");
    } else if constexpr (!std::is_default_constructible_v<Options>) {
      static_assert(detail::never<Options>,  //
                    "ladon: the options of this target need a default constructor. Give each member a default");
    } else {
      target = &add_target(std::move(name), typeid(Interface), [maker] {
        auto options = std::make_shared<Options>();
        Target::Draft draft{{}, [maker, options] { return detail::to_object<Interface>(maker(std::move(*options))); }};
        describe(draft.fields, *options);
        return draft;
      });
      target->is_shared_only_ = !detail::can_be_unique<Interface, std::invoke_result_t<Maker, Options>>;
    }
    return *target;
  }

  Target& add_target(std::string name, const std::type_info& interface, std::function<Target::Draft()> draft);

  std::shared_ptr<Catalog> catalog_;
  std::unique_ptr<Instantiator> instantiator_;
};

}  // namespace ladon
