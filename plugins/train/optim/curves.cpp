// The classes of torch.optim.lr_scheduler whose rate depends only on how far training is. They have Python's arguments
// and defaults, and `interval`, which says how often a Python loop would call their `step`.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <fmt/format.h>

#include "plugins/train/optim/scheduler.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

void describe_start(Fields& field) {
  field.only("last_epoch", {-1}, "a resumed run finds its place in the schedule by itself");
  field.idle("verbose", "the rate is in the metrics, as lr");
}

// From `start` at the share 0 to `end` at the share 1, along half a cosine wave.
double along_cosine(double start, double end, double share) {
  return end + (start - end) / 2 * (std::cos(std::numbers::pi * share) + 1);
}

struct CountingScheduler : Scheduler {
  bool counts_epochs() const override { return interval == "epoch"; }
  std::int64_t count(const Position& position) const { return counts_epochs() ? position.epoch : position.step; }

  std::string interval = "epoch";
};

void describe_interval(Fields& field, CountingScheduler& scheduler) {
  describe_start(field);
  field("interval", scheduler.interval).help("What this schedule counts").choices({"epoch", "step"});
}

struct StepLr final : CountingScheduler {
  double rate(double base, const Position& position) const override {
    const std::int64_t drops = count(position) / step_size;
    return base * std::pow(gamma, drops);
  }

  std::int64_t step_size = 1;
  double gamma = 0.1;
};

void describe(Fields& field, StepLr& scheduler) {
  field("step_size", scheduler.step_size).help("Intervals between two drops").required().min(1);
  field("gamma", scheduler.gamma).help("What each drop multiplies the rate by").min(0);
  describe_interval(field, scheduler);
}

struct MultiStepLr final : CountingScheduler {
  double rate(double base, const Position& position) const override {
    const auto is_reached = [&](std::int64_t milestone) { return milestone <= count(position); };
    return base * std::pow(gamma, std::ranges::count_if(milestones, is_reached));
  }

  std::vector<std::int64_t> milestones;
  double gamma = 0.1;
};

void describe(Fields& field, MultiStepLr& scheduler) {
  field("milestones", scheduler.milestones).help("The numbers of intervals after which it drops").required().min(0);
  field("gamma", scheduler.gamma).help("What each drop multiplies the rate by").min(0);
  describe_interval(field, scheduler);
}

struct ExponentialLr final : CountingScheduler {
  double rate(double base, const Position& position) const override { return base * std::pow(gamma, count(position)); }

  double gamma = 1;
};

void describe(Fields& field, ExponentialLr& scheduler) {
  field("gamma", scheduler.gamma).help("What each interval multiplies the rate by").required().min(0);
  describe_interval(field, scheduler);
}

struct CosineAnnealingLr final : CountingScheduler {
  double rate(double base, const Position& position) const override {
    return along_cosine(base, lowest, static_cast<double>(count(position)) / static_cast<double>(length));
  }

  std::int64_t length = 1;
  double lowest = 0;
};

void describe(Fields& field, CosineAnnealingLr& scheduler) {
  field("T_max", scheduler.length).help("Intervals until the lowest rate, after which it rises").required().min(1);
  field("eta_min", scheduler.lowest).help("The lowest rate").min(0);
  describe_interval(field, scheduler);
}

class OneCycleLr final : public Scheduler {
 public:
  struct Options {
    std::optional<double> max_lr;
    std::optional<std::int64_t> total_steps;
    std::optional<std::int64_t> epochs;
    std::optional<std::int64_t> steps_per_epoch;
    double pct_start = 0.3;
    std::string anneal_strategy = "cos";
    bool cycle_momentum = true;
    double base_momentum = 0.85;
    double max_momentum = 0.95;
    double div_factor = 25;
    double final_div_factor = 1e4;
    bool three_phase = false;
  };

  explicit OneCycleLr(Options options) : options_(std::move(options)) {}

  std::optional<double> own_rate() const override { return options_.max_lr; }
  bool sets_momentum() const override { return options_.cycle_momentum; }

  double rate(double base, const Position& position) const override {
    const double peak = options_.max_lr.value_or(base);
    const double first = peak / options_.div_factor;
    return follow(first, peak, first / options_.final_div_factor, position);
  }

  double momentum(const Position& position) const override {
    return follow(options_.max_momentum, options_.base_momentum, options_.max_momentum, position);
  }

