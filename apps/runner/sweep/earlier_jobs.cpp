#include "apps/runner/sweep/earlier_jobs.h"

#include <algorithm>
#include <iostream>
#include <set>

#include <fmt/format.h>

#include "apps/runner/job/identity.h"
#include "apps/runner/script/script_call.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/job/command_script.h"
#include "core/job/identity/code_record.h"
#include "core/sweep/results/job_notes.h"
#include "core/sweep/swept_job.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// Compares the inputs of earlier jobs with what a job of `sweep` would find now.
class InputComparison {
 public:
  explicit InputComparison(const SweepPlan& sweep) : base_(sweep.base()), present_(fs::current_path()) {
    const std::optional<Config> setup = base_.whole().find("hydra.launcher.setup");
    has_setup_ = setup && python::truthy(setup->written());
  }

  std::vector<Change> changes_since(const fs::path& job_folder) {
    const JobInputs earlier = JobInputs::read(job_folder).value_or(JobInputs());
    std::set<std::string> names;
    for (const auto& [name, digest] : earlier.variables) names.insert(name);
    JobInputs::Digests variables = variable_digests(base_, names);
    // A launcher's setup may give the jobs variables that this process lacks.
    if (has_setup_) std::erase_if(variables, [](const auto& variable) { return variable.second.empty(); });
    return present_.changes_since(earlier, variables);
  }

 private:
  const Composition& base_;
  PresentInputs present_;
  bool has_setup_ = false;
};

/// The top-level keys in which two jobs' configs differ.
std::vector<std::string> differing_keys(const Map& one, const Map& other) {
  std::set<std::string> keys;
  for (const auto& [from, to] : {std::pair(&one, &other), std::pair(&other, &one)}) {
    for (const auto& [key, value] : *from) {
      if (key != "hydra" && key != "ladon" && (!to->contains(key) || *to->find(key) != value))
        keys.insert(python::str(key));
    }
  }
  return {keys.begin(), keys.end()};
}

void refuse_others_checkpoint(const SweepPlan& sweep, const JobEntry& earlier, const std::vector<Change>& changes) {
  const fs::path place = (sweep.folder() / earlier.folder).lexically_normal();
  if (earlier.number >= sweep.record().jobs || !fs::exists(place / RunFolder::checkpoint)) return;
  std::string difference;
  if (const auto overrides = sweep.source().foresee(earlier.number)) {
    const Composition job = sweep.compose_job({.number = earlier.number, .overrides = *overrides});
    const std::optional<JobRecord> record = JobRecord::read(place);
    if (!record || sweep.folder_of(job) != place) return;
    std::vector<std::string> subjects = differing_keys(record->root.map(), job.root.map());
    if (command_words(record->command) != sweep.record().command) subjects.emplace_back("the command");
    for (const Change& change : changes) {
      if (change.is_certain) subjects.push_back(change.subject);
    }
    if (subjects.empty()) return;
    difference = fmt::format("job #{} differs in {}", earlier.number, text::join(subjects, ", "));
  }
  fail({}, fmt::format("'{}' holds the checkpoints of another sweep", sweep.folder().string()),
       {difference,
        fmt::format("to continue that one: {} --resume {}", program_of(sweep.record().program),
                    text::shell_quote(sweep.folder().string())),
        "to start afresh, choose another folder with hydra.sweep.dir"});
}

/// Empty if the record is damaged.
std::optional<std::vector<std::string>> recorded_command(const fs::path& folder) try {
  return SweepRecord::read(folder).command;
} catch (const ConfigError&) {
  return std::nullopt;
}

void warn_of(const JobNotes& notes, std::string_view whose = "") {
  for (const auto& [note, jobs] : notes)
    std::cerr << fmt::format("warning: {}{} {}\n", whose, spell_jobs(jobs), text::printable(note));
}

}  // namespace

