#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>

namespace ladon {

/// How the last attempt in a job's folder has ended. The files that a job leaves cannot tell, since a program may write
/// its metrics and then fail.
///
/// The file is empty from the start of an attempt. A line is appended when the result is written, and one when the
/// attempt fails, which the error follows.
struct JobStatus {
  enum class State : std::uint8_t {
    unfinished,  ///< It is running, or a signal has stopped it.
    failed,
    done,
  };
  static constexpr const char* file = ".ladon/status";

  /// Empty if the folder has no status, as those of release 0.1 do not.
  static std::optional<JobStatus> read(const std::filesystem::path& folder);
  /// For the rank that has written the job's result.
  static void mark_done(const std::filesystem::path& folder);

  State state = State::unfinished;
  std::string error;
};

/// Runs an attempt of the job in `folder`, and records it as failed if it throws anything but Interrupted, or if this
/// process crashes. An attempt that puts an earlier run's files back, with its status, leaves that status as it was.
/// The stored error does not show the values of the variables that `secrets` names.
void run_attempt(const std::filesystem::path& folder, const std::set<std::string>& secrets,
                 const std::function<void()>& attempt);

}  // namespace ladon
