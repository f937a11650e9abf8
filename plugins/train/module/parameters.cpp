#include "plugins/train/module/parameters.h"

#include <algorithm>
#include <map>
#include <regex>

#include <fmt/format.h>
#include <torch/nn/module.h>

#include <ladon/train/own_loop.h>

namespace ladon::train {
namespace {

std::regex compile_pattern(const std::string& pattern) {
  try {
    return std::regex(pattern);
  } catch (const std::regex_error& error) {
    throw Error(Diagnostic{.message = fmt::format("'{}' is no regular expression: {}", pattern, error.what()),
                           .notes = {"any text is .* and a dot is \\."}});
  }
}

}  // namespace

std::vector<ModuleParameter> parameters_of(const torch::nn::Module& module) {
  std::vector<ModuleParameter> parameters;
  std::map<const c10::TensorImpl*, std::size_t> places;
  for (const auto& named : module.named_parameters()) {
    const auto [place, is_new] = places.emplace(named.value().unsafeGetTensorImpl(), parameters.size());
    if (is_new) parameters.push_back({{}, named.value()});
    parameters[place->second].names.push_back(named.key());
  }
  return parameters;
}

std::vector<at::Tensor> buffers_of(const torch::nn::Module& module) { return module.buffers(); }

void move_module(torch::nn::Module& module, c10::Device device) { module.to(device); }

std::vector<ModuleParameter> matching(const std::vector<ModuleParameter>& parameters,
                                      const std::vector<std::string>& patterns) {
  std::vector<bool> is_matched(parameters.size());
  for (const std::string& pattern : patterns) {
    const std::regex regex = compile_pattern(pattern);
    const auto matches = [&](const std::string& name) { return std::regex_match(name, regex); };
    bool is_used = false;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (std::ranges::any_of(parameters[i].names, matches)) is_matched[i] = is_used = true;
    }
    if (is_used) continue;
    std::vector<std::string> names;
    for (const ModuleParameter& parameter : parameters) names.push_back(parameter.name());
    throw Error(Diagnostic{.message = fmt::format("'{}' matches no parameter's whole name", pattern),
                           .notes = {suggest(pattern, names, "the names are")}});
  }
  std::vector<ModuleParameter> matched;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (is_matched[i]) matched.push_back(parameters[i]);
  }
  return matched;
}

void put_in_evaluation_mode(torch::nn::Module& module, const std::vector<std::string>& patterns) {
  const auto submodules = module.named_modules("", /*include_self=*/false);
  for (const std::string& pattern : patterns) {
    const std::regex regex = compile_pattern(pattern);
    bool is_used = false;
    for (const auto& named : submodules) {
      if (!std::regex_match(named.key(), regex)) continue;
      named.value()->eval();
      is_used = true;
    }
    if (is_used) continue;
    throw Error(Diagnostic{.message = fmt::format("'{}' matches no submodule's whole name", pattern),
                           .notes = {suggest(pattern, submodules.keys(), "the names are")}});
  }
}

EvaluationMode::EvaluationMode(torch::nn::Module& module) : modes_{{&module, module.is_training()}} {
  for (const auto& each : module.modules(/*include_self=*/false)) modes_.emplace_back(each.get(), each->is_training());
  module.eval();
}

EvaluationMode::~EvaluationMode() {
  for (const auto& [module, was_training] : modes_) {
    if (module->is_training() != was_training) module->train(was_training);
  }
}

Tensors module_state(const torch::nn::Module& module) {
  Tensors state;
  for (const auto& named : module.named_parameters()) state[named.key()] = named.value().detach();
  for (const auto& named : module.named_buffers()) state[named.key()] = named.value().detach();
  return state;
}

void load_module_state(torch::nn::Module& module, const Tensors& state) {
  const Tensors own = module_state(module);
  for (const auto& [name, tensor] : own) require_tensor(state, name, tensor.sizes());
  for (const auto& [name, tensor] : state) {
    if (!own.contains(name)) throw Error(fmt::format("the module has no use for the tensor '{}'", name));
  }
  for (const auto& [name, tensor] : own) tensor.copy_(state.at(name));
}

}  // namespace ladon::train
