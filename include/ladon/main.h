#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include <ladon/compose.h>
#include <ladon/job.h>
#include <ladon/registry.h>

namespace ladon {

/// A program's defaults and additions. Every member has an initialiser, so that -Wextra lets a caller leave it out.
struct Program {
  /// Relative to the working folder. When empty: ./cfgs, or else the configs that come with ladon.
  std::filesystem::path config_path = {};
  std::string config_name = {};
  Extensions extensions = {};
  /// Registers targets of the program's own, as a plugin would.
  std::function<void(Registry&)> add_targets = {};
  /// Says what the job function builds and reads, so that the config is checked before it starts.
  std::function<void(Uses&)> declare = {};
  /// The default of --version-base: "1.1" for a tree that is written for Hydra 1.1's rules. Empty for the latest.
  std::string version_base = {};
};

/// A job as a function. It runs in every rank, unless `ladon.app` names an app to run instead.
using Task = std::function<Metrics(Job&)>;

/// The whole of ladon's command line, for a program of one's own:
///
///     int main(int argc, char** argv) {
///       return ladon::main(argc, argv, {.config_path = "conf", .config_name = "config"}, train);
///     }
///
/// Returns the exit status: 0; 1 when a job failed; 2 for a bad command line or config; 128 + N after signal N.
/// Ranks and the jobs of a sweep are forked, so call it before starting threads or computing with libtorch.
int main(int argc, const char* const* argv, const Program& program = {}, const Task& job_function = {});

}  // namespace ladon
