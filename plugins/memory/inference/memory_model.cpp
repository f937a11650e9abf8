#include <algorithm>
#include <cmath>
#include <utility>

#include <c10/core/InferenceMode.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/memory/memory_model.h>

#include "plugins/memory/policy/schedule.h"
#include "plugins/memory/targets.h"
#include "plugins/train/failures.h"

namespace ladon::memory {
namespace {

// Says what is wrong with a policy's selection, or returns "" if nothing is. Slots out of order would not crash, but
// old tokens would be taken for the newest.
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

// Runs one function of a layer's policy. An error from libtorch then says where it came from, without its stack frames.
void call_policy(const char* function, std::size_t layer, const lm::KvCache& cache, const std::function<void()>& call) {
  const auto occasion = [&] {
    return fmt::format("in the memory policy's {}() for layer {}, whose cache has {} slots", function, layer,
                       cache.layers[layer].length());
  };
  train::name_failure(occasion, call, train::Blamed::libtorch_errors);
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
  const UpdateSchedule own = schedule(policy);
  if (const std::int64_t stride = policy.stride(); own.every.value_or(own.after ? stride : 1) % stride != 0) {
    throw ArgumentError("update_every", fmt::format("this policy needs a multiple of {}, its hop length", stride));
  }
}

UpdateSchedule MemoryModel::schedule(const Policy& policy) const {
  if (policy.awaits_question()) return {.every = std::nullopt, .after = PromptPart::question};
  return {options_.update_every, options_.compress_after};
}

void MemoryModel::load(at::Device device, at::ScalarType dtype) {
  options_.model->load(device, dtype);
  device_ = device;
}

Sequence::Sequence(const MemoryModel& model, Policy& policy, const at::Tensor& parameters)
    : model_(&model),
      schedule_(model.schedule(policy)),
      reads_attention_(policy.reads_attention()),
      reads_queries_(policy.reads_queries()),
      parameters_(parameters.to(model.device_, at::kFloat)),
      cache_(model.info().layers) {
  for (int layer = 0; layer < model.info().layers; ++layer) layers_.push_back(policy.start(layer, parameters_));
}

Sequence::Sequence(const Sequence& other, at::Tensor parameters, std::vector<std::unique_ptr<LayerPolicy>> layers)
    : model_(other.model_),
      schedule_(other.schedule_),
      reads_attention_(other.reads_attention_),
      reads_queries_(other.reads_queries_),
      parameters_(std::move(parameters)),
      cache_(other.cache_),
      layers_(std::move(layers)),
      usage_(other.usage_),
      usage_at_logits_(other.usage_at_logits_),
      update_at_(other.update_at_),
      is_update_due_(other.is_update_due_),
      most_tokens_(other.most_tokens_) {}

std::optional<Sequence> Sequence::fork(const at::Tensor& parameters) const {
  const at::Tensor placed = parameters.to(model_->device_, at::kFloat);
  if (usage_.updates > 0 && !placed.equal(parameters_)) {
    throw Error("a sequence cannot take other parameters after its first update");
  }
  std::vector<std::unique_ptr<LayerPolicy>> layers;
  for (const auto& layer : layers_) {
    if (!layers.emplace_back(layer->fork(placed))) return std::nullopt;
  }
  return Sequence(*this, placed, std::move(layers));
}

void Sequence::update_at(std::int64_t tokens) {
  if (tokens < cache_.tokens_seen) {
    throw Error(fmt::format("the policy cannot run after {} tokens, since {} are read", tokens, cache_.tokens_seen));
  }
  update_at_ = tokens;
  if (tokens == cache_.tokens_seen && tokens > usage_.tokens_at_update) is_update_due_ = true;
}

at::Tensor Sequence::read(std::span<const lm::Token> tokens) {
  const Reading reading{this, tokens};
  return read_together({&reading, 1}).front();
}

std::vector<at::Tensor> Sequence::read_together(std::span<const Reading> readings) {
  const c10::InferenceMode no_autograd;
  std::vector<Reading> left(readings.begin(), readings.end());
  for (const auto& [sequence, tokens, wants_logits] : left) {
    if (tokens.empty() && wants_logits) throw Error("the model was given no token to read");
    if (sequence->model_ != left[0].sequence->model_ || std::ranges::count(left, sequence, &Reading::sequence) > 1) {
      throw Error("sequences that are read together must be different ones, of one model");
    }
    sequence->update_if_due();
  }
  std::vector<at::Tensor> logits(readings.size());
  while (true) {
    std::vector<std::size_t> busy;
    std::vector<lm::Reading> passes;
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (left[i].tokens.empty()) continue;
      busy.push_back(i);
      passes.push_back(left[i].sequence->begin_pass(left[i].tokens, left[i].wants_logits));
    }
    if (busy.empty()) return logits;
    const std::vector<at::Tensor> results = left[0].sequence->model_->options_.model->forward_together(passes);
    for (std::size_t i = 0; i < busy.size(); ++i) {
      logits[busy[i]] = results[i];
      left[busy[i]].sequence->end_pass(passes[i].pass.logits);
      left[busy[i]].sequence->update_if_due();
    }
  }
}

std::span<const lm::Token> Sequence::read_opening(std::span<const lm::Token> tokens) {
  const c10::InferenceMode no_autograd;
  while (!tokens.empty() && !is_update_due_ && usage_.updates == 0) {
    const lm::Reading reading = begin_pass(tokens, /*wants_logits=*/false);
    model_->options_.model->forward(reading.tokens, cache_, reading.pass);
    end_pass(/*gave_logits=*/false);
  }
  return tokens;
}

lm::Reading Sequence::begin_pass(std::span<const lm::Token>& unread, bool wants_logits) {
  const MemoryModel::Options& options = model_->options_;
  const std::int64_t seen = cache_.tokens_seen;
  std::int64_t count = std::ssize(unread);
  if (options.chunk_size) count = std::min(count, *options.chunk_size - seen % *options.chunk_size);
  if (update_at_ && *update_at_ > seen) count = std::min(count, *update_at_ - seen);
  if (count > most_tokens_ - seen) throw Error(fmt::format("the text was to end within {} tokens", most_tokens_));

  lm::Reading reading{unread.first(static_cast<std::size_t>(count)), &cache_};
  unread = unread.subspan(reading.tokens.size());
  reading.pass.logits = wants_logits && unread.empty();
  reading.pass.full_precision_attention = options.full_precision_attention;
  if (reads_attention_ && can_update_follow()) {
    reading.pass.on_attention = [this](int layer, const at::Tensor& attention) {
      const auto i = static_cast<std::size_t>(layer);
      call_policy("observe", i, cache_, [&] { layers_[i]->observe(attention); });
    };
  }
  if (reads_queries_ && can_update_follow()) {
    reading.pass.on_queries = [this](int layer, const at::Tensor& queries) {
      const auto i = static_cast<std::size_t>(layer);
      call_policy("observe_queries", i, cache_, [&] { layers_[i]->observe_queries(queries); });
    };
  }
  for (std::size_t i = 0; i < layers_.size(); ++i)
    call_policy("read", i, cache_, [&] { layers_[i]->read(reading.tokens); });
  return reading;
}

bool Sequence::can_update_follow() const {
  const std::int64_t seen = cache_.tokens_seen;
  if (schedule_.is_every_pass() || (update_at_ ? *update_at_ > seen : schedule_.after.has_value())) return true;
  return schedule_.every && *schedule_.every - seen % *schedule_.every <= most_tokens_ - seen;
}

void Sequence::end_pass(bool gave_logits) {
  usage_.tokens = cache_.tokens_seen;
  usage_.length = mean_length();
  usage_.peak = std::max(usage_.peak, usage_.length);
  if (gave_logits) {
    usage_.peak_at_logits = std::max(usage_.peak_at_logits, usage_.length);
    usage_.has_unpruned_logits = usage_.has_unpruned_logits || usage_.updates == 0;
    usage_at_logits_ = usage_;
  }
  is_update_due_ = schedule_.is_every_pass() || usage_.tokens == update_at_ ||
                   (schedule_.every && usage_.tokens % *schedule_.every == 0);
}

void Sequence::update_if_due() {
  if (!std::exchange(is_update_due_, false)) return;
  double passing = 0;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    lm::LayerCache& cache = cache_.layers[i];
    at::Tensor kept;
    call_policy("select", i, cache_, [&] { kept = layers_[i]->select(cache); });
    if (const std::string fault = selection_fault(kept, cache); !fault.empty()) {
      throw Error(fmt::format("the memory policy's select() for layer {} {}", i, fault));
    }
    cache.keep(kept);
    call_policy("revise", i, cache_, [&] { layers_[i]->revise(cache); });
    passing += std::floor(layers_[i]->passing().value_or(static_cast<double>(cache.length())));
  }
  usage_.passing_sum += passing / static_cast<double>(layers_.size());
  ++usage_.updates;
  usage_.tokens_at_update = usage_.tokens;
  usage_.length = usage_.kept_last = mean_length();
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
      .help("Tokens between the policy's updates; null: only compress_after, or without that after every pass")
      .min(1);
  field("compress_after", options.compress_after).help("The policy runs once this part of a prompt is read");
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
