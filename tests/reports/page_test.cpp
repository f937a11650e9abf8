// The page of --report, in a browser.

#include <cmath>

#include "tests/support/browser.h"
#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

class Page : public Sweeps {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(chromium)) GTEST_SKIP() << "Chromium is not installed";
  }

  std::string evaluate(const std::string& page, const std::string& code, const std::string& address = "") const {
    const std::string tools = R"(
        const column = (id, index) => texts(`#${id} tbody td:nth-child(${index + 1})`);
        if (!document.querySelector("#jobs table")) say("the page was not drawn");)";
    return run_on_page(work, page, tools + code, address);
  }

  /// The loss is 10 for adam and 20 for sgd, each at the x that suits it, and 30 more at the other. The seed adds to
  /// it.
  void sweep_optimizers() const {
    succeed(Words{"-m", "optim=sgd,adam", "x=1,2", "+seed=0,1,2"} +
            script(R"(case $1-$2 in adam-1) l=10;; adam-2) l=40;; sgd-2) l=20;; *) l=50;; esac; l=$((l + $3));
                      printf 'step,loss\n0,%d\n1,%d\n' $((l * 2)) $l > metrics.csv; echo "ends at $l";
                      printf '{"loss": %d, "cost": %d}' $l $((3 - $2)) > metrics.json)",
                   {"${hydra:runtime.choices.optim}", "${x}", "${seed}"}));
    succeed({"--report", "sweep"});
  }
};

TEST_F(Page, SaysWhichOptimizerIsBetterAndWhetherThatIsNoise) {
  sweep_optimizers();
  // With 4 degrees of freedom, t is 2.776, and the margin is that times the root of 2/3.
  EXPECT_EQ(evaluate("sweep/report.html", R"(
      say(texts("#conclusion"));
      say(column("answer", 1), column("answer", 2), column("answer", 5));
      set("filter", "seed=0");
      say(texts("#conclusion"), texts("#kept"));
      set("filter", "");
      set("compared", "x");
      say(texts("#conclusion"));)"),
            "adam is better than sgd, and that is more than noise.\n"
            "x=1,x=2 | 11.0 ± 1.0,21.0 ± 1.0 | ,10.0 ± 2.3 more than noise\n"
            "adam is ahead of sgd. The noise is unknown until each has two replicates. | 4 of 12 jobs\n"
            "1 is better than 2, and that is more than noise.\n");
}

TEST_F(Page, JudgesTheNoiseAsTheTerminalDoes) {
  succeed(Words{"-m", "x=1,3", "+seed=0,1,5"} +
          script(R"(echo {\"loss\": $(($1 + $1 * $2))} > metrics.json)", {"${x}", "${seed}"}));
  const Config report(parse_json(succeed({"--report", "sweep", "--format", "json"})));
  ASSERT_TRUE(report.get<bool>("lead.within_noise"));
  const std::string said = evaluate("sweep/report.html", R"(
      say(compareGroups(...currentView().settings, "loss").margin);
      say(texts("#conclusion"), ...[1, 2.5, 30, 10000].map((degrees) => criticalT(degrees).toFixed(3)));)");
  EXPECT_NEAR(std::stod(said) / report.get<double>("lead.margin"), 1, 1e-5);
  EXPECT_TRUE(has(said, "1 is ahead of 3, but that is within the noise. | 12.706 | 3.575 | 2.042 | 1.960\n"));
}

