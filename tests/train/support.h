#pragma once

// These tests drive the real program.

#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/support.h"

namespace ladon::test {

using Words = std::vector<std::string>;
using Numbers = std::vector<double>;

Words operator+(Words left, const Words& right);
bool contains(const std::string& text, const std::string& part);

/// A small GPT-2 with dropout and tied embeddings, on generated tokens. With its four layers it fills four stages.
extern const Words small_gpt2;

class Train : public testing::Test {
 protected:
  /// The arguments of a smoke run in the folder `run`.
  Words smoke(const std::string& run, const std::string& app = "train") const;
  /// The same for another experiment of the app `train`.
  Words experiment(const std::string& name, const std::string& run) const;
  RunOptions options() const;

  RunResult run(const Words& arguments) const { return run_ladon(arguments, options()); }
  /// Runs ladon and returns what it printed. Throws if it failed.
  std::string succeed(const Words& arguments) const;
  void expect_failure(const Words& arguments, int status, const std::string& message) const;

  /// The numbers in metrics.json.
  std::map<std::string, double> results(const std::string& run) const;
  /// The cells of a column of metrics.csv that are not empty.
  Numbers column(const std::string& run, const std::string& name) const;
  Words checkpoints(const std::string& run) const;
  std::string weights(const std::string& run, const std::string& checkpoint = "last") const;
  /// Compares the bytes of the metrics, of `best`, and of all that `last` holds.
  void expect_same_outcome(const std::string& left, const std::string& right) const;

  TempDir dir;
};

/// Each number is within `share` of the expected one.
void expect_close(const Numbers& found, const Numbers& expected, double share);

}  // namespace ladon::test
