// A program of a user's own, for the tests of sweeps. Its result depends on every step, and each step is checkpointed.

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>

#include <ladon/ladon.h>

namespace {

namespace fs = std::filesystem;

/// Adds a line to the ledger, which lies outside the job's folder and tells a test what has really run.
void note(const ladon::Job& job, const std::string& event) {
  std::ofstream(job.config().get<std::string>("marks") + "/ledger", std::ios::app)
      << job.config().get<std::string>("id") + " " + event + "\n";
}

/// Waits until the file `go` appears, or until the job is told to stop.
void hold(ladon::Job& job) {
  note(job, "holds");
  while (!fs::exists(job.config().get<fs::path>("marks") / "go")) {
    if (job.should_stop()) {
      note(job, "stops");
      job.stop();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

ladon::Metrics walk(ladon::Job& job) {
  const ladon::Config& config = job.config();
  const auto alone = ladon::FileLock::try_lock(config.get<fs::path>("marks") / config.get<std::string>("id"));
  if (!alone) note(job, "overlaps");

  if (config.contains("data")) ladon::declare_data(config.get<fs::path>("data"));

  const fs::path last = job.output_dir() / "checkpoints/last";
  const ladon::Config state(fs::exists(last) ? ladon::load(last / "state.json")
                                             : ladon::parse_yaml("{step: 0, at: 0}"));
  auto at = state.get<double>("at");
  note(job, "starts at " + state.get<std::string>("step"));
  for (int step = state.get<int>("step"); step < config.get<int>("steps"); ++step) {
    job.should_stop();
    if (step == config.get<int>("hold")) hold(job);
    at = at / 2 + std::pow(config.get<double>("x") - 3, 2) + config.get<double>("optim.lr") / (step + 1);
    job.log_metrics(step, {{"loss", at}});
    ladon::write_folder(last, [&](const fs::path& folder) {
      ladon::write_file(folder / "state.json", ladon::to_json(ladon::Map{{"step", step + 1}, {"at", at}}));
    });
  }
  if (config.get<double>("x") == config.get<double>("fail_at")) throw ladon::Error("x is at a bad place");
  return {{"loss", at}};
}

}  // namespace

int main(int argc, char** argv) {
  return ladon::main(argc, argv, {.config_path = "conf", .config_name = "config"}, walk);
}
