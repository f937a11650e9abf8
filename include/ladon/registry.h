#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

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
};

namespace detail {

struct NoOptions {};
inline void describe(Fields&, NoOptions&) {}

/// What a function returned, as the object that it stands for.
template <class Result>
auto share(Result&& result) {
  if constexpr (requires { typename Result::element_type; }) {
    return std::shared_ptr<typename Result::element_type>(std::forward<Result>(result));
  } else if constexpr (is_plain<Result>) {
    return std::make_shared<Value>(Codec<Result>::write(result));
  } else {
    return std::make_shared<Result>(std::forward<Result>(result));
  }
}

}  // namespace detail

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
    static_assert(std::is_base_of_v<Interface, Class>, "the class must implement the interface");
    Target* target = nullptr;
    if constexpr (Described<Class>) {
      target = &add_maker<Interface, Class>(std::move(name), &make<Class, Class>);
    } else if constexpr (requires { typename Class::Options; }) {
      target = &add_maker<Interface, typename Class::Options>(std::move(name), &make<Class, typename Class::Options>);
    } else {
      target = &add_maker<Interface, detail::NoOptions>(std::move(name),
                                                        [](detail::NoOptions) { return std::make_shared<Class>(); });
    }
    if constexpr (requires(Uses& uses) { Class::declare(uses); }) target->declare_ = Class::declare;
    return *target;
  }

  /// Registers a function or a lambda that takes described options, or nothing. It returns a smart pointer, an object
  /// of any other class, or a plain value such as a number or a list, which then serves any argument that it fits.
  /// The interface is what it returns, unless one is given: `add<Schedule>("name", make_warmup)`.
  template <class Interface = void, class Function>
  Target& add(std::string name, Function function) {
    return add_function<Interface>(std::move(name), std::function(std::move(function)));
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

  template <class Class, class Options>
  static std::shared_ptr<Class> make(Options&& options) {
    return std::make_shared<Class>(std::forward<Options>(options));
  }

  template <class Interface, class Result, class... Options>
  Target& add_function(std::string name, const std::function<Result(Options...)>& function) {
    static_assert(sizeof...(Options) <= 1, "the function must take one struct of options, or nothing");
    using Returned = typename decltype(detail::share(std::declval<Result>()))::element_type;
    using Offered = std::conditional_t<std::is_void_v<Interface>, Returned, Interface>;
    if constexpr (sizeof...(Options) == 0) {
      return add_maker<Offered, detail::NoOptions>(std::move(name),
                                                   [function](detail::NoOptions) { return detail::share(function()); });
    } else {
      return add_maker<Offered, std::remove_cvref_t<Options>...>(
          std::move(name),
          [function]<class Given>(Given&& options) { return detail::share(function(std::forward<Given>(options))); });
    }
  }

  template <class Interface, class Options, class Maker>
  Target& add_maker(std::string name, const Maker& maker) {
    static_assert(Described<Options>, "declare `void describe(ladon::Fields&, Options&)` beside the options");
    return add_target(std::move(name), typeid(Interface), [maker] {
      auto options = std::make_shared<Options>();
      Target::Draft draft{{},
                          [maker, options] { return Object(std::shared_ptr<Interface>(maker(std::move(*options)))); }};
      describe(draft.fields, *options);
      return draft;
    });
  }

  Target& add_target(std::string name, const std::type_info& interface, std::function<Target::Draft()> draft);

  std::shared_ptr<Catalog> catalog_;
  std::unique_ptr<Instantiator> instantiator_;
};

}  // namespace ladon
