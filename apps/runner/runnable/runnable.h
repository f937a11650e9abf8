#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <ladon/job.h>
#include <ladon/registry.h>

#include "core/compose/composer.h"
#include "core/job/run_folder.h"
#include "registry/checker.h"

namespace ladon {

/// What a job runs: an app (app.h), another program (command.h) or a Python script (script.h). Composing, run folders,
/// ranks and sweeps are the same for every kind, and this interface holds all that differs. One serves all jobs.
class Runnable {
 public:
  /// What the runner may take for granted. The defaults suit a program that ladon knows nothing about.
  struct Traits {
    /// The config's `seed`, `device`, `backend` and the like mean what ladon says they mean, so the runner reads them.
    bool follows_ladon_keys = false;
    /// Reading a `???` fails the job, so the runner asks for its value on a terminal.
    bool needs_missing_values = false;
    /// A job that has no checkpoints/last starts from nothing, so an earlier run's files are moved aside.
    bool uses_ladon_checkpoints = false;
    /// A job may look for what an earlier run has left in its hydra.run.dir, since Hydra never moves that.
    bool inherits_files = false;
    /// The ranks meet regularly, so one that stays away for long is taken for lost.
    bool keeps_ranks_in_step = false;
    /// The job itself follows hydra.job_logging and runs hydra.callbacks. Its ranks need no backend of ladon's.
    bool has_own_hydra = false;
  };

  virtual ~Runnable() = default;

  /// Builds the targets that a config names, including the runner's own: launchers, sweepers, callbacks and loggers.
  const std::shared_ptr<Registry>& registry() const { return registry_; }
  const Traits& traits() const { return traits_; }

  /// The words of the program that the job runs, as they are written; empty for an app.
  virtual std::vector<std::string> words() const { return {}; }

  /// What the record of a job or of a sweep keeps beside those, so that the folder alone gives this runnable again.
  virtual Value description(RunFolder::Holder) const { return {}; }

  /// Whether there is any code to run for this config.
  virtual bool has_entry_point(const Composition& composition) const = 0;
  /// What the code says that it reads from this config. It is empty if that is unknown, and may be incomplete.
  virtual std::vector<Use> declared_uses(const Composition&) const { return {}; }
  /// For --check: every fault of one job, also in the parts of its config that it may never read.
  virtual std::vector<Fault> find_faults(const Composition& composition) const = 0;
  /// Throws ConfigError if the job is certain to fail. The job has no folder yet.
  virtual void check_before_start(const Composition& composition) const = 0;

  /// Does one rank's work. `composition` is the whole tree of `job`'s config. Rank 0's result is the job's.
  virtual Metrics run(const Composition& composition, Job& job) const = 0;

  /// Kills the processes that the job in `folder` has left on this machine because it was killed itself.
  virtual void end_leftover_processes(const std::filesystem::path& folder) const = 0;

  /// Called in a sweep's own process, before its first job and after its last.
  virtual void on_sweep_start(const Composition& /*base*/) const {}
  virtual void on_sweep_end() const {}

 protected:
  Runnable(std::shared_ptr<Registry> registry, Traits traits) : registry_(std::move(registry)), traits_(traits) {}

 private:
  std::shared_ptr<Registry> registry_;
  Traits traits_;
};

}  // namespace ladon
