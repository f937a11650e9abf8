#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "core/sweep/curves/curve_follower.h"
#include "core/sweep/definition.h"
#include "core/sweep/pruning/contest.h"

namespace ladon {

/// Judges one running job of a sweep: it follows the job's objective, records it for the other jobs, and asks the
/// pruner. It works from the sweep's folder alone, so on any machine and without the ladon that began the sweep.
class Referee {
 public:
  struct Verdict {
    std::string reason;
    Metrics metrics;  ///< The objective's last value, if the job has logged one.
  };

  /// Call it once the job has its folder, and before it runs.
  Referee(const std::filesystem::path& sweep, const SweepRecord& record, const SweepSettings& settings,
          std::shared_ptr<const Pruner> pruner, const JobEntry& job);

  /// Whether the job is pruned because another replicate of its setting was.
  std::optional<Verdict> follow_siblings() const;
  /// Takes the job's new rows, if there are any, and says whether it is pruned.
  std::optional<Verdict> look();
  /// Takes the last rows of a job that is done. Returns a warning if the job could not be judged, and otherwise "".
  std::string conclude(const Metrics& result);

 private:
  void choose_objective(const std::set<std::string>& metrics);
  void infer_objective(CurveFollower::Points& points);
  std::vector<std::string> column_names() const;
  bool record(const CurveFollower::Points& points);
  Verdict verdict(std::string reason) const;

  Goal goal_;
  SweepSettings settings_;
  std::shared_ptr<const Pruner> pruner_;  // Null for a job that the user has chosen to run again.
  Contest contest_;
  CurveFollower follower_;
  std::filesystem::path curve_file_;

  Objective objective_;  // Has no metric as long as nothing says which it is.
  CurveRecord curve_;
  std::optional<Curves::Point> latest_;  // It may have been too near to the last for the curve.
  std::set<std::string> columns_;
};

}  // namespace ladon
