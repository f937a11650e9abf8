#include <unistd.h>

#include <csignal>

#include <gtest/gtest.h>

#include "core/process/descriptor.h"
#include "core/process/program.h"
#include "core/process/signals.h"
#include "core/process/this_process.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

[[noreturn]] int hang() {
  while (true) pause();
}

/// The processes that are forked while it lives inherit a pipe, whose closing tells that all of them have died.
class Lifeline {
 public:
  bool are_all_dead() {
    close(pipe_.write_end.release());
    return wait_for_input({pipe_.read_end.number()}, std::chrono::minutes(1));
  }

 private:
  Pipe pipe_ = Pipe::open();
};

TEST(Subprocess, TellsAnExitFromASignal) {
  EXPECT_TRUE(Subprocess(fork_child("test", {}, [] { return 0; })).wait().is_success());
  EXPECT_EQ(Subprocess(fork_child("test", {}, [] { return 3; })).wait().describe(), "exited with status 3");

  Subprocess child(fork_child("test", {}, hang));
  EXPECT_FALSE(child.try_reap() || child.is_suspended());
  child.send(SIGSTOP);
  EXPECT_TRUE(test::eventually([&] { return child.is_suspended(); }));
  EXPECT_TRUE(child.kill());
  EXPECT_EQ(child.status().describe(), "was ended by signal 9 (Killed)");
  EXPECT_FALSE(child.send(SIGTERM) || child.kill());
}

TEST(Subprocess, IsKilledByItsDestructor) {
  Lifeline lifeline;
  std::ignore = Subprocess(fork_child("test", {}, hang));
  EXPECT_TRUE(lifeline.are_all_dead());
}

TEST(Subprocess, DiesWithItsParent) {
  Lifeline lifeline;
  Subprocess(fork_child("test", {}, [] { return fork_child("test", {}, hang) > 0 ? 0 : 1; })).wait();
  EXPECT_TRUE(lifeline.are_all_dead());
}

TEST(Subprocess, ThatLeadsAGroupTakesTheGroupAlong) {
  Lifeline lifeline;
  const auto leave_a_child = [] { return fork_child("test", {.may_outlive_parent = true}, hang) > 0 ? 0 : 1; };
  Subprocess leader(fork_child("test", {.leads_group = true}, leave_a_child), /*leads_group=*/true);
  EXPECT_TRUE(leader.wait().is_success());
  EXPECT_TRUE(lifeline.are_all_dead());
}

TEST(Program, GetsItsOwnEnvironmentAndNoInputAndMayPrintMoreThanAPipeHolds) {
  const ProgramOutput output =
      run_detached({{"sh", "-c", "cat; head -c 200000 /dev/zero; echo $WORD >&2; exit 4"}, {"WORD=said"}});
  EXPECT_EQ(output.status.code, 4);
  EXPECT_EQ(output.out, std::string(200'000, '\0'));
  EXPECT_EQ(output.err, "said\n");
}

TEST(Program, IsEndedAtItsLimits) {
  const auto run = [](const std::string& code, int seconds) {
    return run_within({{"sh", "-c", code}, this_process::environment()}, {std::chrono::seconds(seconds), 200'000});
  };
  EXPECT_EQ(run("head -c 200000 /dev/zero", 600).out.size(), 200'000U);
  EXPECT_EQ(test::error_of([&] { run("exec yes", 600); }), "'sh' printed more than 200000 bytes");
  for (const char* code : {"exec sleep 600", "exec sleep 600 >&-"})
    EXPECT_EQ(test::error_of([&] { run(code, 1); }), "'sh' took more than 1 s");
}

TEST(Program, DoesNotInheritBlockedSignals) {
  const HeldSignals held;
  EXPECT_EQ(run_detached({{"grep", "SigBlk", "/proc/self/status"}, this_process::environment()}).out,
            "SigBlk:\t0000000000000000\n");
}

TEST(Program, ThatIsMissingIsNamed) {
  EXPECT_EQ(test::error_of([] { run_detached({{"no-such-program"}, {}}); }),
            "cannot run 'no-such-program': No such file or directory");
}

}  // namespace
}  // namespace ladon
