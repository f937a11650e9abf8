#include <ladon/plugin.h>

#include "plugins/evolution/cma_es.h"
#include "plugins/evolution/targets.h"

namespace ladon::evolution {
namespace {

void describe_shared_arguments(Fields& field) {
  field.idle("param_size", "the initial parameters decide it");
  field.only("param_clip", {nullptr}, "candidates are not clipped");
  field.only("score_processing", {nullptr}, "only the order of the fitnesses counts");
}

// The algorithm for policies that have nothing to learn.
class NoEvolution final : public Algorithm {
 public:
  struct Options {};

  explicit NoEvolution(Options) {}

  void start(const at::Tensor& initial, std::uint64_t) override { parameters_ = initial.to(at::kDouble); }
  at::Tensor ask() override { return parameters_.unsqueeze(0); }
  void tell(const at::Tensor&, std::span<const double>) override {}
  at::Tensor solution() const override { return parameters_; }
  Tensors state() const override { return {{"mean", parameters_}}; }
  void restore(const Tensors& state) override { parameters_ = require_tensor(state, "mean", parameters_.sizes()); }

 private:
  at::Tensor parameters_;
};

void describe(Fields& field, NoEvolution::Options&) {
  field.idle("pop_size", "all members would be equal, so one is run");
  describe_shared_arguments(field);
}

void describe_cma_es(Fields& field, CmaEs::Options& options) {
  field("pop_size", options.pop_size).help("Candidates per generation").min(2);
  field("elite_ratio", options.elite_ratio).help("The share of them that moves the mean").min(0).max(0.5);
  field("init_sigma", options.init_sigma).help("The first step size").above(0);
  field("c_m", options.c_m).help("The mean's learning rate").min(0);
  field("prefer_mean_to_best", options.prefer_mean_to_best).help("The solution is the mean, not the fittest candidate");
  field("c_1", options.c_1).help("Replaces the rank-one update's learning rate").min(0).max(1);
  field("c_mu", options.c_mu).help("Replaces the rank-mu update's learning rate").min(0).max(1);
  field("c_sigma", options.c_sigma).help("Replaces the learning rate of the step size's path").above(0).max(1);
  field("d_sigma", options.d_sigma).help("Replaces the step size's damping").above(0);
  field("c_c", options.c_c).help("Replaces the learning rate of the covariance's path").min(0).max(1);
  describe_shared_arguments(field);
  field.only("clip_param_min", {nullptr}, "candidates are not clipped");
  field.only("clip_param_max", {nullptr}, "candidates are not clipped");
  field.only("init_param_range", {nullptr}, "the search starts from the initial parameters");
}

struct SeparableOptions {
  CmaEs::Options cma{.separable = true};
};

void describe(Fields& field, SeparableOptions& options) { describe_cma_es(field, options.cma); }

}  // namespace

static void describe(Fields& field, CmaEs::Options& options) {
  describe_cma_es(field, options);
  field("decompose_every", options.decompose_every)
      .help("Generations between decompositions of the covariance; null: 1 / (10 n (c_1 + c_mu))")
      .min(1);
}

}  // namespace ladon::evolution

LADON_PLUGIN(registry) {
  using namespace ladon::evolution;
  registry.add<Algorithm, CmaEs>("ladon.evolution.CmaEs")
      .alias("memory_evolution.cma_es.CMA_ES")
      .help("CMA-ES with a full covariance matrix");
  registry
      .add<Algorithm>("ladon.evolution.SeparableCmaEs",
                      [](const SeparableOptions& options) { return std::make_shared<CmaEs>(options.cma); })
      .help("CMA-ES with a diagonal covariance, whose time and memory are linear in the parameters");
  add_openai_es(registry);
  add_minimize(registry);
  registry.add<Algorithm, NoEvolution>("ladon.evolution.None")
      .alias("memory_evolution.base.DummyEvolution")
      .help("Leaves the parameters as they are");
}
