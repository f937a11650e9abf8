#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <ladon/files.h>
#include <ladon/value.h>

namespace ladon {

/// All that it takes to continue a job, kept in `.ladon/job.yaml` of its folder.
struct JobRecord {
  static constexpr int format = 1;

  Value root;  ///< The composed tree, with the `hydra` and `ladon` nodes.
  std::chrono::system_clock::time_point started;
  std::vector<std::string> command;

  /// Empty for a folder that has none. Throws ConfigError for a damaged one, or one of a newer format.
  static std::optional<JobRecord> read(const std::filesystem::path& folder);
};

/// The folder of a job or a sweep. No other ladon can take it while this object lives, in any rank.
class RunFolder {
 public:
  /// Whether a folder that is already there belongs to another run that merely started in the same second.
  enum class Naming : bool { chosen, by_clock };

  /// Creates the folder if need be. Throws ConfigError if a live run has it.
  RunFolder(const std::filesystem::path& wanted, Naming naming);

  /// Absolute, and with a suffix if a name from the clock was taken.
  const std::filesystem::path& path() const { return path_; }
  bool has_checkpoint() const;

  /// Moves those of `names` that exist into a new folder `previous/N`, and returns it, or nothing if none does.
  std::optional<std::filesystem::path> move_aside(const std::vector<std::string>& names) const;
  /// The same for all that an earlier run wrote: `names`, and, in a folder that ladon made, every file at its top.
  std::optional<std::filesystem::path> clear(std::vector<std::string> names) const;

  /// Writes the record, and cmd.sh, which runs its command again from `working_folder`.
  void write(const JobRecord& record, const std::filesystem::path& working_folder) const;

 private:
  std::filesystem::path path_;
  FileLock lock_;
};

/// One word of a POSIX shell.
std::string shell_quote(const std::string& word);

}  // namespace ladon
