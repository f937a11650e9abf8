#include "apps/runner/job/job_folder.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/job/folder_name.h"
#include "apps/runner/job/identity.h"
#include "apps/runner/job/job_environment.h"
#include "apps/runner/job/operative_file.h"
#include "apps/runner/job/secrets.h"
#include "apps/runner/script/script_call.h"
#include "core/config/fail.h"
#include "core/config/tree/edit.h"
#include "core/job/command_script.h"
#include "core/job/identity/code_record.h"
#include "core/job/metrics_files.h"
#include "core/process/descriptor.h"
#include "core/sweep/results/job_code.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr const char* start_elsewhere = "to start afresh, choose another folder with hydra.run.dir";

/// Whether the plan is another attempt of the recorded job: a retry, a requeue or a resume of its sweep.
bool is_next_attempt(const JobPlan& plan, const JobRecord& earlier) {
  return std::chrono::floor<std::chrono::microseconds>(plan.composition.scope.now) == earlier.started;
}

[[noreturn]] void refuse_checkpoint(const fs::path& folder, const JobPlan& plan, const IdentityChanges& changes) {
  std::vector<std::string> notes = changes.config;
  for (const Change& change : changes.inputs) notes.push_back(change.subject + " has changed");
  std::string resume = fmt::format("{} --resume {}{}", program_of(plan.command), text::shell_quote(folder.string()),
                                   changes.config.empty() ? "" : " KEY=VALUE");
  if (const auto words = command_words(plan.command); changes.has_other_command && !words.empty())
    resume += " -- " + text::shell_words(words);
  notes.insert(notes.end(), {"to continue it with changes: " + resume, start_elsewhere});
  fail({},
       fmt::format("'{}' holds the checkpoint of a job with {}", folder.string(),
                   changes.config.empty() ? "other inputs" : "another config"),
       std::move(notes));
}

/// A record that cannot be read stops no job that starts afresh.
std::optional<JobRecord> readable_record(const fs::path& folder) try {
  return JobRecord::read(folder);
} catch (const ConfigError&) {
  return std::nullopt;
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
  const Readers readers = readers_of_config(composition);
  JobRecord{composition.root, composition.scope.now, plan.command, plan.script}.write(
      folder, hydra.get<fs::path>("runtime.cwd"), readers);

  const auto subfolder = hydra.get<std::optional<fs::path>>("output_subdir");
  if (!subfolder) return;
  fs::create_directories(folder / *subfolder);
  replace_file(folder / *subfolder / "config.yaml", to_yaml(composition.job().written()), readers);
  replace_file(folder / *subfolder / "hydra.yaml", to_yaml(Map{{"hydra", hydra.written()}}), readers);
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
  JobInputs inputs{variable_digests(composition, job_variables(composition, command_words(plan.command)))};
  if (checkpoint_time_) {
    continue_from_checkpoint(plan, inputs, std::move(own_files));
  } else {
    start_afresh(plan, inputs, std::move(own_files));
  }
  if (aside_) notes_.push_back("Moved the earlier run's files to " + aside_->string());

  folder_.mark_start();
  describe_job(plan, path());
  inputs.write(path());
  record_code(plan);
}

void JobFolder::record_code(const JobPlan& plan) {
  const Config whole = plan.composition.whole();
  const bool records = plan.records_code && whole.get<bool>("ladon.record_code", true);
  const std::optional<CodeVersion> earlier = records ? code_of_job(path()) : std::nullopt;
  if (std::error_code ignored; aside_ && !is_resumed()) fs::remove_all(path() / CodeRecord::of_job, ignored);
  if (!records) return;

  const CodeRecord::Report report =
      CodeRecord(path() / CodeRecord::of_job).add_present(start_folder(whole["hydra"]), earlier);
  if (!report.summary.empty()) notes_.push_back(report.summary);
  if (report.change.empty()) return;
  if (is_resumed() || plan.resumes) {
    warnings_.push_back("since the job last ran, the code " + report.change);
  } else {
    notes_.push_back("Since the earlier run in this folder, the code " + report.change);
  }
}

void JobFolder::start_afresh(const JobPlan& plan, const JobInputs& inputs, std::vector<std::string> own_files) {
  if (const std::optional<JobRecord> earlier = readable_record(path())) {
    const IdentityChanges changes = compare_identity(path(), *earlier, plan, inputs.variables);
    // The earlier values are left out, since that run may have had secrets which this one's log must not show.
    if (!changes.keys.empty())
      notes_.push_back("The earlier run's config differs in " + text::join(changes.keys, ", "));
    for (const Change& change : changes.inputs)
      warnings_.push_back(change.subject + " has changed since the earlier run in this folder");
  }
  if (plan.resumes && !plan.keeps_files)
    notes_.emplace_back("There is no checkpoints/last to continue from, so the job starts again");
  own_files.push_back(plan.composition.whole().get<std::string>("hydra.job.name") + ".log");
  if (plan.keeps_files) {
    std::erase(own_files, results_file);  // The program wrote this file itself, as it did metrics.csv.
    aside_ = folder_.move_description_aside(std::move(own_files));
  } else if (plan.inherits_files) {
    aside_ = folder_.move_description_aside(std::move(own_files));
    copy_curves_aside();
  } else {
    own_files.emplace_back(curves_file);
    aside_ = folder_.clear(std::move(own_files));
  }
}

void JobFolder::continue_from_checkpoint(JobPlan& plan, JobInputs& inputs, std::vector<std::string> own_files) {
  const std::optional<JobRecord> earlier = JobRecord::read(path());
  if (!earlier)
    fail({}, fmt::format("'{}' holds a checkpoints/last that no ladon job there has written", path().string()),
         {start_elsewhere});

  keep_answers(plan.composition.root, earlier->root);
  const IdentityChanges changes = compare_identity(path(), *earlier, plan, inputs.variables);
  inputs = changes.continued;
  if (changes.empty()) return;
  const bool has_other_inputs = std::ranges::any_of(changes.inputs, &Change::is_certain);
  if (!plan.resumes && (!changes.config.empty() || (has_other_inputs && !is_next_attempt(plan, *earlier))))
    refuse_checkpoint(path(), plan, changes);
  for (const std::string& change : changes.config) notes_.push_back("Changed " + change);
  for (const Change& change : changes.inputs)
    warnings_.push_back(change.subject + " has changed since the checkpoint that the job goes on from");
  aside_ = folder_.move_description_aside(std::move(own_files));
  // The copy lets take_back_changes drop the rows that were logged under the changed config.
  copy_curves_aside();
}

void JobFolder::copy_curves_aside() const {
  if (aside_ && fs::is_regular_file(path() / curves_file)) fs::copy_file(path() / curves_file, *aside_ / curves_file);
}

void JobFolder::take_back_changes() const {
  if (config_changed()) folder_.move_back(*aside_);
}

}  // namespace ladon
