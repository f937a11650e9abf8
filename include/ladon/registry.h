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

namespace ladon {

class Job;
struct Manifest;

/// Something that a config can name by `_target_`.
class Target {
 public:
  Target& help(std::string text);
  /// Another name for the same target, such as the Python class that existing configs name.
  Target& alias(std::string name);

 private:
  friend class Registry;

  /// Options with their defaults, tied to `fields`, and the call that consumes them.
  struct Draft {
    Fields fields;
    std::function<Object()> construct;
  };

  bool answers_to(const std::string& name) const;

  std::vector<std::string> names_;
  std::string help_;
  const std::type_info* interface_ = nullptr;
  std::function<Draft()> draft_;
};

/// The targets that configs may build: those added in code, and those of the plugins in its folders.
///
///     registry.add<Schedule, Warmup>("demo.Warmup");
///     std::shared_ptr<Schedule> schedule = registry.instantiate<Schedule>(config["schedule"], {{"steps", 10}});
///
/// A plugin's library is opened when one of its targets is first built, and is never closed. Not thread-safe.
class Registry : public Builder {
 public:
  explicit Registry(std::vector<std::filesystem::path> plugin_folders = {});
  ~Registry() override;

  /// Registers a class. It is constructed from its described `Options` if it has any, and by default otherwise.
  /// A struct that is itself described is its own options: `add<Settings>("name")`.
  template <class Interface, class Class = Interface>
  Target& add(std::string name) {
    static_assert(std::is_base_of_v<Interface, Class>, "the class must implement the interface");
    if constexpr (requires { typename Class::Options; } && !Described<Class>) {
      return add_factory<Interface, typename Class::Options>(std::move(name), make<Class, typename Class::Options>);
    } else if constexpr (Described<Class>) {
      return add_factory<Interface, Class>(std::move(name), make<Class, Class>);
    } else {
      return add_target(std::move(name), typeid(Interface), [] {
        return Target::Draft{{}, [] { return Object(std::shared_ptr<Interface>(std::make_shared<Class>())); }};
      });
    }
  }

  /// Registers a function from described options to an object.
  template <class Interface, class Options>
  Target& add(std::string name, std::shared_ptr<Interface> (*function)(Options)) {
    return add_factory<Interface, std::remove_cvref_t<Options>>(std::move(name), function);
  }

  /// Has `prepare` called in each rank, before the first target is built after this call. It is how a plugin applies
  /// the job's seed and settings to a library. A plugin's calls count as soon as anything has loaded its library.
  void on_job(std::function<void(const Job&)> prepare);
  /// The job that on_job's functions receive. It must outlive every later build.
  void set_job(const Job* job);

  /// Throws the ConfigError that instantiate would if `node` names no target of this kind. It opens no library.
  template <class Interface>
  void check_target(const Config& node) {
    check_target(node, typeid(Interface));
  }

  /// A map from each target's name to its aliases, interface, help and arguments. It opens no library.
  Value catalog();

 private:
  struct State;

  template <class Class, class Options>
  static std::shared_ptr<Class> make(Options&& options) {
    return std::make_shared<Class>(std::forward<Options>(options));
  }

  template <class Interface, class Options, class Factory>
  Target& add_factory(std::string name, Factory factory) {
    static_assert(Described<Options>, "declare `void describe(ladon::Fields&, Options&)` beside the options");
    return add_target(std::move(name), typeid(Interface), [factory] {
      auto options = std::make_shared<Options>();
      Target::Draft draft{
          {}, [factory, options] { return Object(std::shared_ptr<Interface>(factory(std::move(*options)))); }};
      describe(draft.fields, *options);
      return draft;
    });
  }

  Target& add_target(std::string name, const std::type_info& interface, std::function<Target::Draft()> draft);
  void check_target(const Config& node, const std::type_info& interface);
  Object build(const Config& use, const std::type_info& interface, const Arguments& arguments) override;
  /// Null for a plugin's target, unless `opens_plugin`.
  const Target* locate(const Config& name_node, const std::type_info& interface, bool opens_plugin);
  void open(const Manifest& manifest);

  std::unique_ptr<State> state_;
};

}  // namespace ladon
