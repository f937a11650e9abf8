#pragma once

// What a sweep keeps in its folder, so that it can be continued or reported from there alone:
//
//   .ladon/sweep.json      the SweepRecord; replaced whole
//   .ladon/jobs/N.jsonl    a line for each change in job N's life; only appended to
//   .ladon/jobs/N.curve    in a sweep with a pruner, job N's CurveRecord; replaced whole
//
// A job has a file of its own, and not a line in one journal, because jobs on other machines write their own results,
// and appends from two machines can overwrite each other. A line that a crash or a full disk has torn is skipped. Lines
// are not synced: one that a power cut loses makes its job run again.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/job.h>
#include <ladon/launcher.h>
#include <ladon/sweeper.h>

#include "core/compose/repository.h"
#include "core/process/descriptor.h"
#include "core/sweep/results/goal.h"

namespace ladon {

/// Values that --resume has added to a grid.
struct Growth {
  std::size_t param = 0;                         ///< Its place in SweepRecord::params.
  std::vector<std::vector<std::string>> values;  ///< Each is a job's override, or several for zip.
};

struct SweepRecord {
  static constexpr int format = 1;
  static constexpr const char* file = ".ladon/sweep.json";
  static constexpr const char* jobs_folder = ".ladon/jobs";

  std::vector<std::string> program;  ///< With its --config-* flags, for each job's cmd.sh.
  std::vector<std::string> command;  ///< What follows `--`.
  Value script;  ///< A Python script, with its search path and its ConfigStore; null for any other sweep.
  std::string cwd, config_path, config_name, config_dir;
  std::string version_base;                 ///< Empty in the records of release 0.1.
  std::vector<std::string> plugin_configs;  ///< The plugins' config folders, which `tree` has files from too.
  std::int64_t started_us = 0;
  std::uint64_t seed = 0;
  std::vector<std::string> overrides;  ///< As on the command line.
  std::vector<std::string> params;     ///< See sweep_params.
  std::vector<std::string> changes;    ///< Values that --resume has set for the jobs that were left.
  std::vector<Growth> growth;          ///< In the order in which it happened.
  ConfigSources tree;
  bool has_private_tree = false;  ///< Whether more files are kept apart; see store_private_tree.

  // What a report needs, so that it composes nothing.
  std::uint64_t jobs = 0;
  std::vector<std::string> swept;
  std::vector<std::string> replicates;  ///< Those of `swept` whose values only repeat a setting.
  Goal goal;

  static bool is_in(const std::filesystem::path& folder);
  /// Throws ConfigError if the record is of a newer format. A damaged one passes.
  static void refuse_newer(const std::filesystem::path& folder);
  /// Throws ConfigError if the record is missing, damaged or of a newer format.
  static SweepRecord read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;
};

/// A job, and how far it has got.
struct JobEntry {
  enum class State : std::uint8_t { unstarted, queued, running, stopped, failed, done, pruned };
  /// How the job stood when the user chose to run it again.
  struct EarlierRun {
    State state = State::unstarted;
    Metrics metrics;
    std::string folder;  ///< Where its files are, relative to the sweep's folder.
  };

  JobNumber number = 0;
  State state = State::unstarted;
  std::vector<std::string> overrides;
  Point point;         ///< Empty unless the job is a trial of a search.
  std::string folder;  ///< Relative to the sweep's.
  int attempts = 0;
  double started = 0;  ///< When the last attempt began, in seconds since 1970.
  double timeout_s = 0;
  double seconds = 0;  ///< The total time of the attempts that have recorded their end.
  Metrics metrics;
  std::string error;
  std::string pruning;              ///< Why the job was pruned. For a job that is done, why it could not be judged.
  std::vector<EarlierRun> earlier;  ///< Oldest first.
  bool starts_afresh = false;       ///< Whether the files of the last of these have yet to be moved aside.

  /// Whether the job runs again only if the user chooses it. The `metrics` of a pruned job are no result: they hold the
  /// objective as it was.
  bool is_final() const { return state == State::done || state == State::pruned; }
  /// Whether the last attempt is past its time limit.
  bool is_overdue() const;
  /// The error of a job that is overdue.
  std::string overdue_error() const;
};

std::string_view name_of(JobEntry::State state);

/// The file that holds one job's record. Failures are thrown as Error.
class JobFile {
 public:
  JobFile(const std::filesystem::path& sweep, JobNumber number);

  /// The line that says that the job is done or pruned, or else the last. A line with one more `earlier` run
  /// outweighs all before it.
  JobEntry read() const;
  void append(const JobEntry& entry) const;
  /// Forgets all earlier lines.
  void start_over(const JobEntry& entry) const;
  /// Waits until no other process runs the job, and keeps others from doing so while this object lives in any process.
  void lock() const;

 private:
  JobNumber number_;
  Descriptor file_;
};

/// Visits the jobs that have a line, in any order, and writes nothing. One that was killed while running is `stopped`.
void for_each_job(const std::filesystem::path& sweep, const std::function<void(JobEntry)>& visit);

}  // namespace ladon
