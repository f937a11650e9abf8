#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apps/runner/command_line.h"
#include "apps/runner/script/script_process.h"
#include "core/compose/composer.h"
#include "core/compose/peer.h"
#include "registry/checker.h"

namespace ladon {

/// A Python script with a `@hydra.main` function, as composing sees it. runnable/script.h runs its jobs.
///
/// ladon composes every job itself, from the script's search path and ConfigStore. The script's Hydra composes it again
/// from the same texts, and the job runs only if the two agree. Where only Python knows a value, from a dataclass, a
/// resolver or a later release of Hydra, ladon takes it from the script before it records the job.
class Script final : public Peer, public std::enable_shared_from_this<Script> {
 public:
  /// In a job's folder: all that the script needs to run the job.
  static constexpr const char* order_file = ".ladon/script.json";

  /// Runs the script up to its `main()` call. This process then takes on the working folder and the variables that the
  /// script has set, since the config may depend on them. Throws if the script ends before.
  explicit Script(ScriptCall call);
  /// The script of the job or the sweep in `folder`, with the configs that it had then; null if that is no script's.
  /// `replacement` names another Python and another path to it.
  static std::shared_ptr<Script> of_folder(const std::filesystem::path& folder, bool is_sweep,
                                           const std::optional<ScriptCall>& replacement);

  const ScriptCall& call() const { return call_; }
  ScriptProcess& process() { return process_; }
  /// What the script has left in sys.argv for Hydra, which is ladon's command line.
  const std::vector<std::string>& arguments() const { return arguments_; }
  /// The call without those, for a job's cmd.sh.
  std::vector<std::string> program() const;
  /// The environment when the script had reached `main()`, as NAME=VALUE.
  const std::vector<std::string>& environment() const { return environment_; }

  /// `options` with the script's configs. A new script is asked for them, under the flags of `line`.
  /// Call it once, and before overrides().
  Composer::Options choose_config(Composer::Options options, const CommandLine& line);
  /// The command line's overrides, with the aliases of Hydra 1.4 written out.
  std::vector<std::string> overrides() const;
  /// What a sweep's record keeps, for of_folder.
  Value description() const;
  /// What Hydra needs to compose this job, or this base of a sweep.
  Value describe_job(const Composition& composition);

  /// Has the script's Hydra compose the job and resolve every reference. A fault that the function may yet mend is not
  /// certain. Throws ConfigError if the config is not ladon's.
  std::vector<Fault> find_faults(const Composition& job);
  /// Prints as a warning with the others, or at once if nothing is being composed.
  void warn(const Diagnostic& warning);

  SearchPath search_path() override;
  std::optional<std::filesystem::path> find_package(const std::string& name) override;
  void read_from(Repository& repository) override { repository_ = &repository; }
  void review(Composition& job, bool in_doubt) override;
  bool has(const std::string& resolver) const override { return resolvers_.contains(resolver); }
  Value resolve(const detail::PlacePtr& at) override;

 private:
  Value ask_about(const Composition& job, std::string_view name, Map request);
  Value& cache_of(const Composition& composition);

  ScriptCall call_;
  ScriptProcess process_;
  std::vector<std::string> arguments_;
  std::vector<std::string> environment_;
  std::set<std::string> resolvers_;  // Those that ladon leaves to the script.
  std::string hydra_version_;

  Value setup_;                       // The script's answer to `describe`.
  Repository* repository_ = nullptr;  // Null for a single job that is resumed, which has `kept_tree_`.
  Value kept_tree_;
  /// Whether the script's Hydra has composed every job so far as ladon has; empty before the first.
  std::optional<bool> agrees_;

  // The results of resolvers with `use_cache`. As in Hydra, a job of a sweep starts with those of the sweep.
  Value shared_cache_ = List();
  std::map<std::string, Value> job_caches_;
  std::map<std::string, Value> answers_;  // By request, so that a value does not change from one read to the next.
};

}  // namespace ladon
