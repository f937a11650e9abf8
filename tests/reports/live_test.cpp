// --report on jobs that are running, and the files that it writes.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

class Report : public Sweeps {
 protected:
  Config page_data(const std::string& file = "sweep/report.html") const {
    const std::string page = work.read(file);
    const std::size_t start = page.find('>', page.find("<script id=\"data\"")) + 1;
    return Config(parse_json(page.substr(start, page.find("</script>", start) - start)));
  }
  bool is_private(const std::string& file) const {
    return (fs::status(work.path() / file).permissions() & fs::perms::others_read) == fs::perms::none;
  }
  /// A job that logs two rows, a third when the file `more` appears, and ends at `go`.
  static Words slow_job() {
    return script(R"(await() { until test -e "$MARKS/$1"; do sleep 0.02; done; };
                     printf 'step,acc,loss\n10,0,4\n20,1,3\n3' > metrics.csv; echo logs >> "$MARKS/ledger"; await more;
                     printf '0,1,nan\n' >> metrics.csv; await go; echo '{"loss": 1}' > metrics.json)");
  }
};

TEST_F(Report, WorksOnARunningSweep) {
  const auto ladon = start({"-m", "hold=-1,1,-1", "x=3"});
  ASSERT_TRUE(await("#1 holds"));
  EXPECT_EQ(
      succeed({"--report", "sweep"}),
      "job  status   hold  loss  step  latest loss\n0    done     -1    0.5\n1    running  1           0     0.5\n"
      "1 of 3 jobs done, 1 running; lowest loss first\nReport: sweep/report.html\n");
  kill(ladon->pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return count(succeed({"--report", "sweep"}), "1 stopped") == 1; }));
  EXPECT_TRUE(has(run({"--report", "sweep", "ladon.objective=los"}).err, "did you mean 'loss'?"));
  EXPECT_TRUE(has(run({"--report", "conf"}).err, "'conf' is not the folder of a sweep or a job"));
}

TEST_F(Report, ListsRunningJobsBelowTheMeans) {
  const auto ladon = start({"-m", "hold=-1,1", "x=3", "+seed=0,1"});
  ASSERT_TRUE(await("#2 holds"));
  EXPECT_TRUE(has(succeed({"--report", "sweep"}),
                  "\n\njob  status   hold  seed  step  latest loss\n2    running  1     0     0     0.5\n"));
}

TEST_F(Report, ASweepKeepsItsPageUpToDateWithItsConditions) {
  const auto ladon = start(Words{"-m", "x=1,2"} + slow_job());
  ASSERT_TRUE(await("logs"));
  const Config first(parse_json(succeed({"--report", "sweep", "--where", "x=1", "--format", "json"})));
  EXPECT_EQ(first.get<int>("jobs.0.step"), 20);
  EXPECT_EQ(first.get<int>("jobs.0.latest"), 3);
  EXPECT_TRUE(page_data().get<bool>("isLive") && page_data().get<bool>("isUpdated"));

  work.write("marks/more", "");
  ASSERT_TRUE(eventually([&] { return page_data().get<int>("jobs.0.step") == 30; }));
  EXPECT_EQ(page_data().get<std::string>("jobs.0.latest"), "nan");
  let_go();
  EXPECT_EQ(ladon->wait().status, 0);
  EXPECT_FALSE(page_data().get<bool>("isLive"));
  EXPECT_EQ(page_data().get<std::string>("tally"), "1 of 1 job done");
}

TEST_F(Report, WatchKeepsAnyPageUpToDateUntilTheJobsEnd) {
  const auto job = start(Words{"hydra.run.dir=runs/a"} + slow_job());
  ASSERT_TRUE(await("logs"));
  EXPECT_TRUE(has(succeed({"--report", "runs", "ladon.objective=best_loss", "ladon.direction=maximize"}),
                  "step  latest best_loss  folder\n0    running  20    4                 runs/a\n"));
  EXPECT_FALSE(page_data("runs/report.html").get<bool>("isUpdated"));
  const auto watcher = start({"--report", "runs", "--watch"});
  work.write("marks/more", "");
  EXPECT_TRUE(eventually([&] { return page_data("runs/report.html").get<int>("jobs.0.step") == 30; }));
  let_go();
  EXPECT_EQ(watcher->wait().status, 0);
  EXPECT_EQ(page_data("runs/report.html").get<std::string>("jobs.0.status"), "done");
}