TEST_F(Page, DoesNotTakeAnIgnoredSettingForNoise) {
  succeed(Words{"-m", "x=1,3", "+seed=0,1"} + script(R"(echo {\"loss\": $1} > metrics.json)", {"${seed}"}));
  EXPECT_EQ(evaluate("sweep/report.html", R"(say(texts("#conclusion"));)"),
            "1 has the same result as 3 for each seed. Does the job use this setting?\n");
}

TEST_F(Page, GroupsFiltersAndDraws) {
  sweep_optimizers();
  EXPECT_EQ(evaluate("sweep/report.html", R"(
      say(texts("#curves .key"), all("#curves .band").length, all("#curves .curve").length);
      say(JSON.stringify(meanCurve([[0, 2, 4, 6], [0, 4, 2, 6, 4, 8, 6, 9]]).map((point) => [point.step, point.mean])));
      say(texts("#interaction .key"), all("#interaction .bars").length, texts("#parallel .name title"));
      say(texts("#importance .shares span:not(:has(i)), #importance .note"));
      all("#groups tbody tr")[3].click();
      say(texts("#curves .key"));
      document.getElementById("group-by-1").click();
      say(column("groups", 0), column("groups", 1), column("groups", 2));
      for (const filter of ["loss < 12", "optim.lr=0.5 x!=1", "seed=0,2 adam", "steps>2", "los<1", "x<a"]) {
        set("filter", filter);
        say(column("jobs", 0), texts("#kept"));
      })"),
            "optim=adam x=1,optim=sgd x=2 | 2 | 4\n"
            "[[0,3],[2,5],[4,7],[6,9]]\n"
            "optim=adam,optim=sgd | 2 | optim,x,loss\n"
            "optim,11% alone, 82% more with x,x,0% alone, 82% more with optim,noise over seed,8%\n"
            "optim=adam x=1,optim=sgd x=2,optim=sgd x=1\n"
            "adam,sgd | 6,6 | 26 ± 16,36 ± 16\n"
            "6,7 | 2 of 12 jobs\n"
            "3,4,5 | 3 of 12 jobs\n"
            "6,8,9,11 | 4 of 12 jobs\n"
            " | 0 of 12 jobs\n"
            "6,7,8,3,4,5,9,10,11,0,1,2 | no job has a config key or a metric 'los'\n"
            "6,7,8,3,4,5,9,10,11,0,1,2 | expected a number after x&lt;\n");
}

TEST_F(Page, ShowsAJobsConfigAndLogAndKeepsChoicesInItsAddress) {
  sweep_optimizers();
  const std::string said = evaluate("sweep/report.html", R"(
      all("#jobs th button")[0].click();
      all("#jobs tbody tr")[4].click();
      say(location.hash);)");
  EXPECT_EQ(evaluate("sweep/report.html", R"(
      say(texts("#details h3"), texts("#log"), column("jobs", 0));
      say(all("#details dt").map((key) => `${key.textContent}=${key.nextSibling.textContent}`).join(" "));)",
                     said.substr(0, said.size() - 1)),
            "Metrics,The end of output.log,Config | ends at 21 | 0,1,2,3,4,5,6,7,8,9,10,11\n"
            "loss=21 cost=1 optim=sgd x=2 seed=1 optim.lr=0.5 name=plain steps=2 hold=-1 fail_at=-1 "
            "marks=${oc.env:MARKS} id=#4\n");
}

