// The baselines that judge a token by the attention that it has received, or that it can expect.

#include <algorithm>
#include <cmath>

#include "plugins/memory/policy/observations.h"
#include "plugins/memory/policy/rule.h"
#include "plugins/memory/policy/slots.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {

static void describe(Choices<Pooling>& choice) {
  choice("mean", Pooling::mean);
  choice("max", Pooling::max);
}

namespace {

// Zhang et al., arXiv 2306.14048.
class H2o : public Rule {
 public:
  using Rule::Rule;
  static constexpr bool reads_attention = true;

  void observe(const at::Tensor& attention) override {
    const at::Tensor now = attention.sum(1);
    received_ = received_.defined() ? now.add_(pad_slots(received_, now.size(1))) : now;
  }

 private:
  at::Tensor score(const lm::LayerCache&, std::int64_t budget) override {
    return protect_newest(received_, budget / 2);
  }
  void keep(const at::Tensor& slots) override { received_ = received_.gather(1, slots); }

  at::Tensor received_;
};

// Oren et al., arXiv 2401.06104. As in kvpress, the newest token always stays.
class Tova : public Rule {
 public:
  using Rule::Rule;
  static constexpr bool reads_attention = true;

  void observe(const at::Tensor& attention) override { newest_.observe(attention); }

 private:
  at::Tensor score(const lm::LayerCache& cache, std::int64_t) override {
    return protect_newest(newest_.newest_of_all_heads(cache.positions()), 1);
  }
  void keep(const at::Tensor& slots) override { newest_.keep(slots); }

  AttentionWindow newest_{1};
};

// Li et al., arXiv 2404.14469.
class SnapKv : public Rule {
 public:
  struct Options : RuleOptions {
    std::int64_t window = 64;
    double window_share = 0.5;
    std::int64_t kernel = 5;
    Pooling pooling = Pooling::mean;
  };
  static constexpr bool reads_attention = true;

  SnapKv(const Options& options, const RuleModel& model, int layer)
      : Rule(options, model, layer), options_(options), rows_(options.window) {}

  void observe(const at::Tensor& attention) override { rows_.observe(attention); }

 protected:
  // The window shrinks steadily with a small budget, so one more slot never leaves fewer for the older tokens.
  std::int64_t window(std::int64_t tokens) const {
    const double share = options_.window_share * static_cast<double>(options_.budget.slots(tokens));
    return std::min(options_.window, static_cast<std::int64_t>(std::ceil(share)));
  }

 private:
  at::Tensor score(const lm::LayerCache& cache, std::int64_t budget) override {
    const std::int64_t newest = std::min(window(tokens_read(cache.positions())), budget);
    const at::Tensor older = rows_.mean(newest).narrow(1, 0, cache.length() - newest);
    return protect_newest(pad_slots(pool_slots(older, options_.kernel, options_.pooling), cache.length()), newest);
  }
  void keep(const at::Tensor& slots) override { rows_.keep(slots); }

  const Options& options_;
  AttentionWindow rows_;
};

void describe(Fields& field, SnapKv::Options& options) {
  describe(field, static_cast<RuleOptions&>(options));
  field("window", options.window).help("The newest tokens, which stay and rank the rest").min(1);
  field("window_share", options.window_share).help("The most of the budget that the window takes").above(0).max(1);
  field("kernel", options.kernel).help("The slots that a score is pooled over").min(1);
  field("pooling", options.pooling).help("How it is pooled");
  field.check([&options] {
    if (options.kernel % 2 == 0) throw ArgumentError("kernel", "must be odd");
  });
}

// Cai et al., arXiv 2406.02069: SnapKV with budgets that fall evenly from the first layer to the last.
class PyramidKv : public SnapKv {
 public:
  struct Options : SnapKv::Options {
    double beta = 20;
    bool beyond_window = false;
  };

  PyramidKv(const Options& options, const RuleModel& model, int layer)
      : SnapKv(options, model, layer), pyramid_(options) {}

 private:
  // The layers' budgets for this mean, of which the first is at most `most`.
  std::vector<double> slope(double mean, double most) const {
    const double first = std::min(2 * mean - mean / pyramid_.beta, most);
    const double step = 2 * (first - mean) / (model_.layers - 1);
    std::vector<double> budgets;
    for (int layer = 0; layer < model_.layers; ++layer) budgets.push_back(first - layer * step);
    return budgets;
  }

