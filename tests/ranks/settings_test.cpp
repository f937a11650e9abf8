// Devices, threads, the log's first lines, debuggers, and questions on a terminal.

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "core/text/text.h"
#include "tests/ranks/counting.h"

namespace ladon::test {
namespace {

using Settings = Counting;

TEST_F(Settings, AListOfDevicesStartsARankForEachWhichSeesItsOwn) {
  const RunResult result = run({"device=[cpu,cuda:3,cuda:1]"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(result.out.ends_with("ranks: 3\nsteps: 12\n"));
  EXPECT_TRUE(has(result.out, ": rank 0 on cpu, rank 1 on cuda:3, rank 2 on cuda:1\n"));
  EXPECT_EQ(seen_by(1).get<std::string>("where"), "cuda:3");
  EXPECT_EQ(seen_by(2).get<std::string>("where"), "cuda:1");
  EXPECT_EQ(run({"device=[cpu,cpu]", "--check"}).status, 0);
}

TEST_F(Settings, MistakesAreRefusedBeforeTheJobHasAFolder) {
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{"device=[cpu,cpu]", "ladon.nprocs=3"}, "ladon.nprocs: expected 2 ranks, one for each device, found 3"},
      {{"ladon.threads=0"}, "ladon.threads: expected from 1 to 4096 threads, found 0"},
      {{"ladon.max_restarts=-1"}, "ladon.max_restarts: expected 0 or more restarts, found -1"},
      {{"ladon.rank_timeout_s=0"}, "ladon.rank_timeout_s: expected a positive number of seconds"},
      {{"ladon.wait_for_debugger=[1]"}, "there is no rank 1 in a job of 1"},
      {{"ladon.loggers=[tensorbord]"}, "did you mean 'tensorboard'?"},
      {{"ladon.loggers=[counter.App]"}, "ladon::MetricsLogger"}};
  for (const auto& [args, message] : mistakes) {
    const RunResult result = run(args);
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(has(result.err, message));
  }
  EXPECT_FALSE(work.has("out"));
}

TEST_F(Settings, AnAbsentDeviceIsOneClearError) {
  if (real_backend != "backend=gloo") GTEST_SKIP() << "this build has no libtorch";
  const RunResult result = run({"device=[cpu,cuda:63]", "backend=null"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(has(result.err, "error: override 'device=[cpu,cuda:63]': device: the device 'cuda:63' is absent: "));
}

TEST_F(Settings, ThreadsAndTf32ReachEveryRank) {
  ASSERT_EQ(run({"ladon.nprocs=2", "ladon.threads=5", "ladon.tf32=true"}).status, 0);
  EXPECT_EQ(seen_by(1).get<std::string>("threads"), "5");
  EXPECT_TRUE(seen_by(1).get<bool>("tf32"));
}

TEST_F(Settings, TheLogStartsWithVersionsDevicesAndSlurmsVariablesButNoToken) {
  const RunResult result =
      run_program(ladon({"ladon.nprocs=2"}), options({{"SLURM_JOB_ID", "41"}, {"SLURM_JWT", "secret"}}));
  const Words lines = text::split(work.read("out/ladon.log"), '\n');
  EXPECT_TRUE(has(lines.at(0), "- ladon 0."));
  EXPECT_TRUE(has(lines.at(1), "- Run folder: "));
  EXPECT_TRUE(has(lines.at(2), "- 2 ranks, started by ladon"));
  EXPECT_TRUE(has(lines.at(3), ": rank 0 on cpu, rank 1 on cpu"));
  EXPECT_TRUE(has(work.read("out/ladon.log"), "- SLURM_JOB_ID=41\n"));
  EXPECT_FALSE(has(work.read("out/ladon.log") + result.out, "secret"));
}

TEST_F(Settings, AChosenRankWaitsUntilADebuggerAttaches) {
  Process job(ladon({"ladon.nprocs=2", "ladon.wait_for_debugger=[1]"}), options());
  const std::string advice = "run: gdb -p ";
  ASSERT_TRUE(eventually([&] { return work.has("out/ladon.log") && has(work.read("out/ladon.log"), advice); }));
  const std::string log = work.read("out/ladon.log");
  EXPECT_TRUE(has(log, "[rank 1][WARNING] - Waiting for a debugger"));
  const pid_t rank = std::stoi(log.substr(log.find(advice) + advice.size()));
  EXPECT_FALSE(work.has("out/rank-1.json"));

  if (ptrace(PTRACE_SEIZE, rank, nullptr, nullptr) != 0) GTEST_SKIP() << "this system forbids tracing";
  waitpid(rank, nullptr, __WALL);  // A tracer hears of the exit before the parent does.
  EXPECT_EQ(job.wait().status, 0);
  EXPECT_EQ(pid_of(1), rank);
}

class Questions : public Counting {
 protected:
  struct Dialogue {
    int status;
    std::string screen;
  };

  /// Runs ladon with a terminal as its standard input and error, on which `typed` is waiting.
  Dialogue converse(const Words& command, const std::string& typed) const {
    const int keyboard = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    unlockpt(keyboard);
    const std::string name = ptsname(keyboard);
    const int terminal = open(name.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC);
    EXPECT_EQ(write(keyboard, typed.data(), typed.size()), static_cast<ssize_t>(typed.size()));
    const int status = run_program(Words{"sh", "-c", R"(exec "$@" <"$0" 2>"$0")", name} + command, options()).status;

    std::string screen;
    std::array<char, 4096> block{};
    for (ssize_t count = 0; (count = read(keyboard, block.data(), block.size())) > 0;)
      screen.append(block.data(), static_cast<std::size_t>(count));
    close(terminal);
    close(keyboard);
    return {status, screen};
  }

  static std::size_t questions_on(const std::string& screen) {
    return text::split(text::replace_all(screen, "Enter one", "\a"), '\a').size() - 1;
  }
};

// The app declares `steps` and `where`, and reads `note` without warning.
TEST_F(Questions, EachIsAskedOnceForAllRanksAndNeverAgain) {
  const Words args = {"ladon.nprocs=3", "steps=???", "note=???", "+unread=???"};
  const Dialogue first = converse(ladon(args), "1,2\n7\n'a b'\n");
  ASSERT_EQ(first.status, 0) << first.screen;
  EXPECT_EQ(questions_on(first.screen), 3U) << "a sweep is no answer";
  EXPECT_EQ(work.read("out/metrics.csv"), table(7));
  for (int rank = 0; rank < 3; ++rank) EXPECT_EQ(seen_by(rank).get<std::string>("note"), "a b");
  EXPECT_TRUE(has(work.read("out/.hydra/config.yaml"), "\nnote: a b\n"));

  for (const Words& again : {Words{ladon_program(), "--resume", "out"}, Words{"out/cmd.sh"}}) {
    const Dialogue later = converse(again, "\n");
    EXPECT_EQ(later.status, 0) << later.screen;
    EXPECT_EQ(questions_on(later.screen), 0U);
  }
}

TEST_F(Questions, AValueBehindAnInterpolationIsAskedForByItsOwnKey) {
  for (const char* reader : {"where=${other}", "note=${other}"}) {
    std::filesystem::remove_all(work.path() / "out");
    const Dialogue dialogue = converse(ladon({reader, "+other=???"}), "here\n");
    EXPECT_EQ(dialogue.status, 0);
    EXPECT_TRUE(has(dialogue.screen, "other has no value yet (???). Enter one"));
    EXPECT_TRUE(has(work.read("out/rank-0.json"), "\"here\""));
  }
}

TEST_F(Questions, GivingUpOrHavingNoTerminalIsAnError) {
  EXPECT_EQ(converse(ladon({"steps=???"}), "\n").status, 2);
  EXPECT_FALSE(work.has("out"));
  for (const char* missing : {"steps=???", "note=???"}) {
    const RunResult result = run({missing, "ladon.nprocs=2"});
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(has(result.err, ": this has no value yet (???)"));
  }
}

TEST_F(Questions, NoneIsAskedByAnInspectionOrASweepOrBeforeAnotherFaultIsMended) {
  for (const Words& args : {Words{"--check", "steps=???"}, Words{"--cfg", "job", "--resolve", "steps=???"},
                            Words{"-m", "pause_ms=0,1", "steps=???"}, Words{"-m", "pause_ms=0,1", "note=???"},
                            Words{"steps=many", "where=???"}}) {
    EXPECT_EQ(questions_on(converse(ladon(args), "\n\n").screen), 0U) << args[0];
  }
}

}  // namespace
}  // namespace ladon::test
