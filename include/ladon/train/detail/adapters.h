#pragma once

// The classes that torch_parts.h writes for a user's module and data set.

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <ladon/registry.h>
#include <ladon/train/dataset.h>
#include <ladon/train/network.h>

namespace ladon::train::detail {

using ladon::detail::never;

template <class Module>
struct Unwrapped : std::type_identity<Module> {};
template <class Holder>
  requires requires { typename Holder::ContainedType; }
struct Unwrapped<Holder> : std::type_identity<typename Holder::ContainedType> {};

template <class Module>
class ModuleAdapter : public Network {
 public:
  explicit ModuleAdapter(std::shared_ptr<Module> module) : module_(std::move(module)) {}

  std::shared_ptr<torch::nn::Module> module() override { return module_; }

  at::Tensor forward([[maybe_unused]] const at::Tensor& inputs) override {
    if constexpr (has_forward) {
      // A forward may take a reference that is not const.
      at::Tensor handle = inputs;  // NOLINT(performance-unnecessary-copy-initialization)
      return module_->forward(handle);
    } else {
      throw Error(type_name(typeid(Module)) + " has no forward from one tensor to one tensor");
    }
  }

  void step(StepContext& step) override {
    if constexpr (has_step) {
      module_->step(step);
    } else {
      Network::step(step);
    }
  }

 private:
  static constexpr bool has_forward = requires(Module& module, at::Tensor inputs) {
    { module.forward(inputs) } -> std::convertible_to<at::Tensor>;
  };
  static constexpr bool has_step = requires(Module& module, StepContext& context) { module.step(context); };
  static_assert(has_forward || has_step,  //
                "ladon: a module needs a public `Tensor forward(Tensor)`. For any other forward, give it a public "
                "`void step(ladon::train::StepContext&)`");

  std::shared_ptr<Module> module_;
};

template <class Example>
Tensors name_tensors(const Example& example) {
  if constexpr (std::same_as<Example, at::Tensor>) {
    return {{"inputs", example}};
  } else if constexpr (requires { at::Tensor(example.data), at::Tensor(example.target); }) {
    return {{"inputs", example.data}, {"targets", example.target}};
  } else if constexpr (requires { at::Tensor(example.data); } && !requires { example.target; }) {
    return {{"inputs", example.data}};
  } else if constexpr (requires { std::string(example.begin()->first), at::Tensor(example.begin()->second); }) {
    return {example.begin(), example.end()};
  } else {
    static_assert(never<Example>,  //
                  "ladon: a data set's `get` must return a torch::data::Example of tensors, one tensor, or a map from "
                  "names to tensors such as ladon::Tensors");
  }
}

template <class Set>
class DatasetAdapter : public Dataset {
 public:
  explicit DatasetAdapter(std::shared_ptr<Set> set) : set_(std::move(set)) {}

  std::int64_t size() const override {
    const std::optional size(set_->size());
    return size ? static_cast<std::int64_t>(*size) : unknown_size;
  }

  // What libtorch's `map` makes of a data set has only `get_batch`.
  Tensors get(std::int64_t index) override {
    const auto place = static_cast<std::size_t>(index);
    if constexpr (requires { set_->get(place); }) {
      return name_tensors(set_->get(place));
    } else if constexpr (requires { set_->get_batch({place}).front(); }) {
      return name_tensors(set_->get_batch({place}).front());
    } else if constexpr (requires { set_->get_batch({place}); }) {
      Tensors stacked = name_tensors(set_->get_batch({place}));
      for (auto& [name, tensor] : stacked) tensor = tensor[0];
      return stacked;
    } else {
      static_assert(never<Set>, "ladon: a data set needs a public `get(std::size_t index)`");
    }
  }

  Tensors collate(const std::vector<Tensors>& examples) override {
    if constexpr (requires { &Set::collate; }) {
      return set_->collate(examples);
    } else {
      return stack_examples(examples);
    }
  }

 private:
  std::shared_ptr<Set> set_;
};

/// An adapter that has the constructors of the class that it adapts, so that Registry::add can treat it as that class.
template <class Adapter, class Class>
struct Constructed : Adapter {
  template <class... Given>
    requires ladon::detail::Takes<Class, Given...>
  explicit Constructed(Given&&... given) : Adapter(ladon::detail::construct<Class>(std::forward<Given>(given)...)) {}
};

template <class Adapter, class Class>
struct ConstructedFromOptions : Constructed<Adapter, Class> {
  using Options = typename Class::Options;
  using Constructed<Adapter, Class>::Constructed;
};

template <class Interface, class Adapter, class Class, class... Args>
Target& add_adapted(Registry& registry, std::string name, const Args&... arguments) {
  if constexpr (sizeof...(Args) == 0 && requires { typename Class::Options; }) {
    return registry.add<Interface, ConstructedFromOptions<Adapter, Class>>(std::move(name));
  } else {
    return registry.add<Interface, Constructed<Adapter, Class>>(std::move(name), arguments...);
  }
}

}  // namespace ladon::train::detail