void compare_with_earlier_sweep(SweepPlan sweep, const fs::path& folder) {
  sweep.move_to(folder);
  const bool has_other_command = recorded_command(folder).value_or(sweep.record().command) != sweep.record().command;
  InputComparison comparison(sweep);
  JobNotes notes;
  for_each_job(folder, [&](const JobEntry& earlier) {
    if (earlier.attempts == 0) return;
    std::vector<Change> changes = comparison.changes_since(folder / earlier.folder);
    refuse_others_checkpoint(sweep, earlier, changes);
    if (has_other_command) changes.push_back({"the command"});
    for (const Change& change : changes) notes[ran_before_change(change.subject)][earlier.number] = earlier.attempts;
  });
  warn_of(notes, "the earlier sweep's ");
}

void warn_of_changed_inputs(const SweepPlan& sweep, const fs::path& folder) {
  InputComparison comparison(sweep);
  JobNotes notes;
  for_each_job(folder, [&](const JobEntry& job) {
    if (job.attempts == 0) return;
    for (const Change& change : comparison.changes_since(folder / job.folder))
      notes[ran_before_change(change.subject)][job.number] = job.attempts;
  });
  warn_of(notes);
}

void record_sweep_code(const SweepPlan& sweep, const fs::path& folder) {
  if (!sweep.base().whole().get<bool>("ladon.record_code", true)) return;
  CodeRecord record(folder / CodeRecord::of_sweep);
  const auto [summary, change, is_certain] = record.add_present(fs::current_path(), record.latest());
  if (!summary.empty()) std::cerr << summary + '\n';
  if (change.empty()) return;
  std::cerr << fmt::format("warning: since the sweep last ran, the code {}\n", change);
  if (!is_certain) return;

  JobNotes notes;
  for_each_job(folder, [&](const JobEntry& job) {
    if (job.is_final() || job.state == JobEntry::State::running) {
      notes[ran_before_change("the code")][job.number] = job.attempts;
    } else if (job.attempts > 0 && !job.starts_afresh && fs::exists(folder / job.folder / RunFolder::checkpoint)) {
      notes["went on from a checkpoint after the code changed"][job.number] = job.attempts + 1;
    }
  });
  keep_job_notes(folder, notes);
}

void note_amendments(const SweepRecord& before, const SweepRecord& after, const fs::path& folder,
                     std::optional<JobNumber> only_job) {
  // Of several overrides of one key, the last counts.
  const auto in_force = [](const SweepRecord& record) {
    std::map<std::string, std::string> lines;
    for (const Override& override : parse_overrides(record.overrides)) {
      if (override.key == "ladon.app") lines[override.key] = override.line();
    }
    for (const Override& override : parse_overrides(record.params)) lines[override.target()] = override.line();
    for (const Override& override : parse_overrides(record.changes)) lines[override.target()] = override.line();
    return lines;
  };
  std::vector<std::string> subjects;
  std::map<std::string, std::string> earlier = in_force(before);
  for (const auto& [key, line] : in_force(after)) {
    if (earlier[key] != line) subjects.push_back(key);
  }
  if (before.command != after.command) subjects.emplace_back("the command");
  if (subjects.empty()) return;

  Attempts jobs;
  if (only_job) {
    jobs[*only_job] = JobFile(folder, *only_job).read().attempts + 1;
  } else {
    for_each_job(folder, [&](const JobEntry& job) {
      if (job.state == JobEntry::State::done || job.state == JobEntry::State::running) jobs[job.number] = job.attempts;
    });
  }
  if (jobs.empty()) return;
  JobNotes notes;
  for (const std::string& subject : subjects)
    notes[only_job ? fmt::format("ran with {} changed for it alone", subject) : ran_before_change(subject)] = jobs;
  keep_job_notes(folder, notes);
  if (!only_job) warn_of(notes);
}

void note_run_outside_sweep(const fs::path& folder) try {
  for (const auto& [sweep, job] : find_jobs_in(folder)) {
    std::cerr << fmt::format(
        "warning: job #{0} runs outside its sweep, whose table will not get this result\n"
        "  for a result that counts: --resume {1} --rerun {0}\n",
        job.number, text::shell_quote(sweep.string()));
    if (job.state == JobEntry::State::done)
      keep_job_notes(sweep, {{ran_outside_sweep, Attempts{{job.number, job.attempts}}}});
  }
} catch (const Error& error) {
  std::cerr << fmt::format("warning: {}\n", error.what());  // The job itself needs nothing from the sweep's folder.
}

}  // namespace ladon