TEST_F(Page, ShowsTheParetoFront) {
  sweep_optimizers();
  succeed({"--report", "sweep", "ladon.objective=[loss,cost]"});
  EXPECT_EQ(evaluate("sweep/report.html",
                     R"(say(all("#trade-off .front").length, column("groups", 2), column("groups", 5));)"),
            "2 | 3,3,3,3 | on it,on it,,\n");
}

TEST_F(Page, DrawsALineWithErrorBarsForEachNameAtTheMeasuredCosts) {
  // A job's cost is not the x that it was given. Two seeds' scores differ by 8, so their standard error is 4.
  succeed(
      Words{"-m", "name=a,b,c,d,e,f,g,h,i", "x=1,2", "+seed=0,1", "ladon.objective=[score,cost]",
            "ladon.direction=[maximize,minimize]"} +
      script(
          R"(printf '{"score": %d, "score_stderr": 3, "cost": %d}' $(($1 * 10 + $2 * 8)) $((100 * $1 * $1)) > metrics.json)",
          {"${x}", "${seed}"}));
  EXPECT_EQ(evaluate("sweep/report.html", R"js(
      say(texts("#trade-off figcaption"), all("#trade-off figure .curve").length, all("#trade-off figure .pattern-1").length);
      const [line, bars] = [".curve", ".bars"].map((kind) => all(`#trade-off figure ${kind}`)[0].getBBox());
      say(texts("#trade-off figure text").includes("400"), (10 * bars.height / line.height).toFixed(1));
      set("joined", "(no lines)");
      say(all("#trade-off .line-key").length);)js"),
            "score by cost, ± standard error | 9 | 1\ntrue | 20.0\n0\n");
}

TEST_F(Page, ShowsPrunedJobsAndLeavesThemOutOfTheAnswer) {
  sweep_optimizers();
  for (const std::string job : {"6", "7"}) {
    std::string record = work.read("sweep/.ladon/jobs/" + job + ".jsonl");
    work.write("sweep/.ladon/jobs/" + job + ".jsonl", record.replace(record.rfind("\"done\""), 6, "\"pruned\""));
  }
  succeed({"--report", "sweep"});
  EXPECT_EQ(evaluate("sweep/report.html", R"(
      say(texts("#conclusion"), all("#jobs .pruned").length, column("groups", 5));
      set("filter", "status=pruned");
      say(all("#curves .curve.pruned").length, texts("#conclusion"));)"),
            "sgd is better than adam, and that is more than noise. | 2 | ,,,2 pruned\n1 | \n");
}

TEST_F(Page, RanksATrialByTheReplicatesOfItsOwnSweep) {
  sweep_searches_beside_a_grid();
  succeed({"--report", "runs"});
  EXPECT_EQ(evaluate("runs/report.html", "say(currentView().settings.map((group) => group.mean));"), "2,3,4,9,1\n");
}

TEST_F(Page, GivesALogAxisToAParameterThatWasSearchedOnOne) {
  succeed({"-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=2", "x=tag(log,interval(1,20))", "+y=interval(1,20)"});
  succeed({"--report", "."});
  EXPECT_EQ(evaluate("report.html", R"(
      say(...["x", "y"].map((name) => parameterScale([1, 10 / 3, 16], name).place(4).toFixed(2)));)"),
            "0.50 | 0.23\n");
}

TEST_F(Page, KeepsTextAsText) {
  const std::string attack = "</script><img src=x onerror=alert(1)>";
  EXPECT_EQ(run(Words{"-m", "x=10,2,9", "name='" + attack + "','<!--<script>'", "+__proto__=constructor"} +
                script(R"(echo "$1"; printf 'step,%s\n1,2\n' "$1" > metrics.csv;
                          printf '{"%s": %d}' "$3" $2 > metrics.json; test $2 != 9)",
                       {"${name}", "${x}", attack}))
                .status,
            1);
  std::filesystem::rename(work.path() / "sweep", work.path() / "<img src=y>");
  succeed({"--report", "<img src=y>"});
  EXPECT_EQ(evaluate("<img src=y>/report.html", R"(
      const attack = "<" + "/script><img src=x onerror=alert(1)>";
      const facts = [column("jobs", 0)];
      for (const index of [2, 2, 4]) { all("#jobs th button")[index].click(); facts.push(column("jobs", index)); }
      say(...facts);
      choose({ job: "0 0" });
      say(...["#jobs td", "#answer .key", "svg title", "figcaption", "#log", "#details dd"].map((where) => texts(where).includes(attack)));
      say(all("img, [src], [href], [onerror]").length, document.title.length, texts("#details dt").includes("__proto__"));)"),
            "2,3,0,1,4,5 | 2,2,9,9,10,10 | 10,10,9,9,2,2 | 2,2,10,10,,\n"
            "true | true | true | true | true | true\n"
            "0 | 11 | true\n");
}

TEST_F(Page, DrawsOneJobOrNone) {
  succeed({"id=0", "x=4"});
  succeed({"--report", "out"});
  EXPECT_EQ(evaluate("out/report.html", R"(say(texts("figcaption"), texts("#details h3"));)"),
            "loss by step | Metrics,The end of walker.log,Config\n");
  succeed({"--report", "out", "--where", "x=5"});
  EXPECT_EQ(evaluate("out/report.html", R"(say(all("tbody tr, figure").length, texts("header code"));)"), "0 | x=5\n");
}

TEST_F(Page, ShowsRunningJobsAndSaysWhetherItIsLive) {
  const auto ladon = start({"-m", "hold=-1,1", "x=3"});
  ASSERT_TRUE(await("#1 holds"));
  succeed({"--report", "sweep"});
  EXPECT_EQ(
      evaluate("sweep/report.html", R"(say(texts("#jobs th"), column("jobs", 3), column("jobs", 4), texts("#live"));)"),
      "job,status,hold,step,latest loss,loss,time,folder | 0, | 0.5, | Live: the page updates itself. pause\n");
}

}  // namespace
}  // namespace ladon::test
