#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "plugins/launch/cluster.h"

/// What SLURM says of its jobs and its limits.
namespace ladon::launch {

/// One array task, as squeue shows it.
struct ArrayTask {
  std::string array;
  std::string index;
  std::string state;
  int restarts = 0;
  std::string reason;  ///< Why it waits.
  std::string script;

  std::string id() const { return array + "_" + index; }
  bool has_ended() const;
  /// Whether SLURM has ended it, for its time limit, a preemption or a failed node.
  bool was_cut_off() const;
  bool is_waiting() const;
  /// Whether it cannot start until someone acts, as when it is held or exceeds a limit of its partition.
  bool is_blocked() const;
};

/// The user's array tasks by their ids, also those that have just ended. Throws Error.
std::map<std::string, ArrayTask> list_array_tasks(const Cluster& cluster);

/// The most array tasks that one array may have. It is at most a thousand, which SLURM accepts by default.
std::size_t largest_array(const Cluster& cluster);

}  // namespace ladon::launch
