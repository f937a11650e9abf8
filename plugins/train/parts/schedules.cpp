#include <cmath>
#include <numbers>

#include <ladon/registry.h>
#include <ladon/train/schedule.h>

#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

double ratio(std::int64_t part, std::int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

struct Constant final : Schedule {
  double factor(std::int64_t, std::int64_t) const override { return 1; }
};

struct Warmup final : Schedule {
  double factor(std::int64_t done, std::int64_t total) const override {
    if (done < steps) return ratio(done + 1, steps);
    return then ? then->factor(done - steps, total - steps) : 1;
  }

  std::int64_t steps = 0;
  std::shared_ptr<Schedule> then;
};

void describe(Fields& field, Warmup& warmup) {
  field("steps", warmup.steps).help("Steps to reach the full rate").min(0);
  field("then", warmup.then).help("The schedule of the remaining steps; null: constant");
}

struct Cosine final : Schedule {
  double factor(std::int64_t done, std::int64_t total) const override {
    return std::lerp(final_factor, 1.0, (1 + std::cos(std::numbers::pi * ratio(done, total))) / 2);
  }

  double final_factor = 0;
};

void describe(Fields& field, Cosine& cosine) {
  field("final_factor", cosine.final_factor).help("The share of the rate that the curve ends at").min(0).max(1);
}

struct StepDecay final : Schedule {
  double factor(std::int64_t done, std::int64_t) const override {
    const std::int64_t drops = done / every;
    return std::pow(gamma, drops);
  }

  std::int64_t every = 1000;
  double gamma = 0.1;
};

void describe(Fields& field, StepDecay& decay) {
  field("every", decay.every).help("Steps between two drops").min(1);
  field("gamma", decay.gamma).help("What each drop multiplies the rate by").min(0);
}

}  // namespace

void add_schedules(Registry& registry) {
  registry.add<Schedule, Constant>("ladon.train.Constant").help("A learning rate that stays as it is");
  registry.add<Schedule, Warmup>("ladon.train.Warmup")
      .help("A linear rise of the learning rate, then another schedule");
  registry.add<Schedule, Cosine>("ladon.train.Cosine").help("A learning rate that falls along half a cosine wave");
  registry.add<Schedule, StepDecay>("ladon.train.StepDecay").help("A learning rate that drops at fixed intervals");
}

}  // namespace ladon::train
