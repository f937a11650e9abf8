// A TorchScript file as a network. A tree of torch::nn::Modules mirrors the script's, with the same names and tensors,
// so the trainer treats it as any other module.

#include <filesystem>
#include <set>
#include <span>

#include <ATen/core/ivalue.h>
#include <fmt/format.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/ir/constants.h>
#include <torch/csrc/jit/passes/inliner.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/nn/module.h>

#include <ladon/job.h>
#include <ladon/log.h>
#include <ladon/torch/device.h>
#include <ladon/train/network.h>

#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

namespace jit = torch::jit;

jit::Module load_script(const std::filesystem::path& file, c10::Device device) {
  if (!std::filesystem::is_regular_file(file)) {
    throw ArgumentError("file", fmt::format("there is no file {}", file.string()));
  }
  declare_data(file);
  try {
    return jit::load(file.string(), device);
  } catch (const std::exception& error) {
    const auto* own = dynamic_cast<const c10::Error*>(&error);
    throw ArgumentError("file",
                        fmt::format("cannot read {} as TorchScript: {}", file.string(),
                                    own != nullptr ? own->what_without_backtrace() : error.what()),
                        {"torch.jit.script(module).save(FILE) writes such a file; torch.save and torch.export do not"});
  }
}

// The value of a node's argument, if it has one of that name and the value is a constant.
std::optional<c10::IValue> constant_argument(const jit::Node& node, const std::string& name) {
  const c10::FunctionSchema* schema = node.maybeSchema();
  const std::optional<int> place = schema != nullptr ? schema->argumentIndexWithName(name) : std::nullopt;
  return place ? jit::toIValue(node.input(static_cast<std::size_t>(*place))) : std::nullopt;
}

// The mode that a node is fixed in, if the mode matters to it.
std::optional<bool> fixed_mode(const jit::Node& node) {
  for (const char* rate : {"p", "dropout"}) {
    if (const auto value = constant_argument(node, rate); value && value->isDouble() && value->toDouble() == 0)
      return {};
  }
  if (const auto mean = constant_argument(node, "running_mean"); mean && mean->isNone()) return {};
  for (const char* flag : {"train", "training", "use_input_stats"}) {
    if (const auto value = constant_argument(node, flag); value && value->isBool()) return value->toBool();
  }
  return {};
}

// Tracing records one mode for good. A script asks for its mode, and has any such constant within a branch.
void check_traced_mode(const jit::Module& script, const std::filesystem::path& file) {
  const std::shared_ptr<jit::Graph> graph = script.get_method("forward").graph()->copy();
  jit::Inline(*graph);
  std::set<std::string> evaluating;
  for (const jit::Node* node : graph->nodes()) {
    const std::optional<bool> is_training = fixed_mode(*node);
    if (!is_training) continue;
    if (*is_training) {
      throw ArgumentError("file",
                          fmt::format("{} is fixed in training mode, so validations would be in that mode too",
                                      node->kind().toUnqualString()),
                          {"tracing records one mode; torch.jit.script keeps both"});
    }
    evaluating.insert(node->kind().toUnqualString());
  }
  for (const std::string& operation : evaluating) {
    log::warn(fmt::format("In {}, {} is fixed in evaluation mode, also for training; torch.jit.script keeps both modes",
                          file.string(), operation));
  }
}

class ScriptMirror final : public torch::nn::Module {
 public:
  explicit ScriptMirror(const jit::Module& script) : script_(script) {
    for (const auto& [name, tensor] : script.named_parameters(/*recurse=*/false)) {
      register_parameter(name, tensor, tensor.requires_grad());
    }
    for (const auto& [name, tensor] : script.named_buffers(/*recurse=*/false)) register_buffer(name, tensor.detach());
    for (const auto& [name, child] : script.named_children()) {
      parts_.push_back(register_module(name, std::make_shared<ScriptMirror>(child)));
    }
  }

  /// Precedes a call of the script, and gives it the mode and the buffers.
  void lend() {
    if (script_.hasattr("training")) script_.setattr("training", is_training());
    for (const auto& buffer : named_buffers(/*recurse=*/false)) script_.setattr(buffer.key(), buffer.value().detach());
    others_.clear();
    const c10::ClassTypePtr type = script_.type();
    for (std::size_t slot = 0; slot < type->numAttributes(); ++slot) {
      if (type->is_parameter(slot) || type->is_buffer(slot)) continue;
      const c10::IValue& value = script_._ivalue()->getSlot(slot);
      others_.push_back({slot, value, version_of(value)});
    }
    for (const auto& part : parts_) part->lend();
  }

