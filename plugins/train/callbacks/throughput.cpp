#include <chrono>
#include <fstream>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/log.h>
#include <ladon/train/callback.h>

#include "core/text/text.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

// Times differ from run to run, so they have a file of their own and stay out of the metrics and the checkpoints.
class Throughput final : public TrainingCallback {
 public:
  struct Options {
    std::int64_t every = 100;
  };

  explicit Throughput(const Options& options) : options_(options) {}

  // Drops the rows of steps that a resumed run will take again, and a last one that a crash cut short.
  void on_train_start(Trainer& trainer) override {
    if (trainer.job().rank() != 0) return;
    std::string table = "step,step_seconds,examples_per_second\n";
    std::ifstream earlier(file(trainer));
    for (std::string row; std::getline(earlier, row) && !earlier.eof();) {
      const auto step = text::parse<std::int64_t>(row.substr(0, row.find(',')));
      if (step && *step <= trainer.step()) table += row + '\n';
    }
    write_file(file(trainer), table);
  }

  void on_step_start(Trainer&) override { started_ = Clock::now(); }

  void on_step_end(Trainer& trainer) override {
    elapsed_ += Clock::now() - started_;
    ++steps_;
    if (trainer.step() % options_.every == 0) report(trainer);
  }

  void on_train_end(Trainer& trainer) override { report(trainer); }

 private:
  using Clock = std::chrono::steady_clock;

  static std::filesystem::path file(const Trainer& trainer) { return trainer.job().output_dir() / "throughput.csv"; }

  void report(const Trainer& trainer) {
    if (trainer.job().rank() != 0 || steps_ == 0) return;
    const double seconds = elapsed_.count() / static_cast<double>(steps_);
    const double pace = static_cast<double>(trainer.batch_size()) / seconds;
    log::info(fmt::format("Up to step {}, a step took {:.4g} ms: {:.1f} examples a second", trainer.step(),
                          1000 * seconds, pace));
    std::ofstream out(file(trainer), std::ios::app);
    out << fmt::format("{},{:.6g},{:.6g}\n", trainer.step(), seconds, pace) << std::flush;
    if (!out) log::warn(fmt::format("Cannot write {}", file(trainer).string()));
    elapsed_ = {};
    steps_ = 0;
  }

  Options options_;
  Clock::time_point started_;
  std::chrono::duration<double> elapsed_{};
  std::int64_t steps_ = 0;  // Since the last report.
};

void describe(Fields& field, Throughput::Options& options) {
  field("every", options.every).help("Steps between two reports, each of their mean").min(1);
}

}  // namespace

void add_throughput(Registry& registry) {
  registry.add<TrainingCallback, Throughput>("ladon.train.Throughput")
      .help("Reports the time of a step and the examples a second, in the log and in throughput.csv");
}

}  // namespace ladon::train
