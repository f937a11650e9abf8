// The Scheduler for a config's `schedule`, and ReduceLROnPlateau with Python's arguments and defaults.

#include <algorithm>
#include <cmath>

#include <ATen/ops/scalar_tensor.h>
#include <fmt/format.h>

#include "plugins/train/optim/scheduler.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

class ScaledRate final : public Scheduler {
 public:
  explicit ScaledRate(std::shared_ptr<Schedule> schedule) : schedule_(std::move(schedule)) {}

  double rate(double base, const Position& position) const override {
    return base * (schedule_ ? schedule_->factor(position.step, position.total_steps) : 1);
  }

 private:
  std::shared_ptr<Schedule> schedule_;
};

class ReduceLrOnPlateau final : public Scheduler {
 public:
  struct Options {
    std::optional<std::string> mode;
    double factor = 0.1;
    std::int64_t patience = 10;
    double threshold = 1e-4;
    std::string threshold_mode = "rel";
    std::int64_t cooldown = 0;
    double min_lr = 0;
    double eps = 1e-8;
    std::optional<std::string> monitor;
  };

  explicit ReduceLrOnPlateau(Options options) : options_(std::move(options)) {}

  void start(const Validations& validations) override {
    if (!validations.have_metrics) throw Error("this schedule needs examples to validate on, and there are none");
    const std::optional<Monitor>& run = validations.monitor;
    if (!options_.monitor && !run) throw Error("this schedule needs a metric to follow; set its monitor, or the run's");
    const bool follows_run = run && options_.monitor.value_or(run->metric) == run->metric;
    monitor_ = follows_run ? *run : Monitor{*options_.monitor, options_.mode == "max"};
    if (options_.mode && (options_.mode == "max") != monitor_.maximizes) {
      throw ArgumentError("mode",
                          fmt::format("the run {} {}, and this schedule would do the opposite",
                                      monitor_.maximizes ? "maximises" : "minimises", monitor_.metric),
                          {"remove mode, or name another metric in this schedule's monitor"});
    }
  }

  double rate(double base, const Position&) const override {
    for (std::int64_t i = 0; i < reductions_; ++i) {
      const double lower = std::max(base * options_.factor, options_.min_lr);
      if (base - lower <= options_.eps) break;
      base = lower;
    }
    return base;
  }

  void observe(const Metrics& validation) override {
    const double value = monitor_.value_in(validation);
    const bool has_improved = beats_best(value);
    if (has_improved) best_ = value;
    misses_ = has_improved || cooldown_ > 0 ? 0 : misses_ + 1;
    if (cooldown_ > 0) --cooldown_;
    if (misses_ <= options_.patience) return;
    ++reductions_;
    cooldown_ = options_.cooldown;
    misses_ = 0;
  }

  Tensors state() const override {
    Tensors state{{"reductions", at::scalar_tensor(reductions_, at::kLong)},
                  {"num_bad_epochs", at::scalar_tensor(misses_, at::kLong)},
                  {"cooldown_counter", at::scalar_tensor(cooldown_, at::kLong)}};
    if (best_) state[best_key()] = at::scalar_tensor(*best_, at::kDouble);
    return state;
  }

  void restore(const Tensors& state) override {
    const auto count = [&](const char* name) { return state.contains(name) ? state.at(name).item<std::int64_t>() : 0; };
    reductions_ = count("reductions");
    misses_ = count("num_bad_epochs");
    cooldown_ = count("cooldown_counter");
    best_ = state.contains(best_key()) ? std::optional(state.at(best_key()).item<double>()) : std::nullopt;
  }

 private:
  // A run that is resumed with another monitor does not find the old best.
  std::string best_key() const { return (monitor_.maximizes ? "highest_" : "lowest_") + monitor_.metric; }

  bool beats_best(double value) const {
    if (!best_) return std::isfinite(value);
    const double step = monitor_.maximizes ? options_.threshold : -options_.threshold;
    const double bar = options_.threshold_mode == "rel" ? *best_ * (1 + step) : *best_ + step;
    return monitor_.maximizes ? value > bar : value < bar;
  }

  Options options_;
  Monitor monitor_;
  std::optional<double> best_;
  std::int64_t misses_ = 0;
  std::int64_t cooldown_ = 0;
  std::int64_t reductions_ = 0;
};

void describe(Fields& field, ReduceLrOnPlateau::Options& options) {
  field("mode", options.mode)
      .help("Whether the metric should fall or rise; null: as for the run")
      .choices({"min", "max"});
  field("factor", options.factor).help("What each reduction multiplies the rate by").min(0).below(1);
  field("patience", options.patience).help("Validations in a row that may fail to improve").min(0);
  field("threshold", options.threshold).help("The smallest change that is an improvement").min(0);
  field("threshold_mode", options.threshold_mode).help("Whether that is a share of the best").choices({"rel", "abs"});
  field("cooldown", options.cooldown).help("Validations after a reduction that do not count").min(0);
  field("min_lr", options.min_lr).help("The lowest rate").min(0);
  field("eps", options.eps).help("A smaller reduction than this is not made").min(0);
  field("monitor", options.monitor).help("The metric to follow; null: the run's monitor");
  field.idle("verbose", "the rate is in the metrics, as lr");
}

}  // namespace

std::shared_ptr<Scheduler> build_scheduler(const ScheduleChoice& choice) {
  if (const auto* schedule = std::get_if<std::shared_ptr<Schedule>>(&choice)) {
    return std::make_shared<ScaledRate>(*schedule);
  }
  if (const auto* factory = std::get_if<Factory<Schedule>>(&choice)) return std::make_shared<ScaledRate>((*factory)());
  return std::get<Factory<Scheduler>>(choice)();
}

std::shared_ptr<Scheduler> build_scheduler(Job& job) {
  return build_scheduler(job.config().contains("schedule") ? job.get<ScheduleChoice>("schedule") : ScheduleChoice());
}

void add_torch_schedulers(Registry& registry) {
  registry.add<Scheduler, ReduceLrOnPlateau>("torch.optim.lr_scheduler.ReduceLROnPlateau")
      .help("Lowers the learning rate when validations stop improving");
}

}  // namespace ladon::train
