#include "plugins/lm/models/trainable_model.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/formats.h>

#include "plugins/lm/kernels/attention.h"
#include "plugins/lm/models/architectures/table.h"

namespace ladon::lm {
namespace {

using Weights = Architecture::Weights;

std::vector<train::Layer::Weight> weights_of(std::initializer_list<std::vector<WeightSpec>> groups) {
  std::vector<train::Layer::Weight> weights;
  for (const std::vector<WeightSpec>& specs : groups) {
    for (const WeightSpec& spec : specs) weights.push_back({spec.name, spec.shape()});
  }
  return weights;
}

}  // namespace

std::vector<train::Layer> TrainableModel::layers(const train::DataInfo& data) {
  if (data.task != train::Task::next_token) {
    throw Error(Diagnostic{.message = "a language model learns from tokens, and this data has none",
                           .notes = {"choose data=text, data=jsonl or data=tokens"}});
  }
  Value config = source_.config(data);
  // transformers loads a model in the type that config.json names, which has to be that of the trainer's weights.
  config.edit_map().erase("torch_dtype");
  config.edit_map().set("dtype", "float32");
  source_.files["config.json"] = to_json(config);
  architecture_ = read_architecture(Config(config), std::nullopt);
  layout_ = architecture_->layout();
  check_fit(data);

  std::vector<train::Layer> layers;
  const auto embed = [this](const at::Tensor& tokens, Weights weights, bool training) {
    return architecture_->embed(tokens, positions(tokens.size(1), weights[0]), weights, training);
  };
  layers.push_back({weights_of({layout_.embedding}), embed});
  for (int layer = 0; const Layout::Block& block : layout_.blocks) {
    const Attend attend = std::bind_front(attend_within, architecture_->window(layer++));
    const auto pass = [this, attend, cut = block.attention.size()](const at::Tensor& hidden, Weights weights,
                                                                   bool training) {
      const at::Tensor mixed = hidden.add(
          architecture_->attention(hidden, positions(hidden.size(1), hidden), attend, weights.first(cut), training));
      return mixed.add(architecture_->mlp(mixed, weights.subspan(cut), training));
    };
    layers.push_back({weights_of({block.attention, block.mlp}), pass});
  }
  const auto output = [this](const at::Tensor& hidden, Weights weights, bool) {
    return architecture_->logits(hidden, weights);
  };
  layers.push_back({weights_of({layout_.output}), output});
  return layers;
}

void TrainableModel::check_fit(const train::DataInfo& data) const {
  if (const std::int64_t vocabulary = architecture_->info().vocabulary; data.outputs > vocabulary) {
    throw Error(Diagnostic{
        .message = fmt::format("the data has a vocabulary of {}, but the model one of {}", data.outputs, vocabulary),
        .notes = {"is the tokenizer this model's own?"}});
  }
  if (const auto limit = architecture_->most_tokens(); limit && data.inputs > *limit) {
    throw Error(fmt::format("the data's context_length is {}, but the model has {} positions", data.inputs, *limit));
  }
}

const Positions& TrainableModel::positions(std::int64_t tokens, const at::Tensor& like) {
  if (const std::tuple wanted(tokens, like.scalar_type()); wanted != positions_for_) {
    positions_ = architecture_->positions(at::arange(tokens, like.options().dtype(at::kLong)), like.scalar_type());
    positions_for_ = wanted;
  }
  return positions_;
}

Tensors TrainableModel::initial_weights() const {
  if (source_.weights) return source_.weights(layout_);
  Tensors weights;
  for (const WeightSpec& spec : layout_.all()) {
    weights[spec.name] = at::empty(spec.shape(), at::kFloat).normal_(spec.mean, spec.deviation);
  }
  return weights;
}

Tensors TrainableModel::from_stored(Tensors stored) const {
  const Tensors weights = lm::from_stored(layout_, stored);
  const Tensors used = lm::to_stored(layout_, weights);
  for (const auto& [name, tensor] : stored) {
    if (!used.contains(name)) throw Error(fmt::format("the model has no use for the tensor '{}'", name));
  }
  return weights;
}

}  // namespace ladon::lm
