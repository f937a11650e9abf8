#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/runner/job/job_environment.h"
#include "apps/runner/runnable/runnable.h"
#include "registry/checker.h"

// Finding a config's faults before anything runs. Nothing here opens a plugin or writes a file.

namespace ladon {

/// A Checker that sees a config as its job will: with a run folder, with one device, and with the variables of
/// hydra.job.env_set. Its own checks cover what the runner reads. A Runnable adds those of its own kind.
class JobChecker : public Checker {
 public:
  /// How to treat an entry of hydra.callbacks whose target ladon lacks.
  enum class UnknownCallbacks : bool { report, skip };

  JobChecker(Composition composition, const Runnable& runnable);

  const Composition& composition() const { return composition_; }

  void check_callbacks(UnknownCallbacks unknown);
  void check_loggers();
  void check_settings();
  void check_run_dir();

 private:
  Composition composition_;
  const Runnable& runnable_;
  std::optional<JobEnvironment> environment_;
};

/// The use of the node at `key` to build an `Interface`. The node may be null.
template <class Interface>
Use object_use(std::string key, bool is_certain = true) {
  Use use;
  use.key = std::move(key);
  use.type = Codec<std::optional<std::shared_ptr<Interface>>>::type();
  use.is_certain = is_certain;
  return use;
}

/// The faults of one key of the whole tree, such as `uses.builds<Launcher>("hydra.launcher")`.
std::vector<Fault> find_faults(const Composition& composition, const Runnable& runnable, const Use& use);

/// Throws the first fault in what the runner itself reads, such as `ladon.nprocs`.
void check_settings(const Composition& composition, const Runnable& runnable);
/// Throws one ConfigError that has all of `faults`, unless there are none.
void refuse_any(const std::vector<Fault>& faults);

}  // namespace ladon
