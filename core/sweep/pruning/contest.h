#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <ladon/pruner.h>

#include "core/sweep/pruning/curve_record.h"
#include "core/sweep/record.h"

namespace ladon {

/// One job's view of the others in its sweep, read from their records.
///
/// Jobs that differ only in the replicate keys are *siblings*, and share their fate, so that no setting's mean is taken
/// over its lucky replicates alone. A job's *rivals* are the jobs that have its own values of those keys.
class Contest {
 public:
  Contest(std::filesystem::path sweep, const JobEntry& job, std::vector<std::string> replicates);

  /// Reads the records that have changed.
  void refresh();

  /// The result of some job that is done, or null.
  const Metrics* any_result() const;
  /// A sibling that was pruned, unless another is done.
  std::optional<JobNumber> pruned_sibling() const;
  /// Whether `pruner` would prune the job, whose curve is `own`, and also each sibling that is running.
  bool is_lost(const Pruner& pruner, const CurveRecord& own, const Objective& objective) const;

 private:
  struct Side {
    std::vector<std::string> setting;    // The overrides but for the next.
    std::vector<std::string> replicate;  // Those of the replicate keys.
  };
  struct Other {
    JobEntry job;
    Side side;
    CurveRecord curve;
    std::uintmax_t bytes = 0;  // Of both files, which only grow.
  };

  Side side_of(const JobEntry& job) const;
  bool is_sibling(const Other& other) const;
  bool has_done_sibling() const;

  std::filesystem::path sweep_;
  std::vector<std::string> replicates_;
  JobNumber number_;
  Side side_;
  std::map<JobNumber, Other> others_;
};

}  // namespace ladon
