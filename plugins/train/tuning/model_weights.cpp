#include "plugins/train/tuning/model_weights.h"

#include <algorithm>
#include <set>

#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>
#include <fmt/format.h>

#include <ladon/torch/random.h>

#include "plugins/train/messages.h"
#include "plugins/train/module/parameters.h"

namespace ladon::train {
namespace {

std::int64_t count_values(const FrozenWeights::Shapes& shapes) {
  std::int64_t count = 0;
  for (const auto& [name, shape] : shapes) count += c10::multiply_integers(shape);
  return count;
}

}  // namespace

ModelWeights::ModelWeights(const Job& job, const Settings& settings, Model& model, const DataInfo& data,
                           c10::Device device, std::uint64_t seed)
    : model_(model), tunable_(dynamic_cast<const Tunable*>(&model)), seed_(seed) {
  const Config& config = job.config();
  blame(config["network"], [&] { layers_ = model.layers(data); });
  shapes_ = shapes_in(layers_);

  FrozenWeights::Shapes frozen;
  if (settings.lora.r) {
    if (tunable_ == nullptr) throw lora_without_language_model(job);
    blame(config["trainer.lora"].follow(), [&] { lora_.emplace(settings.lora, *tunable_); });
    for (Layer& layer : layers_) layer = lora_->adapted(std::move(layer));
    frozen = shapes_;
  } else if (!settings.freeze.empty()) {
    blame(config["trainer.freeze"], [&] {
      frozen = choose_frozen(settings.freeze);
      if (frozen == shapes_ && settings.mode == Mode::train) throw Error("this leaves no parameter to train");
    });
  }
  frozen_.emplace(std::move(frozen), device, dtype_of(settings.dtype));
}

// The patterns see the names in a language model's files, where q_proj is not yet stacked with k_proj and v_proj.
FrozenWeights::Shapes ModelWeights::choose_frozen(const std::vector<std::string>& patterns) const {
  std::map<std::string, std::string> weight_of;
  if (tunable_ != nullptr) {
    for (const Tunable::Piece& piece : tunable_->pieces()) weight_of[piece.name] = piece.weight;
  } else {
    for (const auto& [name, shape] : shapes_) weight_of[name] = name;
  }
  std::vector<ModuleParameter> pieces;
  for (const auto& [name, weight] : weight_of) pieces.push_back({{name}, {}});

  FrozenWeights::Shapes frozen;
  std::map<std::string, std::string> frozen_piece_of;
  for (const ModuleParameter& piece : matching(pieces, patterns)) {
    const std::string weight = weight_of.extract(piece.name()).mapped();
    frozen[weight] = shapes_.at(weight);
    frozen_piece_of[weight] = piece.name();
  }
  for (const auto& [name, weight] : weight_of) {
    if (!frozen.contains(weight)) continue;
    throw Error(
        Diagnostic{.message = fmt::format("'{}' and '{}' are trained as one matrix, so both or neither must be frozen",
                                          frozen_piece_of.at(weight), name),
                   .notes = {"lora.target_modules can name one of them alone"}});
  }
  return frozen;
}

void ModelWeights::fill(Workload& workload) {
  for (const Layer& layer : layers_) {
    const Layer& bound = workload.layers.emplace_back(frozen_->bound(layer));
    workload.frozen_sizes.push_back(count_values(shapes_in({layer})) - count_values(shapes_in({bound})));
  }
}

std::int64_t ModelWeights::count() const { return count_values(shapes_in(layers_)); }
std::int64_t ModelWeights::count_frozen() const { return count_values(frozen_->shapes()); }

Tensors ModelWeights::stored_like() const {
  Tensors weights;
  for (const auto& [name, shape] : shapes_) weights[name] = at::empty(shape);
  return model_.to_stored(std::move(weights));
}

Tensors ModelWeights::initial_weights() const {
  at::manual_seed(derive_seed(seed_, "weights"));
  return model_.initial_weights();
}

Tensors ModelWeights::start(Tensors weights, Base base) {
  frozen_->take_from(weights);
  if (!lora_) return weights;
  base_ = std::move(base);
  base_.checksum = frozen_->checksum();
  at::manual_seed(derive_seed(seed_, "lora"));
  return lora_->initial_weights();
}

Tensors ModelWeights::start_afresh() {
  return start(initial_weights(), {.origin = tunable_ != nullptr ? tunable_->origin() : std::nullopt});
}

Tensors ModelWeights::start_from(Tensors stored, const std::optional<ModelName>& origin) {
  Tensors weights = model_.from_stored(std::move(stored));
  for (const auto& [name, tensor] : weights) {
    if (!shapes_.contains(name)) throw Error(fmt::format("the model has no use for the tensor '{}'", name));
  }
  return start(std::move(weights), {.origin = origin, .is_initial = false});
}

Tensors ModelWeights::start_from_part(Tensors stored) {
  stored.merge(model_.to_stored(initial_weights()));
  return start_from(std::move(stored), std::nullopt);
}

Tensors ModelWeights::start_from_adapter(const std::filesystem::path& folder) {
  if (!lora_) throw adapter_without_lora();
  Tensors adapter = lora_->read(folder);
  start_afresh();
  if (std::filesystem::exists(folder / "state.json")) require_base_of(Checkpoint(folder));
  return adapter;
}

void ModelWeights::store(const Tensors& trained, CheckpointDraft& draft) const {
  if (lora_) {
    draft.parts[Lora::part] = Lora::to_stored(trained);
    draft.files[Lora::config_file] = lora_->config(base_.origin);
    draft.state.set("base", Map{{"sha256", base_.checksum}, {"is_initial", base_.is_initial}});
    return;
  }
  Tensors weights = frozen_->values();
  if (!weights.empty()) draft.state.set("frozen", Codec<std::vector<std::string>>::write(names_in(weights)));
  weights.insert(trained.begin(), trained.end());
  draft.parts["model"] = model_.to_stored(std::move(weights));
}

Checkpoint::Files ModelWeights::files() const {
  Checkpoint::Files files = model_.files();
  if (lora_) files[Lora::base_config_file] = files.extract("config.json").mapped();
  return files;
}

Tensors ModelWeights::read(const Checkpoint& checkpoint, const std::function<void()>& load_init_from) {
  if (!checkpoint.has(Lora::part)) return start_from(checkpoint.read("model"), std::nullopt);
  if (!lora_) throw adapter_without_lora();
  Tensors adapter = lora_->read(checkpoint.folder());
  if (checkpoint.state().get<std::string>("base.sha256") == base_.checksum) return adapter;
  if (checkpoint.state().get<bool>("base.is_initial")) {
    start_afresh();
  } else {
    load_init_from();
  }
  require_base_of(checkpoint);
  return adapter;
}

void ModelWeights::require_base_of(const Checkpoint& checkpoint) const {
  if (checkpoint.state().get<std::string>("base.sha256") == base_.checksum) return;
  throw Error(Diagnostic{
      .message = fmt::format("the adapter was trained on other weights than {} now gives",
                             base_.is_initial ? "the network" : "init_from"),
      .notes = {"a LoRA checkpoint does not hold its base; name the same folder, or the same commit on the hub"}});
}

void ModelWeights::require_same_training(const Checkpoint& checkpoint) const {
  const auto refuse = [](std::string message) {
    throw Error(Diagnostic{.message = std::move(message),
                           .notes = {"init_from starts a run from a checkpoint's weights, with a new optimiser"}});
  };
  if (lora_ && !checkpoint.has(Lora::part)) refuse("its run trained without LoRA");
  for (const std::string& name : checkpoint.state().get("frozen", std::vector<std::string>())) {
    if (frozen_->shapes().contains(name)) continue;
    refuse(fmt::format("'{}' was frozen, so the optimiser has no state for it", name));
  }
}

Tensors ModelWeights::merged(const Tensors& adapter) const {
  return model_.to_stored(lora_->merged(frozen_->values(), adapter));
}

}  // namespace ladon::train
