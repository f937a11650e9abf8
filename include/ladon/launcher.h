#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <ladon/config.h>

namespace ladon {

using JobNumber = std::uint64_t;

/// A sweep as its launcher sees it. The launcher only starts processes and notices their end: a job records its own
/// result, and the queue does the retrying, reporting and resuming. A job is "out" from take() until finish().
class JobQueue {
 public:
  /// What a launcher knows about a job that has ended. It is used only if the job recorded no result itself.
  struct Ending {
    std::string how;            ///< Such as "the node failed".
    std::filesystem::path log;  ///< Where the launcher has put the job's output.
  };

  /// How to run a job on this machine.
  struct Placement {
    std::map<std::string, std::string> environment;
    std::optional<int> ranks;         ///< In place of ladon.nprocs.
    std::optional<int> threads;       ///< For all its ranks together.
    std::optional<double> timeout_s;  ///< The shorter of this and ladon.sweep.timeout_s applies.
  };

  virtual ~JobQueue() = default;

  /// The next job to start. Empty if there is none until another has finished; if no job is out, the sweep is over.
  virtual std::optional<JobNumber> take() = 0;
  /// Says that every process of a job has ended.
  virtual void finish(JobNumber job, const Ending& ending) = 0;

  /// The command that runs a job, on any machine that sees the sweep's folder and the program. Under srun, mpirun or
  /// torchrun, each copy of it is a rank. It exits with 128 + N if signal N stopped it, and continues when run again.
  virtual std::vector<std::string> command(JobNumber job) const = 0;
  /// Runs a job in a forked child, which is quicker than command(), and returns its pid for waitpid. The child leads a
  /// process group, and dies with this process.
  virtual int fork_job(JobNumber job, const Placement& placement) = 0;

  /// Draws the progress, and sleeps until a child ends, a signal comes or `longest` has passed.
  virtual void wait(std::chrono::milliseconds longest) = 0;
  /// 0, or the signal that the running jobs should get: the one that stops the sweep, and later SIGKILL.
  virtual int stop_signal() = 0;
  /// Whether it is a signal that stops the sweep, rather than a failed job. A cluster's jobs may then be left to run.
  virtual bool is_interrupted() const = 0;

  // For launchers whose jobs wait in a queue, and outlive ladon.

  /// For the launcher's own files. It is the same in a resumed sweep, and starts empty in a new one.
  virtual std::filesystem::path state_folder() const = 0;
  /// Takes over a job that an earlier run of the sweep has started. Call it before take().
  virtual void adopt(JobNumber job) = 0;
  /// Reports how many of the jobs that are out have not started yet.
  virtual void set_waiting(std::size_t count) = 0;
  /// Prints a message on standard error without garbling the progress bar.
  virtual void tell(const std::string& message) = 0;

  // For launchers that give each job its own resources.

  /// The `hydra.launcher` node of a job that is out. Jobs may differ only in the keys that the launcher's class has
  /// declared, and ladon builds one more launcher from each job's node to check it:
  ///
  ///     static void declare(ladon::Uses& use) { use.reads<int>("hydra.launcher.gpus"); }
  ///
  /// Empty if the job has no settings of its own; then those that the launcher was built from apply.
  virtual std::optional<Config> launcher_settings(JobNumber /*job*/) const { return std::nullopt; }
};

/// What `hydra.launcher` names: it decides where and when the jobs of a sweep run.
///
///     void run(ladon::JobQueue& queue) override {
///       while (const auto job = queue.take()) {
///         run_elsewhere(queue.command(*job));
///         queue.finish(*job, {});
///       }
///     }
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// Returns when take() has nothing and no job is out. The stop signals are blocked meanwhile, so that the queue gets
  /// them; unblock them in any other program that you start.
  virtual void run(JobQueue& queue) = 0;
  /// Whether forked jobs print where ladon does. Otherwise their output goes only to output.log in their folders.
  virtual bool shows_output() const { return false; }
};

}  // namespace ladon
