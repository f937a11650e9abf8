// The quantities that the baselines rank by, as features, so that evolution can weigh them against each other.

#include <algorithm>

#include <ATen/ops/stack.h>

#include <ladon/memory/deep_policy.h>

#include "plugins/memory/policy/slots.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

enum class Cue : std::uint8_t { age, attention, recent_attention, key_length, key_likeness, value_length };

void describe(Choices<Cue>& choice) {
  choice("age", Cue::age);
  choice("attention", Cue::attention);
  choice("recent_attention", Cue::recent_attention);
  choice("key_length", Cue::key_length);
  choice("key_likeness", Cue::key_likeness);
  choice("value_length", Cue::value_length);
}

// The history never changes its tensors in place, so a fork may share them.
class CueHistory final : public TokenHistory {
 public:
  explicit CueHistory(const std::vector<Cue>& cues) : cues_(cues) {}

  std::unique_ptr<TokenHistory> fork() const override { return std::make_unique<CueHistory>(*this); }

  void observe(const at::Tensor& attention) override {
    recent_ = plus(attention.sum(1), recent_);
    recent_tokens_ += attention.size(1);
  }

  // Each cue is standardised among its head's slots, so the same parameters suit every layer, length and model.
  at::Tensor features(const Slots& slots) override {
    if (recent_.defined()) total_ = plus(recent_, total_);
    const at::Tensor queries = slots.positions.narrow(1, -1, 1).sub(slots.positions).add_(1).to(at::kFloat);
    std::vector<at::Tensor> columns;
    for (const Cue cue : cues_) columns.push_back(measure(cue, slots, queries));
    recent_.reset();
    recent_tokens_ = 0;

    constexpr double least_deviation = 1e-6;
    const at::Tensor all = at::stack(columns, 1);
    all.sub_(all.mean(2, /*keepdim=*/true));
    return all.div_(all.square().mean(2, /*keepdim=*/true).sqrt_().clamp_min_(least_deviation)).transpose(1, 2);
  }

  void keep(const at::Tensor& slots) override {
    if (total_.defined()) total_ = total_.gather(1, slots);
  }

 private:
  static at::Tensor plus(const at::Tensor& now, const at::Tensor& earlier) {
    return earlier.defined() ? now.add(pad_slots(earlier, now.size(1))) : now;
  }

  // `queries` is how many tokens have attended to each slot. Ages and attention span many orders of magnitude, so their
  // logarithms are used.
  at::Tensor measure(Cue cue, const Slots& slots, const at::Tensor& queries) const {
    constexpr double least_attention = 1e-9;
    switch (cue) {
      case Cue::age: return queries.log();
      case Cue::attention: return total_.div(queries).add_(least_attention).log_();
      case Cue::recent_attention: return recent_.div(queries.clamp_max(recent_tokens_)).add_(least_attention).log_();
      case Cue::key_length: return lengths(slots.keys);
      case Cue::key_likeness: return likeness_to_mean(slots.keys);
      case Cue::value_length: break;
    }
    return lengths(slots.values);
  }

  const std::vector<Cue>& cues_;
  // The attention received, [heads, slots]: up to the last update, and since.
  at::Tensor total_;
  at::Tensor recent_;
  std::int64_t recent_tokens_ = 0;
};

class Cues final : public TokenEmbedding {
 public:
  struct Options {
    std::vector<Cue> cues{Cue::age,        Cue::attention,    Cue::recent_attention,
                          Cue::key_length, Cue::key_likeness, Cue::value_length};
  };

  explicit Cues(Options options) : cues_(std::move(options.cues)) {}

  std::int64_t size() const override { return std::ssize(cues_); }
  std::unique_ptr<TokenHistory> start() override { return std::make_unique<CueHistory>(cues_); }
  bool reads_attention() const override {
    return std::ranges::any_of(cues_, [](Cue cue) { return cue == Cue::attention || cue == Cue::recent_attention; });
  }

 private:
  std::vector<Cue> cues_;
};

void describe(Fields& field, Cues::Options& options) {
  field("cues", options.cues).help("The features, in this order");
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
