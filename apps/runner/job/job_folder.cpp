#include "apps/runner/job/job_folder.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/job/folder_name.h"
#include "apps/runner/job/operative_file.h"
#include "core/config/fail.h"
#include "core/config/tree/edit.h"
#include "core/job/metrics_files.h"
#include "core/process/descriptor.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// What the result of a job depends on: its config and its app, but not how it is launched or logged.
Value identity(Value root) {
  const Value* app = find_written(root, {"ladon", "app"});
  const Value settings = Map{{"app", app != nullptr ? *app : Value()}};
  root.edit_map().erase("hydra");
  root.edit_map().set("ladon", settings);
  return root;
}

void list_changes(const Value* before, const Value* now, const std::string& key, std::vector<std::string>& changes) {
  if (before != nullptr && now != nullptr && before->is_map() && now->is_map()) {
    for (const auto& [name, value] : before->map())
      list_changes(&value, now->map().find(name), child_key(key, name, false), changes);
    for (const auto& [name, value] : now->map()) {
      if (!before->map().contains(name)) list_changes(nullptr, &value, child_key(key, name, false), changes);
    }
  } else if (before == nullptr || now == nullptr || !(*before == *now)) {
    const auto spell = [](const Value* value) {
      return value != nullptr ? text::shorten(to_inline_yaml(*value), 60) : "absent";
    };
    changes.push_back(fmt::format("{}: was {}, is {}", key, spell(before), spell(now)));
  }
}

std::vector<std::string> changes_since(const JobRecord& record, const Composition& composition) {
  constexpr std::size_t most_listed = 20;
  const Value before = identity(record.root);
  const Value now = identity(composition.root);
  std::vector<std::string> changes;
  list_changes(&before, &now, "", changes);
  if (changes.size() > most_listed) {
    changes[most_listed] = fmt::format("and {} more", changes.size() - most_listed);
    changes.resize(most_listed + 1);
  }
  return changes;
}

/// Gives each `???` of `now` the value that it has in `earlier`, which is how answers from a terminal are kept.
void keep_answers(Value& now, const Value& earlier) {
  if (now.is_missing()) now = earlier;
  if (!now.is_map() || !earlier.is_map() || now == earlier) return;
  for (const auto& [name, value] : earlier.map()) {
    if (name != "hydra" && now.map().contains(name)) keep_answers(*now.edit_map().find(name), value);
  }
}

}  // namespace

void describe_job(const JobPlan& plan, const fs::path& folder) {
  const Composition& composition = plan.composition;
  const Config hydra = composition.whole()["hydra"];
  JobRecord{composition.root, composition.scope.now, plan.command}.write(folder, hydra.get<fs::path>("runtime.cwd"));

  const auto subfolder = hydra.get<std::optional<fs::path>>("output_subdir");
  if (!subfolder) return;
  fs::create_directories(folder / *subfolder);
  replace_file(folder / *subfolder / "config.yaml", to_yaml(composition.job().written()));
  replace_file(folder / *subfolder / "hydra.yaml", to_yaml(Map{{"hydra", hydra.written()}}));
  replace_file(folder / *subfolder / "overrides.yaml", to_yaml(hydra["overrides.task"].written()));
}

RunFolder claim_folder(const Composition& composition, RunFolder::Holder holder) {
  const char* key = holder == RunFolder::Holder::job ? "hydra.run.dir" : "hydra.sweep.dir";
  using namespace std::chrono_literals;
  // A name comes from the clock if it changes when every field of the time does.
  Composition later = composition;
  later.scope.now += 400 * 24h + 1h + 1min + 1s + 1us;
  const Config node = composition.whole()[key];
  const fs::path folder = folder_name(composition, key);
  if (folder.empty())
    throw node.error("expected the name of a folder, found an empty string", {"the working folder is '.'"});
  return {folder, folder == folder_name(later, key) ? RunFolder::Naming::chosen : RunFolder::Naming::by_clock, holder};
}

JobFolder::JobFolder(JobPlan& plan)
    : folder_(plan.folder.empty() ? claim_folder(plan.composition, RunFolder::Holder::job)
                                  : RunFolder(plan.folder, RunFolder::Naming::chosen)),
      checkpoint_time_(folder_.checkpoint_time()),
      keeps_files_(plan.keeps_files) {
  Composition& composition = plan.composition;
  composition.set("hydra.runtime.output_dir", path().string());
  const Config hydra = composition.whole()["hydra"];
  const auto subfolder = hydra.get<std::optional<fs::path>>("output_subdir");

  std::vector<std::string> own_files = {results_file, OperativeFile::name};
  // The summary's name is so common that the file may be the user's, unless a job has run here before.
  if (!plan.keeps_files && fs::exists(path() / summary_file) && JobRecord::read(path()))
    own_files.emplace_back(summary_file);
  for (const char* name : {"config.yaml", "hydra.yaml", "overrides.yaml"}) {
    if (subfolder && subfolder->is_relative()) own_files.push_back((*subfolder / name).string());
  }
  if (checkpoint_time_) {
    continue_from_checkpoint(plan, std::move(own_files));
  } else {
    start_afresh(plan, std::move(own_files));
  }
  if (aside_) notes_.push_back("Moved the earlier run's files to " + aside_->string());

  describe_job(plan, path());
}

void JobFolder::start_afresh(const JobPlan& plan, std::vector<std::string> own_files) {
  if (plan.resumes && !plan.keeps_files)
    notes_.emplace_back("There is no checkpoints/last to continue from, so the job starts again");
  own_files.push_back(plan.composition.whole().get<std::string>("hydra.job.name") + ".log");
  if (plan.keeps_files) {
    std::erase(own_files, results_file);  // The program wrote this file itself, as it did metrics.csv.
    aside_ = folder_.move_description_aside(std::move(own_files));
  } else {
    own_files.emplace_back("metrics.csv");
    aside_ = folder_.clear(std::move(own_files));
  }
}

void JobFolder::continue_from_checkpoint(JobPlan& plan, std::vector<std::string> own_files) {
  constexpr const char* elsewhere = "to start afresh, choose another folder with hydra.run.dir";
  const std::optional<JobRecord> earlier = JobRecord::read(path());
  if (!earlier)
    fail({}, fmt::format("'{}' holds a checkpoints/last that no ladon job there has written", path().string()),
         {elsewhere});

  keep_answers(plan.composition.root, earlier->root);
  std::vector<std::string> changes = changes_since(*earlier, plan.composition);
  if (changes.empty()) return;
  if (!plan.resumes) {
    changes.push_back(fmt::format("to continue it with changes: {} --resume {} KEY=VALUE",
                                  text::shell_quote(plan.command[0]), text::shell_quote(path().string())));
    changes.emplace_back(elsewhere);
    fail({}, fmt::format("'{}' holds the checkpoint of a job with another config", path().string()),
         std::move(changes));
  }
  for (const std::string& change : changes) notes_.push_back("Changed " + change);
  aside_ = folder_.move_description_aside(std::move(own_files));
  // The copy lets take_back_changes drop the rows that were logged under the changed config.
  if (aside_ && fs::is_regular_file(path() / "metrics.csv"))
    fs::copy_file(path() / "metrics.csv", *aside_ / "metrics.csv");
}

void JobFolder::take_back_changes() const {
  if (config_changed()) folder_.move_back(*aside_);
}

}  // namespace ladon