 private:
  double length(const Position& position) const {
    const auto steps = static_cast<double>(position.total_steps);
    if (!options_.total_steps && !options_.epochs) return steps;
    const double own = options_.total_steps
                           ? static_cast<double>(*options_.total_steps)
                           : static_cast<double>(*options_.epochs) * static_cast<double>(*options_.steps_per_epoch);
    if (own >= steps) return own;
    const char* argument = options_.total_steps ? "total_steps" : "epochs";
    throw ArgumentError(argument, fmt::format("the cycle has {} steps, but the run has {}", own, steps),
                        {"without total_steps, epochs and steps_per_epoch, the cycle is as long as the run"});
  }

  // The curve goes from `first` to `turn`, with three phases back to `first`, and then to `last`.
  double follow(double first, double turn, double last, const Position& position) const {
    struct Point {
      double step;
      double value;
    };
    const double steps = length(position);
    const double rise = options_.pct_start * steps - 1;
    std::vector<Point> points{{0, first}, {rise, turn}};
    if (options_.three_phase) points.push_back({2 * rise, first});
    points.push_back({steps - 1, last});

    const auto step = static_cast<double>(position.step);
    const auto to = std::find_if(points.begin() + 1, points.end() - 1, [&](Point point) { return step <= point.step; });
    const Point from = *(to - 1);
    const double share = to->step > from.step ? (step - from.step) / (to->step - from.step) : 1;
    return options_.anneal_strategy == "cos" ? along_cosine(from.value, to->value, share)
                                             : std::lerp(from.value, to->value, share);
  }

  Options options_;
};

void describe(Fields& field, OneCycleLr::Options& options) {
  field("max_lr", options.max_lr).help("The highest rate; null: the lr of the optimiser, or of each group").min(0);
  field("total_steps", options.total_steps).help("The cycle's length; null: by epochs, or else the run's").min(1);
  field("epochs", options.epochs).help("With steps_per_epoch, gives the cycle's length").min(1);
  field("steps_per_epoch", options.steps_per_epoch).help("With epochs, gives the cycle's length").min(1);
  field("pct_start", options.pct_start).help("The share of the cycle in which the rate rises").min(0).max(1);
  field("anneal_strategy", options.anneal_strategy).help("The shape of each phase").choices({"cos", "linear"});
  field("cycle_momentum", options.cycle_momentum).help("Lower the momentum while the rate rises, and the reverse");
  field("base_momentum", options.base_momentum).help("The momentum at the highest rate").min(0).below(1);
  field("max_momentum", options.max_momentum).help("The momentum at the start and the end").min(0).below(1);
  field("div_factor", options.div_factor).help("The highest rate over the first").above(0);
  field("final_div_factor", options.final_div_factor).help("The first rate over the last").above(0);
  field("three_phase", options.three_phase).help("Fall to the first rate as fast as it rose, and then to the last");
  describe_start(field);
  field.only("interval", {"step"}, "a cycle counts steps");
  field.check([&options] {
    if (options.epochs.has_value() != options.steps_per_epoch.has_value()) {
      throw ArgumentError(options.epochs ? "epochs" : "steps_per_epoch", "epochs and steps_per_epoch need each other",
                          {"without both, the cycle has total_steps, or is as long as the run"});
    }
    if (options.total_steps && options.epochs) throw ArgumentError("epochs", "has no effect beside total_steps");
  });
}

}  // namespace

void add_torch_curves(Registry& registry) {
  const std::string prefix = "torch.optim.lr_scheduler.";
  registry.add<Scheduler, StepLr>(prefix + "StepLR").help("Lowers the learning rate at fixed intervals");
  registry.add<Scheduler, MultiStepLr>(prefix + "MultiStepLR").help("Lowers the learning rate at each milestone");
  registry.add<Scheduler, ExponentialLr>(prefix + "ExponentialLR").help("Lowers the learning rate in every interval");
  registry.add<Scheduler, CosineAnnealingLr>(prefix + "CosineAnnealingLR")
      .help("Moves the learning rate along a cosine wave");
  registry.add<Scheduler, OneCycleLr>(prefix + "OneCycleLR")
      .help("Raises the learning rate and then lowers it, and does the reverse with the momentum");
}

}  // namespace ladon::train
