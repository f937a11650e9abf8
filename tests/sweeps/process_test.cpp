// A job whose output is closed, and the processes of a job that is killed.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

class Processes : public Sweeps {
 protected:
  /// Runs the walker as "$@" in a shell's command line.
  RunResult run_in_shell(const std::string& code, const Words& args) const {
    return run_program(Words{"/usr/bin/env", "bash", "-c", code, "bash"} + line(args), options);
  }
};

TEST_F(Processes, AClosedOutputDoesNotEndAJob) {
  const Words talkative = script(R"(seq 100000 && seq 100000 >&2 && echo '{"loss": 2}' >metrics.json)");
  int number = 0;
  for (const char* code : {R"(exec 3> >(true); wait $!; "$@" >&3 2>&3)", R"("$@" <&- >&- 2>&-)"}) {
    for (const Words& job : {Words{"id=0", "x=4"}, Words{"id=0", "x=4", "ladon.max_restarts=1"}, Words{"-m", "x=4"},
                             Words{"id=0"} + talkative, Words{"-m"} + talkative}) {
      const std::string folder = std::to_string(++number);
      const Words place = {"hydra.run.dir=r" + folder + "/0", "hydra.sweep.dir=r" + folder};
      EXPECT_EQ(run_in_shell(code, place + job).status, 0) << folder;
      EXPECT_EQ(load(work.path() / ("r" + folder) / "0/metrics.json"), parse_json(R"({"loss": 2.0})")) << folder;
    }
  }
}

TEST_F(Processes, AListingEndsWithItsReaderAndAFullDiskIsStillAnError) {
  const RunResult listed =
      run_in_shell(R"(set -o pipefail; "$@" | head -1)", {"-m", "x=range(100000000)", "--dry-run"});
  EXPECT_EQ(listed.status, 0);
  EXPECT_EQ(listed.out + listed.err, "#0 : x=0\n");
  EXPECT_EQ(run_in_shell(R"("$@" >/dev/full)", {"--version"}).err, "error: cannot write to standard output\n");
}

TEST_F(Processes, ACommandStillGetsSigpipeFromItsOwnPipes) {
  succeed(Words{"id=0"} + script("(yes; echo $? >status) | true"));
  EXPECT_EQ(work.read("out/status"), "141\n");
}

TEST_F(Processes, AllThatACommandHasStartedDiesWithLadon) {
  for (const Words& mode : {Words{"id=0"}, Words{"id=0", "ladon.max_restarts=1"}, Words{"-m"}}) {
    for (const char* child : {"sleep 600", "setsid env -i sleep 600"}) {
      work.write("marks/ledger", "");
      const auto ladon = start(mode + script("(" + std::string(child) + " & echo $! >>$MARKS/ledger); sleep 600"));
      ASSERT_TRUE(await("\n"));
      const pid_t orphan = std::stoi(ledger());
      ASSERT_TRUE(is_alive(orphan));
      kill(ladon->pid(), SIGKILL);
      ladon->wait();
      EXPECT_TRUE(eventually([&] { return !is_alive(orphan); })) << mode.back() << ": " << child;
    }
  }
}

}  // namespace
}  // namespace ladon::test
