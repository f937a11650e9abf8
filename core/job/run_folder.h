#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/value.h>

#include "core/process/readers.h"

namespace ladon {

/// All that it takes to continue a job, kept in `.ladon/job.yaml` of its folder.
struct JobRecord {
  static constexpr int format = 1;
  static constexpr const char* file = ".ladon/job.yaml";

  Value root;  ///< The composed tree, with the `hydra` and `ladon` nodes.
  std::chrono::system_clock::time_point started;
  std::vector<std::string> command;
  Value script;  ///< How the job's Python script is started; null for any other job.

  /// Empty for a folder that has none. Throws ConfigError for a damaged one, or one of a newer format.
  static std::optional<JobRecord> read(const std::filesystem::path& folder,
                                       const std::function<Value(const std::filesystem::path&)>& load_file = load);
  /// Also writes cmd.sh, which runs the command again from `working_folder`.
  void write(const std::filesystem::path& folder, const std::filesystem::path& working_folder,
             Readers readers = Readers::anyone) const;
};

/// The folder of a job or a sweep. No other ladon can take it while this object lives, in any rank.
class RunFolder {
 public:
  /// An existing folder with a name from the clock belongs to another run that started in the same second, so this run
  /// adds a suffix. An existing folder with a chosen name is used.
  enum class Naming : bool { chosen, by_clock };

  /// A sweep and one of its jobs may share a folder.
  enum class Holder : bool { job, sweep };

  static constexpr const char* checkpoint = "checkpoints/last";
  /// Whether a live job, or a live sweep, has this folder. It needs no write access.
  static bool is_taken(const std::filesystem::path& folder, Holder holder = Holder::job);

  /// Creates the folder if need be. Throws ConfigError if a live run has it.
  RunFolder(const std::filesystem::path& wanted, Naming naming, Holder holder = Holder::job);

  /// The absolute path, with its suffix if it needed one.
  const std::filesystem::path& path() const { return path_; }
  /// When checkpoints/last was written; empty if there is none.
  std::optional<std::filesystem::file_time_type> checkpoint_time() const;

  /// Moves those of `names` that exist into a new folder `previous/N`, and returns that folder. Empty if none exists.
  std::optional<std::filesystem::path> move_aside(const std::vector<std::string>& names) const;
  /// Moves `names` and cmd.sh aside, and adds copies of the records and of the app's JSON files.
  std::optional<std::filesystem::path> move_description_aside(std::vector<std::string> names) const;
  /// Keeps all that an earlier run wrote, for a run that starts afresh. In a folder that is ladon's alone, everything
  /// moves aside. In one that also holds the user's files, only what move_description_aside moves does, and the other
  /// files that were written during the earlier run are copied.
  std::optional<std::filesystem::path> clear(std::vector<std::string> names) const;
  /// Call these around each attempt. In a folder with the user's files, they tell clear() when the run was writing.
  void mark_start() const;
  void mark_end() const noexcept;
  /// Puts back the files that were moved to `aside`, replacing any newer ones.
  void move_back(const std::filesystem::path& aside) const;

 private:
  std::filesystem::path path_;
  FileLock lock_;
};

}  // namespace ladon
