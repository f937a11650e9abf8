// --report, and its page in a browser.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

class Report : public Sweeps {
 protected:
  static bool has_browser() { return std::filesystem::exists("/usr/bin/chromium"); }

  /// What a JavaScript function body returns on a page, which has `all(selector)` and `column(index)`.
  std::string evaluate(const std::string& page, const std::string& code) const {
    work.write("probe.html", work.read(page) + R"(<script>
        const all = (selector) => [...document.querySelectorAll(selector)];
        const column = (index) => all("tbody tr").map((row) => row.cells[index].textContent).join();
        document.documentElement.textContent = (() => {)" +
                                 code + "})();</script>");
    const RunResult result = run_program(
        {"/usr/bin/chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + (work.path() / "browser").string(), "--dump-dom",
         "file://" + (work.path() / "probe.html").string()},
        {.env = {{"HOME", work.path()}}});
    const std::size_t start = result.out.find('>', result.out.find("<html")) + 1;
    return result.out.substr(start, result.out.rfind("</html>") - start);
  }
};

TEST_F(Report, WorksOnARunningSweep) {
  const auto ladon = start({"-m", "hold=-1,1,-1", "x=3"});
  ASSERT_TRUE(await("#1 holds"));
  EXPECT_EQ(succeed({"--report", "sweep"}),
            "job  status   hold  loss\n0    done     -1    0.5\n1    running  1\n"
            "1 of 3 jobs done, 1 running; lowest loss first\nReport: sweep/report.html\n");
  kill(ladon->pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return count(succeed({"--report", "sweep"}), "1 stopped") == 1; }));
  EXPECT_TRUE(has(run({"--report", "sweep", "ladon.objective=los"}).err, "did you mean 'loss'?"));
  EXPECT_TRUE(has(run({"--report", "conf"}).err, "'conf' is not the folder of a sweep or a job"));
}

TEST_F(Report, TakesAJobsFolder) {
  succeed({"id=0", "x=4"});
  EXPECT_EQ(succeed({"--report", "out"}),
            "job  status  id  x  loss\n0    done    0   4  2\n1 of 1 job done\nReport: out/report.html\n");
  if (!has_browser()) GTEST_SKIP() << "Chromium is not installed";
  EXPECT_EQ(evaluate("out/report.html", R"(return all("figcaption").map((each) => each.textContent).join();)"),
            "loss by step");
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
  EXPECT_TRUE(has(work.read("sweep/report.html"), R"("curves": [["=a,b",[1.0,0.5,2.0,0.25,3.0,0.1]]])"));
  EXPECT_TRUE(has(work.read("sweep/report.html"), R"("curves": [["loss",[1.0,2.0]]])"));
}

TEST_F(Report, ThePageSortsAndDrawsAndKeepsTextAsText) {
  if (!has_browser()) GTEST_SKIP() << "Chromium is not installed";
  const std::string attack = "</script><img src=x onerror=alert(1)>";
  EXPECT_EQ(run({"-m", "x=10,2,9", "name='" + attack + "'," + "'<!--<script>'", "fail_at=9"}).status, 1);
  succeed({"--report", "sweep"});
  EXPECT_EQ(evaluate("sweep/report.html", R"(
      const facts = [column(0)];
      for (const index of [2, 2, 4]) { all("th button")[index].click(); facts.push(column(index)); }
      facts.push(all("figcaption").map((each) => each.textContent).join());
      facts.push(all("circle").length, all("polyline").length, all("img, [src], [href]").length);
      facts.push(all("svg title").filter((each) => each.textContent.endsWith("alert(1)>")).length);
      facts.push(all("td").filter((each) => each.textContent.endsWith("alert(1)>")).length);
      facts.push(all("svg .marked").length);
      all("tbody tr")[0].click();
      facts.push(all("svg .marked").length);
      all("#against")[0].selectedIndex = 1;
      all("#parameters")[0].onchange();
      facts.push(all("#parameters circle").length, all("#parameters figcaption")[0].textContent);
      return facts.join(" | ");)"),
            "2,3,0,1,4,5 | 2,2,9,9,10,10 | 10,10,9,9,2,2 | 2,2,74,74,, | x,name,job number,loss by step | 12 | 6 | 0 | "
            "1 | 3 | 18 | 14 | 4 | loss");
}

}  // namespace
}  // namespace ladon::test
