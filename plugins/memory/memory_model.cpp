#include <algorithm>
#include <cmath>

#include <c10/core/InferenceMode.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/memory/memory_model.h>

#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

// Empty if there is none. Slots out of order would not crash, but would pass old tokens off as the newest.
std::string selection_fault(const at::Tensor& kept, const lm::LayerCache& cache) {
  const std::int64_t heads = cache.positions().size(0);
  if (!kept.defined()) return "returned no tensor";
  if (kept.dim() != 2 || kept.size(0) != heads) {
    return fmt::format("returned the shape [{}]; expected [{} heads, kept]", fmt::join(kept.sizes(), ", "), heads);
  }
  if (kept.scalar_type() != at::kLong) {
    return fmt::format("returned {} values; expected the slots' indices as Long", c10::toString(kept.scalar_type()));
  }
  const at::Tensor on_cpu = kept.cpu();
  const auto slots = on_cpu.accessor<std::int64_t, 2>();
  for (std::int64_t head = 0; head < heads; ++head) {
    for (std::int64_t i = 0; i < slots.size(1); ++i) {
      const std::int64_t slot = slots[head][i];
      if (slot < 0 || slot >= cache.length()) {
        return fmt::format("returned slot {}, but the cache has 0 to {}", slot, cache.length() - 1);
      }
      if (i > 0 && slot <= slots[head][i - 1]) {
        return fmt::format("returned slot {} after {}; each head's slots must ascend", slot, slots[head][i - 1]);
      }
    }
  }
  return {};
}

}  // namespace

MemoryModel::MemoryModel(Options options) : options_(std::move(options)) {
  admit(policy());
  const std::optional<std::int64_t> every = options_.update_every;
  if (!options_.chunk_size) options_.chunk_size = every;
  if (every && *every % *options_.chunk_size != 0) {
    throw ArgumentError("chunk_size", fmt::format("must divide the {} tokens between updates", *every));
  }
}

void MemoryModel::admit(Policy& policy) const {
  try {
    policy.fit(info());
  } catch (const Error& error) {
    throw ArgumentError("memory_policy", error.diagnostic().message, error.diagnostic().notes);
  }
  if (const std::int64_t stride = policy.stride(); options_.update_every.value_or(1) % stride != 0) {
    throw ArgumentError("update_every", fmt::format("this policy needs a multiple of {}, its hop length", stride));
  }
}

void MemoryModel::load(at::Device device, at::ScalarType dtype) {
  options_.model->load(device, dtype);
  device_ = device;
}

Sequence::Sequence(const MemoryModel& model, Policy& policy, const at::Tensor& parameters)
    : options_(model.options_), reads_attention_(policy.reads_attention()), cache_(model.info().layers) {
  const at::Tensor placed = parameters.to(model.device_, at::kFloat);
  for (int layer = 0; layer < model.info().layers; ++layer) layers_.push_back(policy.start(layer, placed));
}

at::Tensor Sequence::read(std::span<const lm::Token> tokens) {
  const c10::InferenceMode no_autograd;
  lm::Pass pass{.full_precision_attention = options_.full_precision_attention};
  if (reads_attention_) {
    pass.on_attention = [this](int layer, const at::Tensor& attention) {
      layers_[static_cast<std::size_t>(layer)]->observe(attention);
    };
  }

  at::Tensor logits;
  do {
    std::size_t count = tokens.size();
    if (const std::optional<std::int64_t> chunk = options_.chunk_size) {
      count = std::min(count, static_cast<std::size_t>(*chunk - cache_.tokens_seen % *chunk));
    }
    pass.logits = count == tokens.size();
    for (const auto& layer : layers_) layer->read(tokens.first(count));
    logits = options_.model->forward(tokens.first(count), cache_, pass);
    tokens = tokens.subspan(count);

    usage_.peak = std::max(usage_.peak, mean_length());
    if (cache_.tokens_seen % options_.update_every.value_or(1) == 0) update();
  } while (!tokens.empty());

  usage_.tokens = cache_.tokens_seen;
  usage_.length = mean_length();
  return logits;
}

void Sequence::update() {
  double passing = 0;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    lm::LayerCache& cache = cache_.layers[i];
    const at::Tensor kept = layers_[i]->select(cache);
    if (const std::string fault = selection_fault(kept, cache); !fault.empty()) {
      throw Error(fmt::format("the memory policy's select() for layer {} {}", i, fault));
    }
    cache.keep(kept);
    passing += std::floor(layers_[i]->passing().value_or(static_cast<double>(cache.length())));
  }
  usage_.passing_sum += passing / static_cast<double>(layers_.size());
  ++usage_.updates;
  usage_.kept_last = mean_length();
  usage_.kept_sum += usage_.kept_last;
}

double Sequence::mean_length() const {
  std::int64_t total = 0;
  for (const lm::LayerCache& layer : cache_.layers) total += layer.length();
  return static_cast<double>(total) / static_cast<double>(cache_.layers.size());
}

static void describe(Fields& field, MemoryModel::Options& options) {
  field("model", options.model).help("The language model").required();
  field("memory_policy", options.policy).help("What prunes its cache").required();
  field("update_every", options.update_every)
      .alias("memory_policy_fixed_delay")
      .help("Tokens between the policy's updates; null: after every pass")
      .min(1);
  field("chunk_size", options.chunk_size)
      .alias("max_new_tokens")
      .help("The most tokens in one pass; null: update_every")
      .min(1);
  field("full_precision_attention", options.full_precision_attention)
      .alias("output_attentions_full_precision")
      .help("The policy reads the attention in float32, not rounded to the model's dtype");
}

void add_memory_model(Registry& registry) {
  registry.add<MemoryModel>("ladon.memory.MemoryModel")
      .alias("memory_llms.llama.WrappedLlamaForCausalLM")
      .help("A language model whose KV cache a policy prunes");
}

}  // namespace ladon::memory
