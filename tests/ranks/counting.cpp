#include "tests/ranks/counting.h"

#include <algorithm>

#include <ladon/formats.h>

namespace ladon::test {

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

testing::AssertionResult has(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << "looked for: " << part << "\nin: " << text;
}

/// A zombie has no program.
bool is_running(pid_t pid) {
  std::error_code gone;
  return !std::filesystem::read_symlink("/proc/" + std::to_string(pid) + "/exe", gone).empty();
}

const std::string Counting::real_backend = HAS_GLOO ? "backend=gloo" : "backend=sockets";

Counting::Counting() {
  work.write("cfgs/config.yaml", R"(
steps: 12
pause_ms: 0
device: cpu
where: ${device}
note: none
adds_logger: false
backend: sockets
mishap: {kind: throw, rank: -1, step: 7, times: 1}
ladon: {app: counter.App, rank_timeout_s: 60}
hydra: {run: {dir: out}, sweep: {dir: sweep}}
)");
}

Words Counting::ladon(const Words& args) { return Words{ladon_program().string(), "-cn", "config"} + args; }

RunOptions Counting::options(const Variables& variables) const {
  RunOptions all{work.path(), variables};
  all.env["LADON_PLUGIN_PATH"] = PLUGIN_PATH;
  return all;
}

Config Counting::seen_by(int rank, const std::string& when) const {
  return Config(load(work.path() / "out" / (when + "-" + std::to_string(rank) + ".json")));
}

bool Counting::await_file(const std::string& name) const {
  return eventually([&] { return work.has(name); });
}

bool Counting::await_ranks(int count) const {
  for (int rank = 0; rank < count; ++rank) {
    if (!await_file("out/rank-" + std::to_string(rank) + ".json")) return false;
  }
  return true;
}

std::string Counting::table(int steps) {
  std::string text = "step,square,half\n";
  for (int step = 0; step < steps; ++step) {
    text += std::to_string(step) + "," + std::to_string(step * step) + "," + std::to_string(step / 2) +
            (step % 2 == 1 ? ".5\n" : "\n");
  }
  return text;
}

int Counting::expect_orderly_stop(int ranks) const {
  const int step = std::stoi(work.read("out/checkpoints/last/step"));
  for (int rank = 0; rank < ranks; ++rank) {
    EXPECT_EQ(seen_by(rank, "stopped").get<int>("step"), step);
    EXPECT_FALSE(is_running(pid_of(rank)));
  }
  EXPECT_EQ(work.read("out/metrics.csv"), table(step));
  EXPECT_FALSE(work.has("out/metrics.json"));
  return step;
}

}  // namespace ladon::test
