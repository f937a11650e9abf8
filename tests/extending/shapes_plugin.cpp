// A plugin with one of each thing that a plugin can add.

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include <ladon/ladon.h>

#include "tests/registry/kit.h"

namespace shapes {

struct Measure : ladon::App {
  static void declare(ladon::Uses& use) {
    use.builds<Shape>("shape");
    use.builds<Shape>("frame").passing({"base"}).optional();
  }

  ladon::Metrics run(ladon::Job& job) override {
    const auto shape = job.instantiate<Shape>("shape");
    if (job.config().get("crash", false)) std::_Exit(3);
    if (!job.config().contains("frame")) return {{"area", shape->area()}};
    return {{"area", job.instantiate<Shape>("frame", {{"base", shape}})->area()}};
  }
};

/// Appends each event to events.txt.
struct Diary : ladon::Callback {
  struct Options {
    std::string name;
    bool throws = false;
  };
  explicit Diary(Options given) : options(std::move(given)) {}

  void note(const std::string& event) const {
    std::ofstream("events.txt", std::ios::app) << options.name << ' ' << event << '\n';
    if (options.throws) throw std::runtime_error("out of ink");
  }
  void on_run_start(const ladon::Config&) override { note("run_start"); }
  void on_run_end(const ladon::Config&) override { note("run_end"); }
  void on_multirun_start(const ladon::Config&) override { note("multirun_start"); }
  void on_multirun_end(const ladon::Config&) override { note("multirun_end"); }
  void on_job_start(const ladon::Config& config) override {
    note("job_start " + config.get<std::string>("hydra.job.name"));
  }
  void on_job_end(const ladon::Config&, const ladon::JobOutcome& outcome) override {
    const bool completed = outcome.status == ladon::JobOutcome::Status::completed;
    note("job_end " + (completed ? ladon::to_inline_yaml(outcome.metrics.at("area")) : "failed"));
  }

  Options options;
};

void describe(ladon::Fields& field, Diary::Options& options) {
  field("name", options.name).required();
  field("throws", options.throws);
}

}  // namespace shapes

LADON_PLUGIN(registry) {
  if (std::getenv("SHAPES_TRACE") != nullptr) std::fputs("shapes was opened\n", stderr);
  shapes::add_shapes(registry);
  shapes::add_kit(registry);
  registry.add<ladon::App, shapes::Measure>("Measure");
  registry.add<ladon::Callback, shapes::Diary>("Diary");
  registry.add_resolver("twice", [](const ladon::List& of) { return 2 * of.at(0).number(); });
}
