// Learning-rate schedules, and an app that previews one.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>

#include <ladon/ladon.h>

namespace schedules {

struct Schedule {
  virtual ~Schedule() = default;
  virtual double at(int step) const = 0;
};

class Cosine : public Schedule {
 public:
  struct Options {
    double peak = 1e-3;
    double floor = 0;
    int total = 0;
  };

  explicit Cosine(Options options) : options_(options) {}
  double at(int step) const override {
    const double wave = (1 + std::cos(std::numbers::pi * step / options_.total)) / 2;
    return options_.floor + (options_.peak - options_.floor) * wave;
  }

 private:
  Options options_;
};

void describe(ladon::Fields& field, Cosine::Options& options) {
  field("peak", options.peak).help("The first rate").above(0);
  field("floor", options.floor).help("The last rate").min(0);
  field("total", options.total).help("The steps from one to the other").required().min(1);
  field.check([&options] {
    if (options.floor > options.peak) throw ladon::ArgumentError("floor", "this must not be above the peak");
  });
}

class Warmup : public Schedule {
 public:
  struct Options {
    int steps = 10;
    int total = 0;
    ladon::Factory<Schedule> then;  // Built here, where the steps that are left for it are known.
  };

  explicit Warmup(const Options& options)
      : steps_(options.steps), then_(options.then({{"total", options.total - options.steps}})) {}
  double at(int step) const override { return then_->at(std::max(step - steps_, 0)) * std::min(step, steps_) / steps_; }

 private:
  int steps_;
  std::shared_ptr<Schedule> then_;
};

void describe(ladon::Fields& field, Warmup::Options& options) {
  field("steps", options.steps).help("Steps to reach the full rate").min(1);
  field("total", options.total).help("The steps of the whole schedule").required();
  field("then", options.then).help("What follows").required();
}

struct Scaling {
  double rate = 0;
  int batch_size = 0;
};

void describe(ladon::Fields& field, Scaling& options) {
  field("rate", options.rate).help("The rate for a batch of 256").required();
  field("batch_size", options.batch_size).required().min(1);
}

struct Preview : ladon::App {
  static void declare(ladon::Uses& use) {
    use.reads<int>("total");
    use.builds<Schedule>("schedule").passing({"total"});
  }

  ladon::Metrics run(ladon::Job& job) override {
    const int total = job.config().get<int>("total");
    const auto schedule = job.instantiate<Schedule>("schedule", {{"total", total}});
    double highest = 0;
    for (int step = 0; step <= total; ++step) {
      job.log_metrics(step, {{"rate", schedule->at(step)}});
      highest = std::max(highest, schedule->at(step));
    }
    return {{"first", schedule->at(1)}, {"highest", highest}};
  }
};

struct PointToCurve : ladon::Callback {
  void on_job_end(const ladon::Config&, const ladon::JobOutcome& outcome) override {
    if (outcome.status == ladon::JobOutcome::Status::completed)
      std::cout << "The curve is in " << (outcome.output_dir / "metrics.csv").string() << '\n';
  }
};

}  // namespace schedules

LADON_PLUGIN(registry) {
  using namespace schedules;
  registry.add<Schedule, Cosine>("schedules.Cosine").help("Half a cosine wave");
  registry.add<Schedule, Warmup>("schedules.Warmup").help("A linear rise, then another schedule");
  registry.add("schedules.scaled", [](const Scaling& given) { return given.rate * given.batch_size / 256; })
      .help("A rate in proportion to the batch");
  registry.add<ladon::App, Preview>("schedules.Preview").help("Writes a schedule to metrics.csv");
  registry.add<ladon::Callback, PointToCurve>("schedules.PointToCurve");
  registry.add_resolver("steps_for", [](const ladon::List& arguments) {
    const auto counts = ladon::Config(arguments).as<std::vector<double>>();
    if (counts.size() != 2) throw ladon::Error("it takes the number of examples and the batch size");
    return std::ceil(counts[0] / counts[1]);
  });
}