  /// Follows the call, which may have assigned to a buffer. Adds the other attributes that it changed to `changed`.
  void take_back(const std::string& prefix, std::set<std::string>& changed) {
    for (const auto& buffer : named_buffers(/*recurse=*/false)) {
      buffer.value().set_data(script_.attr(buffer.key()).toTensor().detach());
    }
    for (const Attribute& before : others_) {
      const c10::IValue& now = script_._ivalue()->getSlot(before.slot);
      const bool is_same = now.isScalar() ? now == before.value : now.is(before.value);
      if (is_same && version_of(now) == before.version) continue;
      changed.insert(prefix + script_.type()->getAttributeName(before.slot));
    }
    for (std::size_t i = 0; const auto& child : named_children())
      parts_[i++]->take_back(prefix + child.key() + '.', changed);
  }

 private:
  struct Attribute {
    std::size_t slot;
    c10::IValue value;
    std::int64_t version;
  };

  // It changes when the value is changed in place.
  static std::int64_t version_of(const c10::IValue& value) {
    if (value.isList()) return std::ssize(value.toListRef());
    return value.isTensor() && value.toTensor().defined() ? value.toTensor()._version() : 0;
  }

  jit::Module script_;
  std::vector<std::shared_ptr<ScriptMirror>> parts_;
  std::vector<Attribute> others_;
};

class TorchScript final : public Network {
 public:
  struct Options {
    std::filesystem::path file;
    c10::Device device = c10::kCPU;
  };

  explicit TorchScript(const Options& options)
      : script_(load_script(options.file, options.device)), mirror_(std::make_shared<ScriptMirror>(script_)) {
    if (!script_.find_method("forward")) throw ArgumentError("file", "the module has no method forward");
    check_traced_mode(script_, options.file);
    const std::vector<c10::Argument>& arguments = script_.get_method("forward").function().getSchema().arguments();
    for (const c10::Argument& argument : std::span(arguments).subspan(1)) {
      (argument.default_value() ? optional_ : required_).push_back(argument.name());
    }
    // A forward that is given the targets tends to return a loss, and not the outputs that are scored here.
    std::erase(optional_, "targets");
  }

  std::shared_ptr<torch::nn::Module> module() override { return mirror_; }
  at::Tensor forward(const at::Tensor& inputs) override { return call({inputs}); }

  void step(StepContext& step) override {
    step.minimize([&](const NamedBatch& batch) {
      jit::Kwargs named;
      const bool takes_inputs = required_.size() == 1 && batch.tensors.contains("inputs");
      for (const std::string& name : required_) named[name] = batch[takes_inputs ? "inputs" : name];
      for (const std::string& name : optional_) {
        if (batch.tensors.contains(name)) named[name] = batch[name];
      }
      return step.score(call({}, named), batch["targets"]);
    });
  }

 private:
  at::Tensor call(std::vector<c10::IValue> arguments, const jit::Kwargs& named = {}) {
    // The optimiser rewrites a graph after its first calls, so a resumed run would round differently.
    const jit::GraphOptimizerEnabledGuard unoptimized(false);
    mirror_->lend();
    const c10::IValue result = script_.forward(std::move(arguments), named);
    std::set<std::string> changed;
    mirror_->take_back("", changed);
    for (const std::string& name : changed) {
      if (!reported_.insert(name).second) continue;
      log::warn(fmt::format("The script changes its attribute '{}', which is no buffer, so checkpoints lack it", name));
    }
    if (!result.isTensor()) {
      throw Error(fmt::format("the script's forward must return one tensor, and returns a {}", result.tagKind()));
    }
    return result.toTensor();
  }

  jit::Module script_;
  std::shared_ptr<ScriptMirror> mirror_;
  std::vector<std::string> required_;  // The arguments of forward that have no default.
  std::vector<std::string> optional_;
  std::set<std::string> reported_;
};

void describe(Fields& field, TorchScript::Options& options) {
  field("file", options.file).help("What torch.jit.save wrote").required();
  field("device", options.device).help("Where a traced file's constants go; it should be the run's device");
}

}  // namespace

void add_torch_script(Registry& registry) {
  registry.add<Network, TorchScript>("ladon.train.TorchScript").help("A module that PyTorch has scripted or traced");
}

}  // namespace ladon::train
