#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ladon {

/// What decides a job's result beside its config and its command, kept in `.ladon/inputs.json` of its folder.
struct JobInputs {
  static constexpr const char* file = ".ladon/inputs.json";
  using Digests = std::map<std::string, std::string>;

  /// The environment variables that the config names. The digest of one that is not set is empty.
  Digests variables;
  /// Files and folders. Those inside the folder where the job was started have relative paths.
  Digests files;
  /// Those of `files` that the job has declared as its data. The others were only named by its command or its config.
  std::set<std::string> declared;
  /// What has changed between the attempts that have built on one checkpoint, in the words of Change::subject.
  std::set<std::string> changed_midway;

  /// Empty for a folder without the file, such as one of release 0.1, and if the file is another user's or damaged.
  static std::optional<JobInputs> read(const std::filesystem::path& folder);
  /// Only the owner may read the file if it has variables, since a short secret can be guessed from its digest.
  void write(const std::filesystem::path& folder) const;
};

/// One way in which a job differs from an earlier one.
struct Change {
  static std::string variable_subject(const std::string& name);
  static std::string file_subject(const std::string& path);

  std::string subject;  ///< Such as "the environment variable LR".
  /// False for a file that the job has only named, and so may never have read.
  bool is_certain = true;
};

/// The digest of a variable's value, where null stands for a variable that is not set.
std::string digest_of_variable(const char* value);

/// Compares the inputs of earlier jobs with the present. It reads each file once.
class PresentInputs {
 public:
  /// Relative paths start at `start_folder`.
  explicit PresentInputs(std::filesystem::path start_folder) : start_folder_(std::move(start_folder)) {}

  /// The present digests of those of `earlier` that are still there.
  JobInputs::Digests files(const JobInputs& earlier);
  /// The files of `earlier` that have changed, and those of its variables that have another digest in `variables`. A
  /// file that is gone is no change: a job that needs it fails, and one that has found it elsewhere does not need it.
  std::vector<Change> changes_since(const JobInputs& earlier, const JobInputs::Digests& variables);

 private:
  std::filesystem::path start_folder_;
  std::map<std::string, std::optional<std::string>> digests_;
};

}  // namespace ladon