  std::int64_t layer_budget(std::int64_t tokens) const override {
    const std::int64_t mean = pyramid_.budget.slots(tokens);
    if (model_.layers == 1 || mean >= tokens) return mean;
    const auto own = static_cast<std::size_t>(layer_);
    const auto newest = static_cast<double>(window(tokens));
    const double older = static_cast<double>(tokens) - newest;
    if (pyramid_.beyond_window) {
      std::vector<double> budgets = slope(static_cast<double>(mean) - newest, older);
      for (double& budget : budgets) budget += newest;
      return divide_slots(mean * model_.layers, budgets, tokens)[own];
    }
    // kvpress rounds each layer to the nearest, and gives up the pyramid if the last layer could not hold the window.
    const double exact = pyramid_.budget.exact(tokens);
    const std::vector<double> budgets = slope(exact, older);
    const bool stands = budgets.front() >= budgets.back() && budgets.back() >= newest;
    return std::max<std::int64_t>(std::llrint(stands ? budgets[own] : exact), 1);
  }

  const Options& pyramid_;
};

void describe(Fields& field, PyramidKv::Options& options) {
  describe(field, static_cast<SnapKv::Options&>(options));
  field("beta", options.beta).help("The last layer gets the mean budget divided by this").min(1);
  field("beyond_window", options.beyond_window)
      .help("Every layer keeps its window and the pyramid is made of the rest, as in the paper; false: as in kvpress");
  field.check([&options] {
    if (options.spared_layers > 0) throw ArgumentError("spared_layers", "the pyramid sets each layer's budget");
  });
}

// Devoto, Jeblick and Jégou, "Expected Attention".
class ExpectedAttention : public Rule {
 public:
  struct Options : RuleOptions {
    Options() { sinks = 4; }

    std::int64_t horizon = 512;
    bool covariance = true;
    bool value_length = true;
    double epsilon = 0;
  };
  static constexpr bool reads_queries = true;

  ExpectedAttention(const Options& options, const RuleModel& model, int layer)
      : Rule(options, model, layer), options_(options), queries_(model.rotary, options.sinks) {}

  void observe_queries(const at::Tensor& queries) override { queries_.observe(queries); }

 private:
  at::Tensor score(const lm::LayerCache& cache, std::int64_t) override {
    const at::Tensor expected =
        queries_.expected_attention(cache.keys(), cache.positions(), options_.horizon, options_.covariance);
    return options_.value_length ? expected.add(options_.epsilon).mul_(lengths(cache.values())) : expected;
  }

  const Options& options_;
  QueryStatistics queries_;
};

void describe(Fields& field, ExpectedAttention::Options& options) {
  describe(field, static_cast<RuleOptions&>(options));
  field("horizon", options.horizon).help("The coming tokens whose attention is estimated").min(1).max(1 << 20);
  field("covariance", options.covariance).help("The queries' covariance counts, and not only their mean");
  field("value_length", options.value_length).help("The attention is multiplied by the length of the slot's value");
  field("epsilon", options.epsilon).help("Is added to the attention before that").min(0);
  field.check([&options] {
    if (options.epsilon > 0 && !options.value_length) throw ArgumentError("epsilon", "needs value_length");
  });
}

}  // namespace

void add_attention_baselines(Registry& registry) {
  registry.add<Policy, Baseline<H2o>>("ladon.memory.H2o")
      .help("Fills half the cache with the newest tokens, and half with those that got the most attention");
  registry.add<Policy, Baseline<Tova>>("ladon.memory.Tova").help("Keeps what the newest token attends to");
  registry.add<Policy, Baseline<SnapKv>>("ladon.memory.SnapKv").help("Keeps the newest tokens and what they attend to");
  registry.add<Policy, Baseline<PyramidKv>>("ladon.memory.PyramidKv")
      .help("SnapKV with more slots in the first layers and fewer in the last");
  registry.add<Policy, Baseline<ExpectedAttention>>("ladon.memory.ExpectedAttention")
      .help("Keeps the tokens that coming queries are expected to attend to");
}

}  // namespace ladon::memory
