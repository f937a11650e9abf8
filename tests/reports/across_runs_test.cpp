// --report over many folders, --where and --best.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

class AcrossRuns : public Sweeps {
 protected:
  /// The folders of the jobs that a report has, best first.
  std::string folders(const Words& args) const {
    std::string all;
    for (const Config& job : Config(parse_json(succeed(args + Words{"--format", "json"})))["jobs"].elements())
      all += (all.empty() ? "" : " ") + job.get<std::string>("folder");
    return all;
  }
  std::string where(const std::string& condition) const { return folders({"--report", "sweep", "--where", condition}); }
  std::string refusal(const std::string& condition) const {
    return run({"--report", "sweep", "--where", condition}).err;
  }
};

TEST_F(AcrossRuns, SeveralFoldersGiveOneTableWithAllThatTellsTheirJobsApart) {
  succeed({"-m", "x=3,4", "hydra.sweep.dir=runs/a", "name=same"});
  work.write("conf/optim/sgd.yaml", "lr: 1\n");
  succeed({"-m", "optim=sgd,adam", "x=3", "+extra=1", "hydra.sweep.dir=runs/deep/b=1", "name=same"});
  const std::string table =
      "job  status  x  optim  extra  optim.lr  loss  folder\n"
      "1    done    3  adam   1      0.25      0.25  runs/deep/b=1/1\n"
      "0    done    3  sgd           0.5       0.5   runs/a/0\n"
      "0    done    3  sgd    1      1         1     runs/deep/b=1/0\n"
      "1    done    4  sgd           0.5       2     runs/a/1\n"
      "4 of 4 jobs done; lowest loss first\n";
  EXPECT_EQ(succeed({"--report", "runs"}), table + "Report: runs/report.html\n");
  EXPECT_EQ(succeed({"--report", "runs/a", "--report", "runs/deep"}), table + "Report: report.html\n");
  EXPECT_EQ(succeed({"--report", "runs/a/", "runs/deep/b=1"}), table + "Report: report.html\n");
  EXPECT_EQ(succeed({"--report", "runs", "--best"}), "runs/deep/b=1/1\n");
  EXPECT_EQ(succeed({"--report", "runs", "--best", "ladon.direction=maximize"}), "runs/a/1\n");
}

TEST_F(AcrossRuns, ManyEditedKeysGetOnlyTheColumnsThatKeepSettingsApart) {
  for (const std::string name : {"a", "b", "c"}) {
    const std::string value = name == "a" ? "0" : "1";
    std::string keys = name == "a" ? "lr: 1\n" : "lr: 1\nfollows: ${seed}\n";
    for (const char* key : {"k1: ", "k2: ", "k3: ", "k4: ", "k5: "}) keys += key + value + '\n';
    work.write("conf/optim/sgd.yaml", keys + "last: " + (name == "c" ? "1" : "0"));
    succeed({"-m", "+seed=0,1", "hydra.sweep.dir=runs/" + name});
  }
  const RunResult result = run({"--report", "runs"});
  EXPECT_TRUE(result.out.starts_with("optim.k1  optim.k2  optim.k3  optim.k4  optim.last  n  ")) << result.out;
  EXPECT_EQ(count(result.out, " and 1 more\n"), 3U);
  EXPECT_TRUE(has(result.err, "the runs differ in more keys than the table shows: optim.k5, optim.follows\n"));
}

TEST_F(AcrossRuns, AJobCountsOnceHoweverItIsReached) {
  succeed({"-m", "x=3,4", "hydra.sweep.dir=runs/a"});
  fs::create_directory_symlink("a", work.path() / "runs/0-latest");
  fs::create_directory_symlink(".", work.path() / "runs/loop");
  EXPECT_EQ(folders({"--report", "runs", "runs/a", "runs/a/1"}), "runs/a/0 runs/a/1");
}

TEST_F(AcrossRuns, SingleRunsThatDifferInTheirSeedAreReplicates) {
  for (const std::string name : {"30", "31", "40", "41"})
    succeed({"id=0", "x=" + name.substr(0, 1), "+seed=" + name.substr(1), "hydra.run.dir=runs/" + name});
  EXPECT_TRUE(has(succeed({"--report", "runs"}),
                  "x  n  loss     folder\n3  2  0.5 ± 0  runs/30 and 1 more\n4  2  2 ± 0    runs/40 and 1 more\n"));
}

TEST_F(AcrossRuns, ATrialNeedsOnlyTheReplicatesOfItsOwnSweep) {
  sweep_searches_beside_a_grid();
  const Config report(parse_json(succeed({"--report", "runs", "--format", "json"})));
  std::vector<double> means;
  for (const Config& group : report["groups"].elements()) means.push_back(group.get<double>("metrics.loss.mean"));
  EXPECT_EQ(means, (std::vector<double>{2, 3, 4, 9, 1}));
}

TEST_F(AcrossRuns, AFolderThatCannotBeReadIsNamedAndTheRestAreShown) {
  succeed({"-m", "x=3,4", "hydra.sweep.dir=runs/good"});
  work.write("runs/good/1/.ladon/job.yaml", "format: [");
  work.write("runs/newer/.ladon/sweep.json", R"({"format": 99})");
  work.write("runs/torn/.ladon/job.yaml", "format: 1\nconfig: {");
  work.write("runs/hydra/.hydra/config.yaml", "");
  const RunResult result = run({"--report", "runs", "absent", "conf"});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(has(result.out, "2 of 2 jobs done"));
  for (const char* named : {"cannot read 'runs/newer'\n  a newer ladon wrote", "cannot read 'runs/torn'",
                            "cannot read 'runs/hydra'", "cannot read 'absent'\n  No such file",
                            "'conf' is not the folder of a sweep", "cannot read the config of 'runs/good/1'"})
    EXPECT_TRUE(has(result.err, std::string("warning: ") + named));
  EXPECT_EQ(run({"--report", "runs/torn", "absent"}).status, 2);
}

