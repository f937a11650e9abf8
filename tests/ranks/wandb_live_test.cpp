// The official client, against wandb_server.py on loopback. LADON_WANDB_PYTHON chooses another version of the client.

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include <ladon/formats.h>

#include "tests/ranks/counting.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

class WandbLive : public Counting {
 protected:
  void SetUp() override {
    const char* chosen = std::getenv("LADON_WANDB_PYTHON");
    python_ = chosen != nullptr ? chosen : source_dir() / ".deps/readers/bin/python";
    if (!fs::exists(python_)) GTEST_SKIP() << "run scripts/test --reference";
    server_.emplace(Words{python_, source_dir() / "tests/ranks/wandb_server.py", server.path()});
    ASSERT_TRUE(eventually([&] { return server.has("port"); }));
  }

  /// The client knows no address but the mock's, and has no settings or login of the user's.
  RunOptions client_options(Variables variables = {}) const {
    variables.insert({{"LADON_WANDB_PYTHON", python_},
                      {"WANDB_BASE_URL", "http://127.0.0.1:" + server.read("port")},
                      {"WANDB_ERROR_REPORTING", "false"},
                      {"WANDB_API_KEY", std::string(40, 'a')},
                      {"WANDB_MODE", "online"},
                      {"WANDB_CONFIG_DIR", work.path() / "home"},
                      {"HOME", work.path() / "home"},
                      {"no_proxy", "127.0.0.1"}});
    return options(variables);
  }

  RunResult run_live(const Words& args, const Variables& variables = {}) const {
    return run_program(ladon(live + args), client_options(variables));
  }

  RunResult sync() const {
    return run_program({python_, "-m", "wandb", "sync", offline_run()}, {server.path(), client_options().env});
  }

  fs::path offline_run() const {
    for (const fs::directory_entry& entry : fs::directory_iterator(work.path() / "out/wandb")) {
      if (entry.path().filename() != "live") return entry.path();
    }
    return {};
  }

  bool is_marked_synced() const {
    return std::ranges::any_of(fs::directory_iterator(offline_run()),
                               [](const fs::directory_entry& entry) { return entry.path().extension() == ".synced"; });
  }

  bool logs(const std::string& text) const {
    return eventually([&] { return work.has("out/ladon.log") && has(work.read("out/ladon.log"), text); });
  }

  Config uploaded() const { return Config(parse_json(server.read("run.json"))); }

  /// The server has one run, with each of the steps once and whole.
  void expect_rows(int steps) const {
    const Config run = uploaded();
    EXPECT_EQ(run["ids"].elements().size(), 1U);
    const std::vector<Config> rows = run["rows"].elements();
    ASSERT_EQ(rows.size(), static_cast<std::size_t>(steps));
    for (int step = 0; const Config& row : rows) {
      EXPECT_EQ(row.get<int>("_step"), step);
      EXPECT_EQ(row.get<double>("square"), step * step);
      EXPECT_EQ(row.get<double>("half"), step / 2.0);
      ++step;
    }
  }

  const Words live = {"ladon.loggers=[{_target_:wandb,live:true,project:p,group:g,tags:[t]}]"};
  TempDir server;

 private:
  fs::path python_;
  std::optional<Process> server_;
};

TEST_F(WandbLive, TheServerGetsTheRunButNoSecretAndNothingOfTheMachine) {
  const RunResult result = run_live({"note=${oc.env:TOKEN}", "where='at ${note}'", "+name=\"it's\"", "ladon.nprocs=2"},
                                    {{"TOKEN", "hunter2"}});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(has(result.out, "Weights & Biases: The run is live at http://127.0.0.1:"));
  EXPECT_TRUE(has(result.out, "Weights & Biases: The run is uploaded"));
  EXPECT_FALSE(has(result.out, "WARNING"));
  expect_rows(12);
  const Config run = uploaded();
  EXPECT_EQ(run.get<std::string>("project") + run.get<std::string>("group") + run.get<std::string>("name"), "pgit's");
  EXPECT_EQ(run["tags"].written(), Value(List{"t"}));
  EXPECT_EQ(run["config.note"].written(), Value("${oc.env:TOKEN}"));
  EXPECT_EQ(run.get<int>("summary.ranks"), 2);
  EXPECT_EQ(run["exits"].written(), Value(List{0}));
  EXPECT_EQ(run["files"].written(), Value(List{"config.yaml", "wandb-summary.json"}));
  EXPECT_FALSE(has(server.read("requests"), "hunter2"));
  EXPECT_FALSE(has(server.read("requests"), work.path()));
  EXPECT_TRUE(is_marked_synced());
}

TEST_F(WandbLive, RowsArriveWhileTheJobRunsAndAResumeSendsWhatAKillHeldBack) {
  Process job(ladon(live + Words{"steps=100000", "pause_ms=50"}), client_options());
  ASSERT_TRUE(eventually([&] { return !uploaded()["rows"].elements().empty(); }));
  kill(job.pid(), SIGKILL);
  job.wait();
  EXPECT_EQ(uploaded()["exits"].written(), Value(List{}));

  const int steps = std::stoi(work.read("out/checkpoints/last/step")) + 20;
  const RunResult resumed = run_ladon({"--resume", "out", "steps=" + std::to_string(steps)}, client_options());
  EXPECT_TRUE(has(resumed.out, "The server has the rows up to step "));
  EXPECT_FALSE(has(resumed.out, "WARNING"));
  expect_rows(steps);
  EXPECT_EQ(uploaded().get<int>("config.steps"), steps);
}

