// An app without libtorch that counts steps, checkpoints, and meets with the mishap that its config orders.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <thread>

#include <ladon/ladon.h>
#include <ladon/metrics_logger.h>

namespace counter {

namespace fs = std::filesystem;

/// Appends a line to FILE for each event, and throws at the step `fails_at`.
class Diary : public ladon::MetricsLogger {
 public:
  struct Options {
    std::string file = "diary.txt";
    int fails_at = -1;
  };

  explicit Diary(Options options) : options_(std::move(options)) {}

  void start(const Run& run) override {
    folder_ = run.folder;
    write(run.name + (run.is_resumed ? " goes on" : " starts"));
  }
  void log(std::int64_t step, const ladon::Metrics& metrics) override {
    if (step == options_.fails_at) throw std::runtime_error("the pen is dry");
    if (metrics.contains("square")) write(std::to_string(step));
  }
  void finish(Outcome outcome, const ladon::Metrics&) override {
    write(outcome == Outcome::finished ? "finished" : outcome == Outcome::stopped ? "stopped" : "failed");
  }

 private:
  void write(const std::string& line) const { std::ofstream(folder_ / options_.file, std::ios::app) << line << '\n'; }

  Options options_;
  fs::path folder_;
};

void describe(ladon::Fields& field, Diary::Options& options) {
  field("file", options.file);
  field("fails_at", options.fails_at);
}

/// Notes each event of a run in the working folder.
struct Witness : ladon::Callback {
  void on_run_start(const ladon::Config&) override { write("run"); }
  void on_job_start(const ladon::Config&) override { write("job"); }
  static void write(const char* event) { std::ofstream("events.txt", std::ios::app) << event << '\n'; }
};

class App : public ladon::App {
 public:
  static void declare(ladon::Uses& use) {
    use.reads<int>("steps");
    use.reads<std::string>("where");
  }

  ladon::Metrics run(ladon::Job& job) override {
    const ladon::Config& config = job.config();
    const fs::path last = job.output_dir() / "checkpoints/last";
    const int first = fs::exists(last) ? std::stoi(ladon::read_file(last / "step")) : 0;
    const auto checkpoint = [&](int step) {
      if (job.rank() != 0) return;
      ladon::write_folder(last, [&](const fs::path& folder) { std::ofstream(folder / "step") << step; });
    };
    if (config.get<bool>("adds_logger")) job.add_logger(std::make_shared<Diary>(Diary::Options{"added.txt"}));

    job.should_stop();
    report(job, "rank", first);
    const int steps = config.get<int>("steps");
    for (int step = first; step < steps; ++step) {
      job.log_metrics(step, {{"square", 1.0 * step * step}});
      job.log_metrics(step, {{"half", step / 2.0}});
      if (step == config.get<int>("mishap.step") && job.rank() == config.get<int>("mishap.rank")) suffer(job);
      if (step == config.get<int>("mishap.step") && config.get<std::string>("mishap.kind") == "watched") watch(job);
      if (job.should_stop()) {
        checkpoint(step + 1);
        report(job, "stopped", step + 1);
        job.stop();
      }
      if ((step + 1) % 5 == 0) checkpoint(step + 1);
      std::this_thread::sleep_for(std::chrono::milliseconds(config.get<int>("pause_ms")));
    }
    return {{"steps", steps}, {"ranks", job.group().size()}};
  }

 private:
  static void report(ladon::Job& job, const std::string& name, int step) {
    const char* threads = std::getenv("OMP_NUM_THREADS");
    ladon::write_file(job.output_dir() / (name + "-" + std::to_string(job.rank()) + ".json"),
                      ladon::to_json(ladon::Map{{"pid", getpid()},
                                                {"step", step},
                                                {"where", job.config().get<std::string>("where")},
                                                {"note", job.config().get<std::string>("note")},
                                                {"threads", threads != nullptr ? threads : ""},
                                                {"tf32", job.tf32()}}));
  }

  /// Waits for the others as a rank does under NCCL, where only a thread of the backend notices a time-out.
  static void watch(ladon::Job& job) {
    std::thread watchdog([&] {
      try {
        job.group().barrier();
      } catch (const std::exception&) {
        throw std::runtime_error("Watchdog caught collective operation timeout");
      }
    });
    watchdog.join();
  }

  /// It happens `mishap.times` times in one run folder.
  static void suffer(ladon::Job& job) {
    const fs::path tally = job.output_dir() / "mishaps.txt";
    if (fs::exists(tally) && fs::file_size(tally) >= job.config().get<std::size_t>("mishap.times")) return;
    std::ofstream(tally, std::ios::app) << 'x';

    const auto kind = job.config().get<std::string>("mishap.kind");
    if (kind == "throw") throw std::runtime_error("it was told to\n  and did");
    if (kind == "misread") job.config().get<int>("note");
    if (kind == "stop") job.stop();
    if (kind == "orphan") {
      const pid_t child = fork();
      if (child > 0) ladon::write_file(job.output_dir() / "orphan.txt", std::to_string(child));
      if (child > 0) std::raise(SIGKILL);
      setsid();
    }
    if (kind == "die") std::raise(SIGKILL);
    if (kind == "suspend") std::raise(SIGSTOP);
    while (true) pause();
  }
};

}  // namespace counter

LADON_PLUGIN(registry) {
  registry.add<ladon::App, counter::App>("counter.App");
  registry.add<ladon::MetricsLogger, counter::Diary>("counter.Diary");
  registry.add<ladon::Callback, counter::Witness>("counter.Witness");
}
