// What counts as a job's result, and how a job that has none is shown.

#include <unistd.h>

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

class Outcome : public Sweeps {
 protected:
  /// The first row of a folder's report.
  Config reported(const std::string& folder) const {
    return Config(parse_json(succeed({"--report", folder, "--format", "json"})))["jobs.0"];
  }
  std::string status_of(const std::string& folder) const { return reported(folder).get<std::string>("status"); }

  const Words search = {"-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=4", "hydra.sweeper.n_jobs=1"};
};

TEST_F(Outcome, AFailedJobIsReportedAsFailedWhateverItLeft) {
  EXPECT_EQ(run(Words{"id=0"} + script(R"(echo '{"loss": 1}' >metrics.json; exit 3)")).status, 1);
  EXPECT_EQ(succeed({"--report", "out"}),
            "job  status  id\n0    failed  0\n0 of 1 job done, 1 failed\nReport: out/report.html\n");
  EXPECT_EQ(reported("out").get<std::string>("error"), "'sh' exited with status 3");

  // Release 0.1 stored no status.
  fs::remove(work.path() / "out/.ladon/status");
  EXPECT_EQ(reported("out").get<std::string>("error"), "'sh' exited with status 3");

  EXPECT_EQ(run({"id=0", "fail_at=0", "hydra.run.dir=app"}).status, 1);
  EXPECT_EQ(reported("app").get<std::string>("error"), "x is at a bad place");
}

TEST_F(Outcome, ACrashIsAFailureAndAStopIsNot) {
  for (const auto& [signal, status] : {std::pair(SIGSEGV, "failed"), std::pair(SIGTERM, "stopped")}) {
    work.write("marks/ledger", "");
    const auto ladon = start({"id=0", "hold=0"});
    ASSERT_TRUE(await("holds"));
    EXPECT_EQ(status_of("out"), "running");
    kill(ladon->pid(), signal);
    EXPECT_NE(ladon->wait().status, 0);
    EXPECT_EQ(status_of("out"), status);
  }
}

TEST_F(Outcome, AJobPastItsSweepsTimeLimitHasFailedInItsOwnReportToo) {
  EXPECT_EQ(run({"-m", "ladon.sweep.timeout_s=2", "--", "sleep", "600"}).status, 1);
  EXPECT_EQ(status_of("sweep/0"), "failed");
}

TEST_F(Outcome, AChangeThatIsTakenBackLeavesTheEarlierResult) {
  succeed({"id=0", "x=4"});
  EXPECT_EQ(run({"--resume", "out", "fail_at=4"}).status, 1);
  EXPECT_EQ(status_of("out"), "done");
  EXPECT_EQ(reported("out").get<double>("metrics.loss"), 2);
}

TEST_F(Outcome, ARetryDoesNotInheritTheResultOfAFailedAttempt) {
  const std::string first = R"([ -e tried ] || { touch tried; echo '{"loss": 1}' >metrics.json; exit 1; }; )";
  succeed(Words{"-m", "ladon.sweep.retries=1"} + script(first + "true"));
  EXPECT_EQ(work.read("sweep/results.csv"), "job,status,folder\n0,done,0\n");
  EXPECT_EQ(work.read("sweep/0/metrics.earlier.json"), "{\"loss\": 1}\n");

  succeed(Words{"-m", "ladon.sweep.retries=1", "hydra.sweep.dir=again"} +
          script(first + R"(echo '{"loss": 1}' >metrics.json)"));
  EXPECT_EQ(work.read("again/results.csv"), "job,status,loss,folder\n0,done,1,0\n");
}

TEST_F(Outcome, ASearchOptimisesANumberThatIsWrittenAsText) {
  const Words job = script(R"(echo "{\"loss\": \"$1.5\", \"epoch\": 3}" >metrics.json)", {"${x}"});
  const RunResult unnamed = run(search + Words{"hydra/sweeper/sampler=grid", "x=4,2,7,9"} + job);
  EXPECT_TRUE(has(unnamed.err, "add ladon.objective=NAME to that command, with one of: epoch, loss"));
  EXPECT_FALSE(work.has("sweep/optimization_results.yaml"));
  succeed({"--resume", "sweep", "ladon.objective=loss"});
  EXPECT_EQ(work.read("sweep/optimization_results.yaml"), "name: optuna\nbest_params:\n  x: 2\nbest_value: 2.5\n");
}

TEST_F(Outcome, ASearchGoesOnOnceItsProgramGivesANumber) {
  const RunResult silent = run(search + Words{"hydra/sweeper/sampler=grid", "x=4,2,7,9", "--", "true"});
  EXPECT_TRUE(has(silent.err, "a command returns one in $LADON_OUTPUT_DIR/metrics.json"));
  succeed(Words{"--resume", "sweep"} + script(R"(echo "{\"loss\": $1}" >metrics.json)", {"${x}"}));
  EXPECT_EQ(Config(load(work.path() / "sweep/optimization_results.yaml")).get<double>("best_value"), 2);
  for (const Config& row : Config(parse_json(succeed({"--report", "sweep", "--format", "json"})))["jobs"].elements())
    EXPECT_EQ(row.get<double>("metrics.loss"), row.get<double>("values.x"));
}

TEST_F(Outcome, AReportNeedsNoWriteAccess) {
  // In a user namespace without a mapping, root is bound by permissions too.
  const Words unprivileged = geteuid() == 0 ? Words{"/usr/bin/env", "unshare", "--user"} : Words{"/usr/bin/env"};
  if (run_program(unprivileged + Words{"true"}).status != 0) GTEST_SKIP() << "root cannot give up its rights here";
  succeed({"id=0", "x=4"});
  succeed({"-m", "x=4"});
  run_program({"/usr/bin/env", "chmod", "-R", "a-w", "out", "sweep"}, options);
  for (const char* folder : {"out", "sweep"}) {
    const RunResult result = run_program(unprivileged + line({"--report", folder}), options);
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_TRUE(has(result.out, " 2\n1 of 1 job done\n"));
    EXPECT_TRUE(has(result.err, "is read-only, so no report.html is written"));
  }
  run_program({"/usr/bin/env", "chmod", "-R", "u+w", "out", "sweep"}, options);
}

}  // namespace
}  // namespace ladon::test
