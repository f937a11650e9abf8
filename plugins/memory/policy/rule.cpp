#include "plugins/memory/policy/rule.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <ladon/log.h>

#include "plugins/memory/policy/slots.h"

namespace ladon::memory {

void describe(Fields& field, RuleOptions& options) {
  describe(field, options.budget);
  field("skip_layers", options.skip_layers)
      .help("The layers, counted from 0, that keep everything on top of the budget")
      .min(0);
  field("spared_layers", options.spared_layers)
      .help("So many first layers keep everything within the budget, while that leaves the others half of theirs")
      .min(0);
  field("sinks", options.sinks).help("How many of the first tokens stay, if that leaves a slot for another").min(0);
  field("rerotate", options.rerotate).help("The kept keys are turned to consecutive positions");
  field("await_question", options.await_question).help("Run once, after the question, whatever the model's schedule");
}

void RuleModel::fit(const lm::ModelInfo& model, const RuleOptions& options) {
  for (const int layer : options.skip_layers) {
    if (layer < model.layers) continue;
    throw Error(fmt::format("skip_layers names layer {}, but the model's last is {}", layer, model.layers - 1));
  }
  if (options.rerotate && model.rotary_frequencies.empty()) {
    log::warn("The model has no rotary embeddings, so rerotate leaves its keys as they are");
  }
  layers = model.layers;
  rotary = Rotary(model.rotary_frequencies);
}

at::Tensor Rule::select(const lm::LayerCache& cache) {
  const at::Tensor positions = cache.positions();
  if (!shared_.budget.is_limited() || std::ranges::count(shared_.skip_layers, layer_) > 0) return all_slots(positions);
  const std::int64_t budget = layer_budget(tokens_read(positions));
  if (cache.length() <= budget) return all_slots(positions);

  at::Tensor scores = score(cache, budget);
  if (shared_.sinks > 0) {
    const at::Tensor is_sink = positions.lt(std::min(shared_.sinks, budget - 1));
    scores = scores.to(at::kDouble).masked_fill(is_sink, std::numeric_limits<double>::infinity());
  }
  at::Tensor kept = best_slots(scores, budget);
  keep(kept);
  if (shared_.rerotate) rerotation_.prepare(cache, kept);
  return kept;
}

at::Tensor Rule::protect_newest(const at::Tensor& scores, std::int64_t count) {
  at::Tensor copy = scores.clone();
  copy.narrow(1, scores.size(1) - count, count).fill_(std::numeric_limits<double>::infinity());
  return copy;
}

std::int64_t Rule::layer_budget(std::int64_t tokens) const {
  const std::int64_t mean = shared_.budget.slots(tokens);
  const std::int64_t spared = shared_.spared_layers;
  const std::int64_t others = model_.layers - spared;
  if (spared == 0 || others <= 0) return mean;

  const std::int64_t total = mean * model_.layers;
  const std::int64_t each_spared = std::min(tokens, (total - others * ((mean + 1) / 2)) / spared);
  if (layer_ < spared) return each_spared;
  const std::int64_t rest = total - spared * each_spared;
  return rest / others + (layer_ - spared < rest % others ? 1 : 0);
}

}  // namespace ladon::memory