TEST_F(AcrossRuns, RunsWithOtherObjectivesHaveNoBest) {
  succeed({"-m", "x=3", "hydra.sweep.dir=a", "ladon.objective=loss"});
  succeed({"-m", "x=4", "hydra.sweep.dir=b", "ladon.direction=maximize"});
  const std::string disagreement = "'a' minimises loss, but 'b' maximises loss";
  EXPECT_TRUE(has(run({"--report", "a", "b"}).err, "warning: " + disagreement));
  EXPECT_TRUE(has(run({"--report", "a", "b", "--best"}).err, "error: no job is the best, since " + disagreement));
  EXPECT_EQ(succeed({"--report", "a", "b", "--best", "ladon.objective=loss"}), "a/0\n");
  EXPECT_EQ(succeed({"--report", "a", "b", "--best", "ladon.objective=loss", "ladon.direction=maximize"}), "b/0\n");
}

TEST_F(AcrossRuns, AUsersOwnReportIsLeftAlone) {
  succeed({"-m", "x=3"});
  work.write("report.html", "mine");
  EXPECT_TRUE(has(run({"--report", "."}).err, "is not one of ladon's pages, so it is left alone"));
  EXPECT_EQ(work.read("report.html"), "mine");
}

TEST_F(AcrossRuns, WhereTakesAnyValueOrMetric) {
  EXPECT_EQ(run({"-m", "optim=sgd,adam", "x=3,4,9", "fail_at=9", "+copy='${x}'", "+list=[1,a]", "name='01'"}).status,
            1);
  const std::string results = work.read("sweep/results.csv");
  const std::string all = "3 0 4 1 2 5";
  for (const auto& [condition, kept] : std::vector<std::pair<std::string, std::string>>{
           {"x=3", "3 0"},           {"x==3.0", "3 0"},       {"x!=3", "4 1 2 5"},      {"x=3,9", "3 0 2 5"},
           {"x >= 4", "4 1 2 5"},    {"loss<0.5", "3"},       {"loss<=5e-1", "3 0"},    {"loss>1.75", "1"},
           {"loss!=2", "3 0 4"},     {"optim=adam", "3 4 5"}, {"optim.lr=.5", "0 1 2"}, {"copy=4", "4 1"},
           {"list=[1,a]", all},      {"list.1=a", all},       {"name=01", all},         {"steps=3", ""},
           {"status=failed", "2 5"}, {"job<2", "0 1"},        {"ladon.nprocs=1", all},  {"hydra/launcher=basic", all},
           {"metrics.loss=2", "1"},  {"config.x=4", "4 1"}})
    EXPECT_EQ(where(condition), kept) << condition;
  EXPECT_EQ(succeed({"--report", "sweep", "--where", "optim=sgd", "--where=x>3", "--best"}), "sweep/1\n");
  EXPECT_TRUE(has(succeed({"--report", "sweep", "--where", "x=4"}), "--where keeps 2 of 6 jobs\n"));
  EXPECT_EQ(work.read("sweep/results.csv"), results);

  const RunResult none = run({"--report", "sweep", "--where", "x=7", "--best"});
  EXPECT_EQ(none.status, 1);
  EXPECT_EQ(none.out + none.err, "error: none of the 6 jobs fits --where\n");
  EXPECT_TRUE(has(run({"--report", "sweep", "--where", "x=9", "--best"}).err, "no job has a number for 'loss'"));
}

TEST_F(AcrossRuns, WhereWarnsWhenAMetricKeepsOnlySomeReplicates) {
  succeed(Words{"-m", "x=1,2,9", "+seed=0,1,2"} +
          script(R"(printf '{"loss": %d}' $(($1 + $2)) > metrics.json)", {"${x}", "${seed}"}));
  const std::string start = "warning: --where on a metric keeps 2 of the 3 replicates of x=1";
  EXPECT_TRUE(has(refusal("loss<3"), start + ", and only some of 1 more setting\n"));
  EXPECT_TRUE(has(refusal("metrics.loss!=1"), start + "\n"));
  EXPECT_TRUE(has(work.read("sweep/report.html"), "keeps 2 of the 3 replicates"));
  EXPECT_EQ(refusal("loss<5"), "");
  EXPECT_EQ(refusal("seed<2"), "");
  EXPECT_EQ(run({"--report", "sweep", "--where", "seed<2", "--where", "loss<4"}).err, "");
}

TEST_F(AcrossRuns, WhereRefusesWhatCannotBeMeant) {
  succeed({"-m", "x=3,4", "+loss=1"});
  EXPECT_EQ(refusal("step=2"), "error: --where: no job has a config key or a metric 'step'\n  did you mean 'steps'?\n");
  EXPECT_TRUE(has(refusal("lr=2"), "did you mean 'optim.lr'?"));
  EXPECT_TRUE(has(refusal("x"), "expected KEY=VALUE or KEY<NUMBER after --where, found 'x'"));
  EXPECT_TRUE(has(refusal("x<a"), "expected a number after <, found 'a'"));
  EXPECT_TRUE(has(refusal("x=>3"), "expected a value after =, found '>3'"));
  EXPECT_TRUE(has(refusal("name<3"), "expected a number in the jobs, found the string 'plain'"));
  EXPECT_TRUE(has(refusal("loss<1"), "write metrics.loss or config.loss"));
  EXPECT_EQ(where("metrics.loss<1"), "0");
  EXPECT_EQ(run({"--where", "x=1"}).err, "error: --where goes with --report\n");
}

}  // namespace
}  // namespace ladon::test
