#include "apps/runner/sweep/shared_settings.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "apps/runner/idle_settings.h"
#include "core/config/tree/any_node.h"
#include "core/sweep/sources/params.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// hydra.sweep.dir may depend on the job, but a launcher or a sweeper that refers to it gets the sweep's one folder.
Config with_one_folder(Composition composition) {
  composition.set("hydra.sweep.dir", "<sweep folder>");
  return composition.whole();
}

/// Null for an absent key, and the text of a reference that cannot be resolved.
Value value_of(const std::optional<Config>& node) {
  if (!node) return {};
  try {
    return node->resolved();
  } catch (const ConfigError&) {
    return node->written();
  }
}

/// Compares one job's settings with those of the sweep.
class Comparison {
 public:
  Comparison(const std::vector<std::string>& free_keys, std::vector<Diagnostic>& found)
      : free_keys_(free_keys), found_(found) {}

  void compare(const Config& sweep, const Config& job, const std::string& key) const {
    compare(key, sweep.find(key), job.find(key));
  }

 private:
  void compare(const std::string& key, const std::optional<Config>& shared, const std::optional<Config>& own) const {
    // The parameters are resolved before there is any job, so they may refer to the defaults of the keys they sweep.
    const bool are_params = holds_sweep_params(key);
    if (shared && own && shared->written() == own->written() && (are_params || !has_interpolation(own->written())))
      return;
    if (!are_params && std::ranges::count(free_keys_, key) > 0) return;
    if (!are_params && shared && own && shared->written().is_map() && own->written().is_map())
      return compare_maps(key, *shared, *own);

    const Value wanted = value_of(shared);
    // A resolver that gives another value each time says nothing about the job.
    if (value_of(own) == wanted || value_of(shared) != wanted) return;
    const Config& blamed = own && (is_set_by_user(*own) || !shared) ? *own : *shared;
    const std::string override = fmt::format("{}{}=...", shared ? "" : "++", key);
    const std::string advice =
        are_params ? "run a sweep for each of the options that set it"
                   : fmt::format("give it one value on the command line, as in {}, or run a sweep for each", override);
    found_.push_back({.message = "this holds for the whole sweep, so a swept config cannot change it",
                      .origin = blamed.origin(),
                      .key = key,
                      .notes = {advice}});
  }

  void compare_maps(const std::string& key, const Config& shared, const Config& own) const {
    if (value_of(shared.find("_target_")) != value_of(own.find("_target_"))) {
      const std::string group = text::replace_all(key, ".", "/");
      found_.push_back({.message = "a sweep has only one, and a swept config chooses another",
                        .key = group,
                        .notes = {fmt::format("choose it on the command line, as in {}=NAME", group)}});
      return;
    }
    std::set<std::string> names;
    for (const Config* map : {&shared, &own}) {
      for (const Config::Item& item : map->items()) names.insert(item.name);
    }
    for (const std::string& name : names) compare(fmt::format("{}.{}", key, name), shared.find(name), own.find(name));
  }

  const std::vector<std::string>& free_keys_;
  std::vector<Diagnostic>& found_;
};

}  // namespace

SharedSettings::SharedSettings(const Composition& base, const Composition& first_job, Catalog& catalog)
    : base_(with_one_folder(base)), first_job_(with_one_folder(first_job)) {
  for (const Config& node : {first_job_["hydra.launcher"], base_["hydra.sweeper"]}) {
    for (const IdleArgument& idle : idle_arguments(node, catalog)) free_keys_.push_back(idle.node.key());
  }
  const Value target = value_of(first_job_.find("hydra.launcher._target_"));
  if (const Signature* launcher = target.is_string() ? catalog.find(target.string()) : nullptr) {
    for (const Use& use : launcher->uses) free_keys_.push_back(use.key);
    launcher_reads_jobs_ = !launcher->uses.empty();
  }
}

SharedSettings::Conflicts SharedSettings::compare(const Composition& job) const {
  const Config own = with_one_folder(job);
  Conflicts conflicts;
  const Comparison faults(free_keys_, conflicts.faults);
  faults.compare(first_job_, own, "hydra.launcher");
  for (const char* key : {"hydra.sweeper", "ladon.sweep"}) faults.compare(base_, own, key);

  const Comparison warnings(free_keys_, conflicts.warnings);
  for (const char* key : {"ladon.objective", "ladon.direction", "hydra.hydra_logging"})
    warnings.compare(base_, own, key);
  if (base_["ladon.objective"].written().is_null()) warnings.compare(base_, own, "optimized_metric");
  return conflicts;
}

bool SharedSettings::has_own_launcher_settings(const Composition& job) const {
  constexpr const char* key = "hydra.launcher._target_";
  return launcher_reads_jobs_ && value_of(job.whole().find(key)) == value_of(first_job_.find(key));
}

}  // namespace ladon
