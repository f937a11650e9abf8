#pragma once

#include <deque>
#include <exception>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/sweep/definition.h"
#include "core/sweep/sources/job_source.h"

namespace ladon {

/// Decides which job of a sweep runs next, whether a failed job is retried, and when the sweep must stop. It keeps the
/// jobs' records up to date, and starts no process.
///
/// A job is *active* from activate() or adopt() until finish(). It is *settled* once it is done, is pruned or has
/// failed for good. Memory grows with the active jobs, and by one bit for each of the others.
class Scheduler {
 public:
  struct Counts {
    std::uint64_t total = 0;
    std::uint64_t done = 0;
    std::uint64_t failed = 0;
    std::uint64_t active = 0;
    std::uint64_t pruned = 0;
  };
  struct Failure {
    JobEntry job;
    int retry = 0;  ///< Which retry the job gets, counted from 1, or 0 if it has failed for good.
  };

  /// Reads what earlier runs have recorded in the sweep's `folder`. `plan` is what `source.start()` returned.
  Scheduler(std::filesystem::path folder, JobSource& source, JobSource::Plan plan, SweepSettings settings);

  /// The next job to run, retries first. Pass it on to activate() or reject(). Empty if no job can start before an
  /// active one has finished; without active jobs, the sweep is over.
  std::optional<JobEntry> next();
  /// Records that a job is being handed to the launcher.
  void activate(JobEntry job);
  /// Records that a job cannot even be composed. It gets no retry.
  Failure reject(JobEntry job, std::string error);
  /// Makes a job active that an earlier run has handed to the launcher.
  void adopt(JobNumber job) { active_.insert(job); }
  /// Takes the record of an active job whose processes have ended. If the job has recorded no outcome itself, it counts
  /// as stopped while the sweep `is_stopping`, and otherwise as failed, for the reason `how_it_ended`.
  std::optional<Failure> finish(JobEntry job, const std::string& how_it_ended, bool is_stopping);

  Counts counts() const { return {plan_.jobs, done_, failed_, active_.size(), pruned_}; }
  /// Whether a failure stops the whole sweep, so that the active jobs should be ended.
  bool is_halted() const { return halt_reason_ != nullptr; }
  /// Throws the reason why not every job is done or pruned, if there is one.
  void require_success() const;

 private:
  std::optional<JobNumber> next_number();
  bool is_settled(JobNumber job) const { return job < settled_.size() && settled_[job]; }
  void settle(const JobEntry& job);
  void halt(std::exception_ptr reason);

  std::filesystem::path folder_;
  JobSource& source_;
  JobSource::Plan plan_;
  SweepSettings settings_;

  JobNumber next_ = 0;
  std::set<JobNumber> active_;
  std::vector<bool> settled_;
  std::uint64_t done_ = 0;
  std::uint64_t failed_ = 0;
  std::uint64_t pruned_ = 0;
  std::deque<JobNumber> retries_;
  std::map<JobNumber, int> failures_;  // How often each job that is being retried has failed.
  std::exception_ptr halt_reason_;
};

}  // namespace ladon
