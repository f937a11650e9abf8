#pragma once

#include <cstddef>
#include <map>
#include <string>

/// What SLURM says of its jobs and its limits.
namespace ladon::launch {

/// One task of an array, as squeue shows it.
struct Task {
  std::string array;
  std::string index;
  std::string state;
  int restarts = 0;
  std::string reason;  ///< Why it waits.
  std::string script;

  std::string id() const { return array + "_" + index; }
  bool has_ended() const;
  /// Whether it has ended through no fault of its own.
  bool was_cut_off() const;
  bool is_waiting() const;
  /// Whether it waits for something that time alone will not bring.
  bool is_stuck() const;
};

/// The user's tasks by their ids, also those that have just ended. Throws Error.
std::map<std::string, Task> list_tasks();

/// The most tasks in one array; at most a thousand, which SLURM takes by default.
std::size_t largest_array();

}  // namespace ladon::launch
