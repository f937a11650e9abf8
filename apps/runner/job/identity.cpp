#include "apps/runner/job/identity.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <string_view>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/job/job_environment.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/path.h"
#include "core/job/command_script.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// Whether the variable only tells where or when a job runs, as SLURM_JOB_ID does, and so may change between attempts.
bool is_placement_variable(const std::string& name) {
  // SLURM_ARRAY_TASK_ID is left out on purpose: people use it as a seed, or to choose a fold.
  if (name.starts_with("SLURM_")) return !name.starts_with("SLURM_ARRAY_TASK_");
  constexpr std::array<std::string_view, 16> others = {"CUDA_VISIBLE_DEVICES",
                                                       "HOSTNAME",
                                                       "JOB_ID",
                                                       "LADON_SLOT",
                                                       "LOCAL_RANK",
                                                       "LOCAL_WORLD_SIZE",
                                                       "LSB_JOBID",
                                                       "MASTER_ADDR",
                                                       "MASTER_PORT",
                                                       "NODE_RANK",
                                                       "OMP_NUM_THREADS",
                                                       "PBS_JOBID",
                                                       "PWD",
                                                       "RANK",
                                                       "TMPDIR",
                                                       "WORLD_SIZE"};
  return std::ranges::count(others, name) > 0;
}

/// The entries of hydra.job.env_set that the config itself gives. Those of env_copy may be secrets, and count as
/// variables instead.
Map variables_set_by(const Value& root) {
  const Value* set = find_written(root, {"hydra", "job", "env_set"});
  const Value* copied = find_written(root, {"hydra", "job", "env_copy"});
  Map own;
  if (set == nullptr || !set->is_map() || copied == nullptr || !copied->is_list()) return own;
  for (const auto& [name, value] : set->map()) {
    if (std::ranges::count(copied->list(), name) == 0 && !is_placement_variable(python::str(name)))
      own.set(name, value);
  }
  return own;
}

Value identity_of_config(Value root) {
  const Value* app = find_written(root, {"ladon", "app"});
  const Value settings = Map{{"app", app != nullptr ? *app : Value()}};
  const Value hydra = Map{{"job", Map{{"env_set", variables_set_by(root)}}}};
  root.edit_map().set("hydra", hydra);
  root.edit_map().set("ladon", settings);
  return root;
}

struct ChangedKey {
  std::string key;
  const Value* before;
  const Value* now;
};

void list_changed_keys(const Value* before, const Value* now, const std::string& key, std::vector<ChangedKey>& keys) {
  if (before != nullptr && now != nullptr && before->is_map() && now->is_map()) {
    for (const auto& [name, value] : before->map())
      list_changed_keys(&value, now->map().find(name), child_key(key, name, false), keys);
    for (const auto& [name, value] : now->map()) {
      if (!before->map().contains(name)) list_changed_keys(nullptr, &value, child_key(key, name, false), keys);
    }
  } else if (before == nullptr || now == nullptr || !(*before == *now)) {
    keys.push_back({key, before, now});
  }
}

void compare_configs(const Value& earlier, const Value& present, IdentityChanges& changes) {
  constexpr std::size_t most_listed = 20;
  const Value before = identity_of_config(earlier);
  const Value now = identity_of_config(present);
  std::vector<ChangedKey> keys;
  list_changed_keys(&before, &now, "", keys);
  const auto spell = [](const Value* value) {
    return value != nullptr ? text::shorten(to_inline_yaml(*value), 60) : "absent";
  };
  for (const ChangedKey& changed : std::span(keys).first(std::min(keys.size(), most_listed))) {
    changes.config.push_back(fmt::format("{}: was {}, is {}", changed.key, spell(changed.before), spell(changed.now)));
    changes.keys.push_back(changed.key);
    changes.continued.changed_midway.insert(changed.key);
  }
  if (keys.size() > most_listed) changes.config.push_back(fmt::format("and {} more", keys.size() - most_listed));
}

}  // namespace

JobInputs::Digests variable_digests(const Composition& composition, const std::set<std::string>& names) {
  const Value* set = find_written(composition.root, {"hydra", "job", "env_set"});
  JobInputs::Digests digests;
  for (const std::string& name : names) {
    if (is_placement_variable(name)) continue;
    const Value* given = set != nullptr && set->is_map() ? set->map().find(name) : nullptr;
    if (given == nullptr || given->is_interpolation()) {
      digests[name] = digest_of_variable(std::getenv(name.c_str()));
    } else {
      digests[name] = digest_of_variable(python::str(*given).c_str());
    }
  }
  return digests;
}

IdentityChanges compare_identity(const std::filesystem::path& folder, const JobRecord& earlier, const JobPlan& plan,
                                 const JobInputs::Digests& variables) {
  const JobInputs before = JobInputs::read(folder).value_or(JobInputs());
  IdentityChanges changes{.continued = {.variables = variables, .changed_midway = before.changed_midway}};
  compare_configs(earlier.root, plan.composition.root, changes);

  PresentInputs present(start_folder(plan.composition.whole()["hydra"]));
  changes.inputs = present.changes_since(before, variables);
  changes.has_other_command = command_words(earlier.command) != command_words(plan.command);
  if (changes.has_other_command) changes.inputs.insert(changes.inputs.begin(), {"the command"});
  for (const Change& change : changes.inputs) changes.continued.changed_midway.insert(change.subject);

  // The files stay on record in case this attempt ends before it has named them. Another config may read others.
  if (changes.config.empty() && !changes.has_other_command) {
    changes.continued.files = present.files(before);
    changes.continued.declared = before.declared;
  }
  return changes;
}

}  // namespace ladon