TEST_F(Report, TakesAJobsFolder) {
  succeed({"id=0", "x=4"});
  EXPECT_EQ(succeed({"--report", "out"}),
            "job  status  id  x  loss\n0    done    0   4  2\n1 of 1 job done\nReport: out/report.html\n");
}

TEST_F(Report, DrawsTheRowsOfAMetricsCsvAndWarnsOfABrokenOne) {
  succeed(Words{"-m", "x=0,1"} + script("true"));
  work.write("sweep/0/metrics.csv", "step,\"'=a,b\"\r\n1,0.5\r\n2,\"0.25\"\r\n3,0.1");
  work.write("sweep/1/metrics.csv", "step,loss\n1,2\n2,\"3\n");
  const RunResult result = run({"--report", "sweep"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err,
            "warning: sweep/1/metrics.csv:3: a cell's quote is never closed\n"
            "  the report's curves leave out the rest of this file\n");
  EXPECT_TRUE(has(work.read("sweep/report.html"), R"("curves":[["=a,b",[1.0,0.5,2.0,0.25,3.0,0.1]]])"));
  EXPECT_TRUE(has(work.read("sweep/report.html"), R"("curves":[["loss",[1.0,2.0]]])"));
}

TEST_F(Report, ShowsNoValueFromTheEnvironment) {
  const std::string secret = "dummy-0123456789-value";
  options.env["TOKEN"] = secret;
  succeed({"-m", "x=1", "name=${oc.env:TOKEN,none}", "+url=https://${name}@host", "--", "echo", "with ${name}"});
  EXPECT_FALSE(has(work.read("sweep/report.html"), secret));
  EXPECT_TRUE(is_private("sweep/report.html"));
  succeed({"--report", "sweep"});
  EXPECT_FALSE(has(work.read("sweep/report.html"), secret));
  EXPECT_TRUE(has(work.read("sweep/report.html"), R"(["url","https://${name}@host"])"));
  EXPECT_EQ(page_data()["jobs.0.log.1"].written(), "with ${oc.env:TOKEN}");
  EXPECT_TRUE(is_private("sweep/report.html"));

  const RunResult guess = run({"--report", "sweep", "--where", "name=" + secret});
  EXPECT_TRUE(has(guess.out, "--where keeps 0 of 1 jobs"));
  EXPECT_TRUE(has(guess.err, "--where compares 'name' as it is written, ${oc.env:TOKEN,none}"));
  EXPECT_EQ(count(succeed({"--report", "sweep", "--where", "name=${oc.env:TOKEN,none}"}), "keeps 1 of 1"), 1U);

  // Without the value, a report could not find it in the log. Nor does the default stand in for it.
  options.env.erase("TOKEN");
  succeed({"--report", "sweep"});
  EXPECT_FALSE(has(work.read("sweep/report.html"), secret));
  EXPECT_TRUE(has(work.read("sweep/report.html"), R"(["name","${oc.env:TOKEN,none}"])"));
  EXPECT_TRUE(has(page_data().get<std::string>("jobs.0.log.1"), "Left out, since it may hold a value"));
}

TEST_F(Report, AFinishedSweepLeavesItsPageAndNamesIt) {
  const std::string line = "Report: " + (work.path() / "sweep/report.html").string() + '\n';
  EXPECT_TRUE(has(succeed({"-m", "x=3,4"}), line));
  EXPECT_EQ(page_data().get<std::string>("tally"), "2 of 2 jobs done");
  EXPECT_FALSE(page_data().get<bool>("isLive"));

  // A later sweep in the same folder does not inherit the conditions.
  succeed({"--report", "sweep", "--where", "x=3"});
  succeed({"-m", "x=3,4,5"});
  EXPECT_EQ(page_data().get<std::string>("tally"), "3 of 3 jobs done");
}

TEST_F(Report, ALargeSweepNamesTheCommandForItsPage) {
  const RunResult result = run({"-m", "x=range(501)", "ladon.sweep.fail_fast=true", "--", "false"});
  EXPECT_TRUE(has(result.out, "For the page: " WALKER " --report " + (work.path() / "sweep").string() + '\n'));
  EXPECT_FALSE(work.has("sweep/report.html"));
}

}  // namespace
}  // namespace ladon::test
