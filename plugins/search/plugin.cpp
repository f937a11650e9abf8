#include <algorithm>
#include <variant>

#include <ladon/plugin.h>

#include "plugins/search/nsga2.h"
#include "plugins/search/pruners.h"
#include "plugins/search/tpe.h"

namespace ladon::search {
namespace {

/// Reads the config of hydra-optuna-sweeper.
class SamplingSweeper final : public Sweeper {
 public:
  struct Options {
    Factory<Sampler> sampler;
    std::variant<std::string, std::vector<std::string>> direction = "minimize";
    std::uint64_t n_trials = 20;
    std::uint64_t n_jobs = 2;
    double max_failure_rate = 0;
  };

  explicit SamplingSweeper(Options options) : options_(std::move(options)), sampler_(options_.sampler()) {}

  Plan start(const std::vector<Dimension>& parameters, std::uint64_t seed) override {
    const Sampler::Limits limits = sampler_->start(parameters, seed);
    Plan plan{.name = "optuna",
              .trials = std::min(options_.n_trials, limits.trials),
              .parallel = options_.n_jobs,
              .blind = limits.blind};
    const auto* single = std::get_if<std::string>(&options_.direction);
    for (const std::string& direction : single != nullptr ? std::vector{*single} : std::get<1>(options_.direction))
      plan.maximizes_each.push_back(direction == "maximize");
    plan.maximizes = plan.maximizes_each[0];
    if (options_.max_failure_rate > 0)
      plan.most_failures = static_cast<std::uint64_t>(options_.max_failure_rate * static_cast<double>(plan.trials));
    return plan;
  }

  Point propose(std::uint64_t number, std::span<const Trial> earlier) override {
    return sampler_->propose(number, earlier);
  }

 private:
  Options options_;
  std::shared_ptr<Sampler> sampler_;
};

void describe(Fields& field, SamplingSweeper::Options& options) {
  field("sampler", options.sampler).required();
  field("direction", options.direction).help("A list for several objectives").choices({"minimize", "maximize"});
  field.check([&options] {
    if (const auto* list = std::get_if<1>(&options.direction); list != nullptr && list->empty())
      throw ArgumentError("direction", "expected at least one direction");
  });
  field("n_trials", options.n_trials).min(1);
  field("n_jobs", options.n_jobs).help("Trials that may run at once").min(1);
  field("max_failure_rate", options.max_failure_rate)
      .help("The share of n_trials whose failure ends the search; 0: no number of failures does")
      .min(0)
      .max(1);
  field.idle("params", "ladon reads it, for any sweeper");
  field.idle("search_space", "the older form of params");
  field.idle("study_name", "a study is known by its folder");
  field.only("storage", {nullptr}, "a study is kept in its folder, and --resume continues it");
  field.only("custom_search_space", {nullptr}, "it names a Python function");
}

}  // namespace

static void describe(Fields& field, RandomOptions& options) {
  field("seed", options.seed).help("null: another for each search");
}

static void describe(Fields&, GridOptions&) {}

static void describe(Fields& field, TpeOptions& options) {
  field("seed", options.seed).help("null: another for each search");
  field("consider_prior", options.consider_prior).help("Mixes a flat density into both");
  field("prior_weight", options.prior_weight).help("Its weight, in trials").min(0);
  field("consider_magic_clip", options.consider_magic_clip).help("Keeps kernels from growing narrow too soon");
  field("consider_endpoints", options.consider_endpoints).help("The outermost kernels reach to the ends");
  field("n_startup_trials", options.n_startup_trials).help("Trials that are drawn before any result counts");
  field("n_ei_candidates", options.n_ei_candidates).alias("n_ehvi_candidates").help("Candidates for each trial").min(1);
  field("multivariate", options.multivariate).help("Judges a candidate's values together, not one by one");
  field.idle("warn_independent_sampling", "every trial has the same parameters");
  field.idle("group", "every trial has the same parameters");
  field.only("constant_liar", {true}, "trials that are still running always count as bad ones");
}

static void describe(Fields& field, Nsga2Options& options) {
  field("seed", options.seed).help("null: another for each search");
  field("population_size", options.population_size).help("Parents; so many first trials are drawn evenly").min(2);
  field("mutation_prob", options.mutation_prob).help("For each parameter; null: 1 over their number").min(0).max(1);
  field("crossover_prob", options.crossover_prob).help("That a trial has two parents").min(0).max(1);
  field("swapping_prob", options.swapping_prob).help("That a value then comes from the second").min(0).max(1);
  field.only("constraints_func", {nullptr}, "it names a Python function");
}

static void describe_warmup(Fields& field, Warmup& warmup) {
  field("min_share", warmup.min_share)
      .help("The share of a whole run's steps after which a job is first judged")
      .above(0)
      .max(0.5);
  field("min_resource", warmup.min_resource)
      .help("The step at which it is first judged, in place of min_share")
      .above(0);
}

static void describe(Fields& field, AshaOptions& options) {
  describe_warmup(field, options.warmup);
  field("reduction_factor", options.reduction_factor)
      .help("One job in so many passes a rung, and the next rung is so many times as far")
      .min(1.1);
}

static void describe(Fields& field, MedianOptions& options) {
  describe_warmup(field, options.warmup);
  field("n_min_trials", options.n_min_trials).help("Other jobs that must have reached a step before it counts").min(1);
}

}  // namespace ladon::search

LADON_PLUGIN(registry) {
  using namespace ladon::search;
  registry.add<ladon::Sweeper, SamplingSweeper>("ladon.search.Search")
      .alias("hydra_plugins.hydra_optuna_sweeper.optuna_sweeper.OptunaSweeper")
      .help("Searches for the best value of ladon.objective");
  registry.add<Sampler>("ladon.search.Random", random_sampler)
      .alias("optuna.samplers.RandomSampler")
      .help("Draws each parameter evenly on its scale");
  registry.add<Sampler>("ladon.search.Grid", grid_sampler)
      .alias("optuna.samplers.GridSampler")
      .help("Tries each combination once");
  registry.add<Sampler>("ladon.search.Tpe", tpe_sampler)
      .alias("optuna.samplers.TPESampler")
      .alias("optuna.samplers.MOTPESampler")
      .help("Draws where the best trials lie and the others do not");
  registry.add<Sampler>("ladon.search.Nsga2", nsga2_sampler)
      .alias("optuna.samplers.NSGAIISampler")
      .help("Crosses and mutates the best trials");
  registry.add<ladon::Pruner>("ladon.search.Asha", asha_pruner)
      .help("Stops all but the best jobs at each of some rungs");
  registry.add<ladon::Pruner>("ladon.search.Median", median_pruner)
      .help("Stops a job that is worse than the median of the others");
}
