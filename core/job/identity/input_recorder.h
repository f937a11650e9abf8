#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/value.h>

#include "core/job/identity/job_inputs.h"

namespace ladon {

/// Adds the files that a job reads to the JobInputs in its folder. Rank 0 has one for each attempt, and while it lives,
/// declare_data goes to it. Relative paths start at the working folder.
///
/// A file that a command or a config names may just as well be an output. So a file that is written while the job runs
/// is taken off the record at the end, unless it is a program or a script. A folder is put on the record only then.
class InputRecorder {
 public:
  /// How many of the paths that a job names are recorded.
  static constexpr std::size_t most_named = 64;

  /// Null outside a job, and on the other ranks.
  static InputRecorder* current();

  /// `start_folder` is where the job was started, which is not the working folder under hydra.job.chdir.
  InputRecorder(std::filesystem::path run_folder, std::filesystem::path start_folder);
  InputRecorder(const InputRecorder&) = delete;
  InputRecorder& operator=(const InputRecorder&) = delete;
  ~InputRecorder();

  /// Records data that the job is certain to read. Any thread may call it.
  void declare(const std::filesystem::path& path);
  /// Records the files and folders that a command's words name: whole, after a `=`, or as part of a line for a shell.
  void add_command(const std::vector<std::string>& words);
  /// Records the files that the strings of a resolved config name.
  void add_config(const Value& config);

 private:
  struct Named {
    std::optional<std::string> stamp;
    std::string digest;
  };
  enum class Folders : bool { ignored, included };

  std::string key_of(const std::filesystem::path& path) const;
  void add_strings(const Value& value, std::set<std::string_view>& seen);
  void add_named(const std::string& name, Folders folders);
  void save();

  std::filesystem::path run_folder_;
  std::filesystem::path start_folder_;
  std::mutex mutex_;
  JobInputs inputs_;
  JobInputs::Digests saved_files_;
  std::size_t saved_declared_ = 0;
  std::map<std::string, Named> named_;
};

}  // namespace ladon
