#include "plugins/train/tuning/lora.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <ATen/ops/dropout.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <ladon/codec.h>
#include <ladon/formats.h>

#include "plugins/train/tuning/mismatch.h"

namespace ladon::train {
namespace {

constexpr std::string_view peft_prefix = "base_model.model.";

std::string module_name(const Tunable::Piece& piece) { return piece.name.substr(0, piece.name.rfind('.')); }

// peft's rule for a list of targets.
bool names_module(const std::string& target, const Tunable::Piece& piece) {
  const std::string module = module_name(piece);
  return module == target || module.ends_with('.' + target);
}

std::vector<std::string> last_parts_of(const std::vector<Tunable::Piece>& pieces) {
  std::set<std::string> names;
  for (const Tunable::Piece& piece : pieces) {
    const std::string module = module_name(piece);
    names.insert(module.substr(module.rfind('.') + 1));
  }
  return {names.begin(), names.end()};
}

double lora_scale(double alpha, std::int64_t rank, bool use_rslora) {
  return alpha / (use_rslora ? std::sqrt(rank) : static_cast<double>(rank));
}

// Variants that add tensors, such as DoRA, show in those. These change the arithmetic, or the base, without any.
void refuse_lora_variants(const Config& config) {
  const auto refuse = [&](const char* key) {
    throw Error(fmt::format("its {} of {} is not supported", key, to_inline_yaml(config[key].value())));
  };
  if (config.get<std::string>("peft_type") != "LORA") refuse("peft_type");
  for (const char* key : {"alpha_pattern", "rank_pattern", "layer_replication", "alora_invocation_tokens"}) {
    if (config.contains(key) && !config[key].value().is_null() && config[key].value() != Value(Map())) refuse(key);
  }
  const std::optional<Config> start = config.find("init_lora_weights");
  if (start && start->value().is_string() && start->value() != Value("gaussian")) refuse("init_lora_weights");
}

}  // namespace

Lora::Lora(LoraOptions options, const Tunable& model)
    : options_(std::move(options)), model_(model), targets_(model.pieces()) {
  std::erase_if(targets_, [](const Tunable::Piece& piece) { return !piece.is_projection; });
  if (!options_.target_modules) options_.target_modules = last_parts_of(targets_);
  for (const std::string& target : *options_.target_modules) {
    if (std::ranges::any_of(targets_, [&](const Tunable::Piece& piece) { return names_module(target, piece); }))
      continue;
    throw ArgumentError("target_modules", fmt::format("'{}' names no projection of the model's blocks", target),
                        {suggest(target, last_parts_of(targets_), "they are")});
  }
  std::erase_if(targets_, [&](const Tunable::Piece& piece) {
    return std::ranges::none_of(*options_.target_modules,
                                [&](const std::string& target) { return names_module(target, piece); });
  });
}

double Lora::scale() const { return lora_scale(alpha(), *options_.r, options_.use_rslora); }

std::vector<Layer::Weight> Lora::weights_for(const Tunable::Piece& target) const {
  return {{module_name(target) + ".lora_A.weight", {*options_.r, target.shape[1]}},
          {module_name(target) + ".lora_B.weight", {target.shape[0], *options_.r}}};
}

Layer Lora::adapted(Layer layer) const {
  struct Branch {
    std::size_t matrix;  // Places among the layer's weights. B follows A.
    std::size_t a;
    std::int64_t first_row;
  };
  const std::size_t own = layer.weights.size();
  std::vector<Branch> branches;
  for (const Tunable::Piece& target : targets_) {
    const auto matrix = std::ranges::find(layer.weights, target.weight, &Layer::Weight::name);
    if (matrix == layer.weights.end()) continue;
    branches.push_back(
        {static_cast<std::size_t>(matrix - layer.weights.begin()), layer.weights.size(), target.first_row});
    for (Layer::Weight& weight : weights_for(target)) layer.weights.push_back(std::move(weight));
  }
  if (branches.empty()) return layer;

  layer.forward = [this, own, branches, base = std::move(layer.forward)](
                      const at::Tensor& input, std::span<const at::Tensor> weights, bool training) {
    const auto add_branches = [&](const at::Tensor& rows, const at::Tensor& matrix, const at::Tensor& product) {
      for (const Branch& branch : branches) {
        if (!matrix.is_same(weights[branch.matrix])) continue;
        const at::Tensor narrow = at::linear(at::dropout(rows, options_.dropout, training), weights[branch.a]);
        const at::Tensor update = at::linear(narrow, weights[branch.a + 1]);
        product.narrow(-1, branch.first_row, update.size(-1)).add_(update, scale());
      }
    };
    return model_.with_hook(add_branches, [&] { return base(input, weights.first(own), training); });
  };
  return layer;
}

Tensors Lora::initial_weights() const {
  Tensors adapter;
  for (const Tunable::Piece& target : targets_) {
    const std::vector<Layer::Weight> pair = weights_for(target);
    const double bound = 1 / std::sqrt(target.shape[1]);  // That of torch.nn.Linear.
    adapter[pair[0].name] = at::empty(pair[0].shape).uniform_(-bound, bound);
    adapter[pair[1].name] = at::zeros(pair[1].shape);
  }
  return adapter;
}

Tensors Lora::merged(Tensors base, const Tensors& adapter) const {
  std::set<std::string> copied;
  for (const Tunable::Piece& target : targets_) {
    at::Tensor& weight = base.at(target.weight);
    if (copied.insert(target.weight).second) weight = weight.to(at::kFloat, /*non_blocking=*/false, /*copy=*/true);
    const std::vector<Layer::Weight> pair = weights_for(target);
    weight.narrow(0, target.first_row, target.shape[0])
        .addmm_(adapter.at(pair[1].name).cpu(), adapter.at(pair[0].name).cpu(), /*beta=*/1, scale());
  }
  return base;
}

Tensors Lora::to_stored(const Tensors& adapter) {
  Tensors stored;
  for (const auto& [name, tensor] : adapter) stored[fmt::format("{}{}", peft_prefix, name)] = tensor;
  return stored;
}

std::string Lora::config(const std::optional<ModelName>& base) const {
  return to_json(Map{{"peft_type", "LORA"},
                     {"task_type", "CAUSAL_LM"},
                     {"base_model_name_or_path", base ? Value(base->name) : Value()},
                     {"revision", base && base->revision ? Value(*base->revision) : Value()},
                     {"r", *options_.r},
                     {"lora_alpha", alpha()},
                     {"lora_dropout", options_.dropout},
                     {"use_rslora", options_.use_rslora},
                     {"target_modules", Codec<std::vector<std::string>>::write(*options_.target_modules)},
                     {"fan_in_fan_out", targets_.front().is_stored_transposed},
                     {"bias", "none"},
                     {"inference_mode", true}});
}

Tensors Lora::read(const std::filesystem::path& folder) const {
  const Config config(load(folder / config_file));
  refuse_lora_variants(config);
  const auto rank = config.get<std::int64_t>("r");
  const auto its_alpha = config.get<double>("lora_alpha");
  const bool use_rslora = config.get("use_rslora", false);
  const std::string settings =
      fmt::format("its settings are lora.r={} lora.alpha={} lora.use_rslora={} lora.target_modules={}", rank, its_alpha,
                  use_rslora, to_inline_yaml(config["target_modules"].value()));
  if (rank != *options_.r || lora_scale(its_alpha, rank, use_rslora) != scale()) {
    throw Error(Diagnostic{.message = "the adapter has another rank or scale", .notes = {settings}});
  }

  Tensors expected;
  for (const Tunable::Piece& target : targets_) {
    for (const auto& [name, shape] : weights_for(target)) expected[name] = at::empty(shape);
  }
  Tensors adapter;
  for (const auto& [name, tensor] : read_safetensors(folder / fmt::format("{}.safetensors", part))) {
    adapter[name.substr(name.starts_with(peft_prefix) ? peft_prefix.size() : 0)] = tensor;
  }
  if (const Mismatch mismatch(expected, adapter); !mismatch.empty()) {
    Diagnostic fault{.message = "the adapter has other tensors", .notes = mismatch.lines(4)};
    fault.notes.push_back(settings);
    throw Error(std::move(fault));
  }
  return adapter;
}

Error adapter_without_lora() {
  return Error(Diagnostic{.message = "it is a LoRA adapter, and lora.r is not set",
                          .notes = {"mode=merge adds an adapter to its base, which gives whole weights"}});
}

ConfigError lora_without_language_model(const Job& job) {
  return job.config()["trainer.lora.r"].error(
      fmt::format("LoRA adapts ladon's language models, and {} is none",
                  job.config().get<std::string>("network._target_")),
      {"choose network=pretrained, or train a part of this network with freeze"});
}

}  // namespace ladon::train
