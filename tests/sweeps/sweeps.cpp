#include "tests/sweeps/sweeps.h"

#include <algorithm>
#include <fstream>
#include <random>
#include <thread>

namespace ladon::test {

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

testing::AssertionResult has(const std::string& text, const std::string& part) {
  return (text.find(part) != std::string::npos ? testing::AssertionSuccess() : testing::AssertionFailure())
         << "looking for\n"
         << part << "\nin\n"
         << text;
}

std::size_t count(const std::string& text, const std::string& part) {
  std::size_t found = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + part.size())) ++found;
  return found;
}

bool is_alive(pid_t pid) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), status);
  return !status.empty() && status.find(") Z") == std::string::npos;
}

Sweeps::Sweeps() : options{work.path(), {{"LADON_PLUGIN_PATH", PLUGIN_PATH}, {"MARKS", work.path() / "marks"}}} {
  work.write("conf/config.yaml",
             "defaults: [optim: sgd, _self_]\n"
             "x: 0\nname: plain\nsteps: 2\nhold: -1\nfail_at: -1\nmarks: ${oc.env:MARKS}\nid: '#${hydra:job.num}'\n"
             "hydra: {run: {dir: out}, sweep: {dir: sweep}}\n");
  work.write("conf/optim/sgd.yaml", "lr: 0.5\n");
  work.write("conf/optim/adam.yaml", "lr: 0.25\n");
  work.write("marks/ledger", "");
}

Words Sweeps::script(const std::string& code, const Words& args) {
  return Words{"--", "sh", "-c", "cd \"$LADON_OUTPUT_DIR\"; " + code, "sh"} + args;
}

std::string Sweeps::succeed(const Words& args) const {
  const RunResult result = run(args);
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  return result.out;
}

bool Sweeps::await(const std::string& event, std::size_t times) const {
  return eventually([&] { return count(ledger(), event) >= times; });
}

void Sweeps::sweep_searches_beside_a_grid() const {
  const Words job = script(R"(test $1-$2 != 1-1 && printf '{"loss": %d}' $1 > metrics.json)", {"${x}", "${seed}"});
  const Words search = {"-m", "hydra/sweeper=optuna", "hydra/sweeper/sampler=grid", "hydra.sweeper.max_failure_rate=1"};
  run(search + Words{"x=1,2", "+seed=0,1", "ladon.sweep.replicates=[seed]", "hydra.sweep.dir=runs/a"} + job);
  succeed(search + Words{"x=3,4", "+seed=5,6", "hydra.sweeper.n_trials=3", "hydra.sweep.dir=runs/b"} + job);
  succeed(Words{"-m", "x=9", "+seed=0,1,2", "hydra.sweep.dir=runs/c"} + job);
}

void Sweeps::expect_same_despite_kills(int jobs, int kills, const Words& launcher) {
  const Words sweep = {"-m", "optim=sgd,adam", "x=range(" + std::to_string(jobs / 2) + ")", "steps=3"};
  succeed(sweep + Words{"hydra/launcher=local", "hydra.sweep.dir=calm"});
  work.write("marks/ledger", "");

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  const auto start_of = [](int job) { return "#" + std::to_string(job) + " starts"; };
  std::map<int, std::size_t> starts_when_done;
  std::vector<std::pair<std::size_t, std::string>> forbidden;  // Events that must not follow a place in the ledger.
  Words args = sweep + launcher;
  for (int kill_number = 0; kill_number < kills; ++kill_number) {
    const std::unique_ptr<Process> ladon = start(args);
    // Each kill has its own share of the jobs, and comes a random time after a random one of them has started.
    const int share = jobs * 9 / 10 / kills;
    const int job = kill_number * share + static_cast<int>(random() % static_cast<unsigned>(share));
    ASSERT_TRUE(await(start_of(job))) << job;
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 20'000));
    kill(ladon->pid(), SIGKILL);
    // A cluster's jobs keep running while no ladon is attached, so the sweep may be over before the kill.
    const int status = ladon->wait().status;
    ASSERT_TRUE(status == 128 + SIGKILL || (status == 0 && has(launcher[0], "slurm"))) << status;

    const Config report(parse_json(succeed({"--report", "sweep", "--format", "json"})));
    const std::string so_far = ledger();
    for (const Config& row : report["jobs"].elements()) {
      const int number = row.get<int>("job");
      if (row.get<std::string>("status") == "done") {
        starts_when_done.try_emplace(number, count(so_far, start_of(number)));
      } else if (work.has("sweep/" + std::to_string(number) + "/checkpoints/last")) {
        // A job that started again from zero would end with the same files.
        forbidden.emplace_back(ledger().size(), start_of(number) + " at 0");
      }
    }
    args = {"--resume", "sweep"};
  }
  succeed(args);

  EXPECT_EQ(work.read("sweep/results.csv"), work.read("calm/results.csv"));
  EXPECT_EQ(count(work.read("sweep/results.csv"), ",done,"), jobs);
  for (int job = 0; job < jobs; ++job) {
    for (const char* file : {"/metrics.json", "/metrics.csv", "/checkpoints/last/state.json"})
      EXPECT_EQ(work.read("sweep/" + std::to_string(job) + file), work.read("calm/" + std::to_string(job) + file));
  }
  const std::string events = ledger();
  EXPECT_FALSE(has(events, "overlaps"));
  for (const auto& [place, event] : forbidden) EXPECT_FALSE(has(events.substr(place), event));
  for (const auto& [job, starts] : starts_when_done) EXPECT_EQ(count(events, start_of(job)), starts) << job;
}

}  // namespace ladon::test
