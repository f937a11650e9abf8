// The quantities that the baselines rank by, as features, so that evolution can weigh them against each other.

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_inv_ex.h>
#include <ATen/ops/stack.h>

#include <ladon/memory/deep_policy.h>

#include "plugins/memory/policy/observations.h"
#include "plugins/memory/policy/slots.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

enum class Cue : std::uint8_t {
  age,
  attention,
  recent_attention,
  key_length,
  key_likeness,
  value_length,
  sink,
  last_attention,
  window_attention,
  expected_attention,
  newest,
  key_leverage,
  value_leverage
};

void describe(Choices<Cue>& choice) {
  choice("age", Cue::age);
  choice("attention", Cue::attention);
  choice("recent_attention", Cue::recent_attention);
  choice("key_length", Cue::key_length);
  choice("key_likeness", Cue::key_likeness);
  choice("value_length", Cue::value_length);
  choice("sink", Cue::sink);
  choice("last_attention", Cue::last_attention);
  choice("window_attention", Cue::window_attention);
  choice("expected_attention", Cue::expected_attention);
  choice("newest", Cue::newest);
  choice("key_leverage", Cue::key_leverage);
  choice("value_leverage", Cue::value_leverage);
}

// What a head's attention says of the head. It means the same in every model, which a head's number does not.
enum class Trait : std::uint8_t { focus, locality };

void describe(Choices<Trait>& choice) {
  choice("focus", Trait::focus);
  choice("locality", Trait::locality);
}

struct CueOptions {
  std::vector<Cue> cues{Cue::age,        Cue::attention,    Cue::recent_attention,
                        Cue::key_length, Cue::key_likeness, Cue::value_length};
  std::vector<Trait> traits;

  bool has_any(std::initializer_list<Cue> wanted) const {
    return std::ranges::find_first_of(cues, wanted) != cues.end();
  }
  bool needs_window() const { return !traits.empty() || has_any({Cue::last_attention, Cue::window_attention}); }
};

// The settings of the baselines that the cues come from.
constexpr std::int64_t cue_sinks = 4;
constexpr std::int64_t cue_newest = 16;
constexpr std::int64_t cue_window = 32;
constexpr std::int64_t cue_kernel = 7;
constexpr std::int64_t cue_horizon = 512;
constexpr double least_attention = 1e-9;

// [heads, slots]: the logarithm of each vector's squared Mahalanobis distance from its head's mean. It is large for a
// token that the others cannot stand in for. The sinks are outliers, and have no part in the mean or the covariance.
at::Tensor log_leverage(const at::Tensor& vectors, const at::Tensor& positions) {
  constexpr double ridge = 0.01;  // Of the mean variance. It keeps a few slots' covariance invertible.
  constexpr double least = 1e-12;
  const at::Tensor weights = positions.ge(cue_sinks).to(at::kFloat).unsqueeze(1);
  weights.div_(weights.sum(2, /*keepdim=*/true).clamp_min_(1));
  const at::Tensor centred = vectors.sub(weights.bmm(vectors));
  const at::Tensor covariance = centred.transpose(1, 2).mul(weights).bmm(centred);
  const at::Tensor variances = covariance.diagonal(0, 1, 2);
  variances.add_(variances.mean(1, /*keepdim=*/true).mul_(ridge).add_(least));
  const at::Tensor inverse = std::get<0>(at::linalg_inv_ex(covariance));
  return centred.bmm(inverse).mul_(centred).sum(2).clamp_min_(least).log_();
}

// The history never changes its tensors in place, so a fork may share them.
class CueHistory final : public TokenHistory {
 public:
  CueHistory(const CueOptions& options, const Rotary& rotary)
      : options_(options), rotary_(rotary), queries_(rotary, cue_sinks) {}

  std::unique_ptr<TokenHistory> fork() const override { return std::make_unique<CueHistory>(*this); }

  void observe(const at::Tensor& attention) override {
    recent_ = plus(attention.sum(1), recent_);
    recent_tokens_ += attention.size(1);
    if (options_.needs_window()) window_.observe(attention);
    part_from_forks();
  }

  void observe_queries(const at::Tensor& queries) override {
    queries_.observe(queries);
    part_from_forks();
  }

  at::Tensor features(const Slots& slots) override {
    if (recent_.defined()) total_ = plus(recent_, total_);
    if (!shared_->keys.defined() || !shared_->keys.is_set_to(slots.keys)) *shared_ = {slots.keys, measure_all(slots)};
    at::Tensor result = shared_->features.clone();
    recent_.reset();
    recent_tokens_ = 0;
    part_from_forks();
    return result;
  }

  void keep(const at::Tensor& slots) override {
    if (total_.defined()) total_ = total_.gather(1, slots);
    window_.keep(slots);
    part_from_forks();
  }

 private:
  // A generation's members fork one history, and all need its features. The first to ask leaves them here.
  struct SharedFeatures {
    at::Tensor keys;
    at::Tensor features;
  };

  void part_from_forks() { shared_ = std::make_shared<SharedFeatures>(); }

