#pragma once

#include <gtest/gtest.h>

#include <ladon/codec.h>

#include "tests/support/support.h"

namespace ladon::test {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

Words operator+(Words left, const Words& right);

testing::AssertionResult has(const std::string& text, const std::string& part);
bool is_running(pid_t pid);

/// Runs counter.App through the real program, in the folder `out`.
class Counting : public testing::Test {
 protected:
  Counting();

  /// Gloo in a build with libtorch. The default is the tests' own backend, which starts sooner.
  static const std::string real_backend;
  /// Until a signal comes.
  static inline const Words endless = {"steps=1000000", "pause_ms=5"};

  static Words ladon(const Words& args = {});
  RunOptions options(const Variables& variables = {}) const;
  RunResult run(const Words& args = {}) const { return run_program(ladon(args), options()); }

  /// What a rank noted as it started, or with "stopped" as it stopped.
  Config seen_by(int rank, const std::string& when = "rank") const;
  pid_t pid_of(int rank) const { return seen_by(rank).get<pid_t>("pid"); }
  bool await_ranks(int count) const;
  bool await_file(const std::string& name) const;

  /// metrics.csv of a run of so many steps.
  static std::string table(int steps);
  /// All ranks stopped at one step, which the checkpoint and the table show too, and are gone. Returns that step.
  int expect_orderly_stop(int ranks) const;

  TempDir work;
};

}  // namespace ladon::test