TEST_F(WandbLive, ACommandsOwnRowsArriveWhileItRuns) {
  const std::string script =
      "echo step,square,half >out/metrics.csv; printf '0,0,0\\n1,1,\\n1,,0.5\\n2,4,1\\n' >>out/metrics.csv;"
      "until test -e go; do sleep 0.1; done; printf 3,9,1.5 >>out/metrics.csv";
  Process job(ladon(live + Words{"--", "sh", "-c", script}), client_options());
  ASSERT_TRUE(eventually([&] { return uploaded()["rows"].elements().size() == 2; }));
  work.write("go", "");
  EXPECT_EQ(job.wait().status, 0);
  expect_rows(4);
}

TEST_F(WandbLive, AStoppedJobSendsItsRowsAndIsMarkedAsPreempted) {
  Process job(ladon(live + endless), client_options());
  ASSERT_TRUE(logs("The run is live"));
  kill(job.pid(), SIGTERM);
  EXPECT_EQ(job.wait().status, 128 + SIGTERM);
  expect_rows(std::stoi(work.read("out/checkpoints/last/step")));
  EXPECT_TRUE(uploaded().get<bool>("preempted"));
}

TEST_F(WandbLive, AJobThatFailsAndRestartsIsOneRun) {
  EXPECT_EQ(run_live({"mishap.rank=0", "ladon.max_restarts=1"}).status, 0);
  expect_rows(12);
  EXPECT_EQ(uploaded()["exits"].written(), Value(List{1, 0}));
}

TEST_F(WandbLive, AServerThatComesBackGetsEveryRow) {
  server.write("down", "");
  Process job(ladon(live), client_options());
  ASSERT_TRUE(logs("The server does not answer"));
  EXPECT_TRUE(work.has("out/metrics.json")) << "the job waited for the server";
  fs::remove(server.path() / "down");
  EXPECT_EQ(job.wait().status, 0);
  expect_rows(12);
}

TEST_F(WandbLive, ADeadServerLeavesARunToSync) {
  server.write("down", "");
  const RunResult result = run_live({"ladon.loggers.0.wait_s=3"});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(has(result.out, "is incomplete: the server had not taken everything 3 s after the job's end"));
  EXPECT_TRUE(has(result.out, "wandb sync " + offline_run().string()));
  fs::remove(server.path() / "down");
  ASSERT_EQ(sync().status, 0);
  expect_rows(12);
}

TEST_F(WandbLive, RowsThatTheServerRefusesDoNotCountAsUploaded) {
  server.write("refusing", "");
  const RunResult result = run_live({});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(has(result.out, "The live upload to Weights & Biases is incomplete"));
  EXPECT_FALSE(is_marked_synced());
  fs::remove(server.path() / "refusing");
  ASSERT_EQ(sync().status, 0);
  expect_rows(12);
}

TEST_F(WandbLive, WithoutAClientOrALoginTheJobSaysSoAndALaterStartCatchesUp) {
  work.write("broken/wandb.py", "raise ImportError('not here')");
  const std::vector<std::pair<Variables, std::string>> cases = {
      {{{"LADON_WANDB_PYTHON", "no-such-python"}}, "cannot run 'no-such-python'"},
      {{{"PYTHONPATH", work.path() / "broken"}}, "cannot import the client (not here); `pip install wandb`"},
      {{{"WANDB_API_KEY", ""}}, "wandb login"},
      {{{"WANDB_MODE", "offline"}}, "sets its mode to offline"}};
  for (const auto& [variables, reason] : cases) {
    const RunResult result = run_live({}, variables);
    EXPECT_EQ(result.status, 0);
    EXPECT_TRUE(has(result.out, reason));
    EXPECT_TRUE(has(result.out, "Every row is kept"));
  }
  EXPECT_FALSE(server.has("requests"));
  ASSERT_EQ(run_live({}).status, 0);
  expect_rows(12);
}

TEST_F(WandbLive, NothingIsSentUnlessTheSettingAsksAndAnEarlySyncIsNotTheLast) {
  Process job(ladon(Words{"ladon.loggers=[wandb]"} + endless), client_options());
  ASSERT_TRUE(await_file("out/checkpoints/last/step"));
  kill(job.pid(), SIGSTOP);
  EXPECT_FALSE(server.has("requests"));
  sync();
  const std::size_t early_rows = uploaded()["rows"].elements().size();
  EXPECT_GT(early_rows, 0U);
  kill(job.pid(), SIGTERM);
  kill(job.pid(), SIGCONT);
  job.wait();
  EXPECT_FALSE(work.has("out/wandb/live"));
  EXPECT_FALSE(is_marked_synced());
}

}  // namespace
}  // namespace ladon::test