  // Each cue is standardised among its head's slots, so the same parameters suit every layer, length and model.
  at::Tensor measure_all(const Slots& slots) const {
    const at::Tensor queries = slots.positions.narrow(1, -1, 1).sub(slots.positions).add_(1).to(at::kFloat);
    std::vector<at::Tensor> columns;
    for (const Cue cue : options_.cues) columns.push_back(measure(cue, slots, queries));

    constexpr double least_deviation = 1e-6;
    const at::Tensor all = at::stack(columns, 1);
    all.sub_(all.mean(2, /*keepdim=*/true));
    all.div_(all.square().mean(2, /*keepdim=*/true).sqrt_().clamp_min_(least_deviation));
    if (options_.traits.empty()) return all.transpose(1, 2);

    // A weight on a cue times a trait lets that cue count for more in some heads than in others.
    std::vector<at::Tensor> blocks{all};
    for (const Trait trait : options_.traits)
      blocks.push_back(all.mul(measure(trait, slots, queries).view({-1, 1, 1})));
    return at::cat(blocks, 1).transpose(1, 2);
  }

  static at::Tensor plus(const at::Tensor& now, const at::Tensor& earlier) {
    return earlier.defined() ? now.add(pad_slots(earlier, now.size(1))) : now;
  }

  // `queries` is how many tokens have attended to each slot. Ages and attention span many orders of magnitude, so their
  // logarithms are used.
  at::Tensor measure(Cue cue, const Slots& slots, const at::Tensor& queries) const {
    switch (cue) {
      case Cue::age: return queries.log();
      case Cue::attention: return total_.div(queries).add_(least_attention).log_();
      case Cue::recent_attention: return recent_.div(queries.clamp_max(recent_tokens_)).add_(least_attention).log_();
      case Cue::key_length: return lengths(slots.keys);
      case Cue::key_likeness: return likeness_to_mean(slots.keys);
      case Cue::sink: return slots.positions.lt(cue_sinks).to(at::kFloat);
      case Cue::last_attention: return window_.newest_of_all_heads(slots.positions).add_(least_attention).log_();
      case Cue::window_attention:
        return pool_slots(window_.mean(cue_window), cue_kernel, Pooling::max).add_(least_attention).log_();
      case Cue::expected_attention: return expected_contribution(slots).add_(least_attention).log_();
      case Cue::newest: return queries.le(cue_newest).to(at::kFloat);
      case Cue::key_leverage: return log_leverage(rotary_.move(slots.keys, slots.positions.neg()), slots.positions);
      case Cue::value_leverage: return log_leverage(slots.values.to(at::kFloat), slots.positions);
      case Cue::value_length: break;
    }
    return lengths(slots.values);
  }

  // Expected Attention's score. That method keeps the sinks without scoring them, so here they get their head's best.
  at::Tensor expected_contribution(const Slots& slots) const {
    const at::Tensor scores =
        queries_.expected_attention(slots.keys, slots.positions, cue_horizon, true).mul_(lengths(slots.values));
    return scores.where(slots.positions.ge(cue_sinks), scores.amax(1, /*keepdim=*/true));
  }

  // [heads], from -1 to 1. It is judged by the window's attention to all but the sinks, which draw most of any head's.
  at::Tensor measure(Trait trait, const Slots& slots, const at::Tensor& queries) const {
    const at::Tensor shares = window_.mean(cue_window).mul_(slots.positions.ge(cue_sinks)).add_(least_attention);
    shares.div_(shares.sum(1, /*keepdim=*/true));
    if (trait == Trait::locality) return shares.mul(queries.le(2 * cue_window)).sum(1).mul_(2).sub_(1);
    const double most_entropy = std::log(std::max<std::int64_t>(shares.size(1), 2));
    return shares.mul(shares.log()).sum(1).mul_(2 / most_entropy).add_(1);
  }

  const CueOptions& options_;
  const Rotary& rotary_;
  AttentionWindow window_{cue_window};
  QueryStatistics queries_;
  // The attention received, [heads, slots]: up to the last update, and since.
  at::Tensor total_;
  at::Tensor recent_;
  std::int64_t recent_tokens_ = 0;
  std::shared_ptr<SharedFeatures> shared_ = std::make_shared<SharedFeatures>();
};

class Cues final : public TokenEmbedding {
 public:
  using Options = CueOptions;

  explicit Cues(Options options) : options_(std::move(options)) {}

  void fit(const lm::ModelInfo& model) override { rotary_ = Rotary(model.rotary_frequencies); }
  std::int64_t size() const override { return std::ssize(options_.cues) * (1 + std::ssize(options_.traits)); }
  std::unique_ptr<TokenHistory> start() override { return std::make_unique<CueHistory>(options_, rotary_); }
  bool reads_attention() const override {
    return options_.needs_window() || options_.has_any({Cue::attention, Cue::recent_attention});
  }
  bool reads_queries() const override { return options_.has_any({Cue::expected_attention}); }

 private:
  Options options_;
  Rotary rotary_;
};

void describe(Fields& field, CueOptions& options) {
  field("cues", options.cues).help("The features, in this order");
  field("head_traits", options.traits).help("For each of these, the cues follow once more, times the head's trait");
  field.check([&options] {
    if (options.cues.empty()) throw ArgumentError("cues", "expected at least one");
  });
}

}  // namespace

void add_cues(Registry& registry) {
  registry.add<TokenEmbedding, Cues>("ladon.memory.Cues")
      .help("Features from a token's age, the attention that it has received, and its key and value");
}

}  // namespace ladon::memory
