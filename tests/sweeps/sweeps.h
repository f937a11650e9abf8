#pragma once

#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <ladon/codec.h>
#include <ladon/files.h>
#include <ladon/formats.h>

#include "tests/support/support.h"

namespace ladon::test {

using Words = std::vector<std::string>;

inline const Words two_at_once = {"hydra/launcher=local", "hydra.launcher.n_jobs=2"};

Words operator+(Words words, const Words& more);
testing::AssertionResult has(const std::string& text, const std::string& part);
std::size_t count(const std::string& text, const std::string& part);
bool is_alive(pid_t pid);

/// A working folder with a tree for the walker. Sweeps go to `sweep`, and single jobs to `out`.
class Sweeps : public testing::Test {
 protected:
  Sweeps();

  /// The walker's command line. Like any program with ladon::main, the walker also takes `-- COMMAND`.
  static Words line(const Words& args) { return Words{WALKER} + args; }
  /// Makes a shell script the job. It starts in the job's folder, and $MARKS is a folder outside.
  static Words script(const std::string& code, const Words& args = {});

  RunResult run(const Words& args) const { return run_program(line(args), options); }
  /// Runs the walker, expects it to succeed, and returns its standard output.
  std::string succeed(const Words& args) const;
  std::unique_ptr<Process> start(const Words& args) const { return std::make_unique<Process>(line(args), options); }

  /// What the jobs have noted, a line for each event.
  std::string ledger() const { return work.has("marks/ledger") ? work.read("marks/ledger") : ""; }
  /// Waits until the ledger has `event` so many times. False if that takes over a minute.
  bool await(const std::string& event, std::size_t times = 1) const;
  /// Releases the jobs that wait at their `hold` step.
  void let_go() const { work.write("marks/go", ""); }

  /// Runs `jobs` jobs undisturbed. Then it runs them again under `launcher`, killing ladon `kills` times at random
  /// moments and resuming it, and expects the same results, each once.
  void expect_same_despite_kills(int jobs, int kills, const Words& launcher);

  /// Fills `runs` with sweeps whose loss is x. At 1 is a trial with a failed replicate, at 2 a complete one, at 3 and 4
  /// trials of a search that draws its seeds, and at 9 a grid with other seeds.
  void sweep_searches_beside_a_grid() const;

  TempDir work;
  RunOptions options;
};

}  // namespace ladon::test
