#include "core/sweep/report/merge.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/compose/override.h"
#include "core/config/tree/difference.h"
#include "core/config/tree/path.h"
#include "core/job/identity/job_inputs.h"
#include "core/sweep/sources/replicates.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr const char* command_parameter = "-- COMMAND";

void add_once(std::vector<std::string>& keys, const std::string& key) {
  if (std::ranges::count(keys, key) == 0) keys.push_back(key);
}

/// "minimises loss and maximises acc".
std::string spell_aims(const Run& run) {
  std::vector<std::string> aims;
  for (const auto& [metric, maximizes] : run.results.objectives)
    aims.push_back((maximizes ? "maximises " : "minimises ") + metric);
  return text::join(aims, " and ");
}

/// The first run that names an objective or a direction decides.
void merge_goals(const std::vector<Run>& runs, Report& report) {
  const Run* first = nullptr;
  for (const Run& run : runs) {
    if (run.results.objectives[0].metric.empty() || (run.goal.objectives.empty() && run.goal.directions.empty()))
      continue;
    if (first == nullptr) {
      first = &run;
      report.goal.directions = run.goal.directions;
      for (const Objective& objective : run.results.objectives) report.goal.objectives.push_back(objective.metric);
    } else if (spell_aims(run) != spell_aims(*first)) {
      report.disagreement =
          text::printable(fmt::format("'{}' {}, but '{}' {}", first->results.folder.string(), spell_aims(*first),
                                      run.results.folder.string(), spell_aims(run)));
      return;
    }
  }
}

/// The replicate keys of any run. A seed that differs between runs is one too, unless a sweep takes it for a parameter.
std::vector<std::string> merge_replicates(const std::vector<Run>& runs, const std::vector<std::string>& parameters) {
  std::vector<std::string> keys;
  bool is_seed_swept = false;
  for (const Run& run : runs) {
    for (const std::string& key : run.results.replicates) add_once(keys, key);
    is_seed_swept |= run.is_sweep && std::ranges::count(run.results.parameters, usual_replicate) > 0;
  }
  if (!is_seed_swept) keys.emplace_back(usual_replicate);
  return swept_replicates(keys, parameters);
}

/// A job whose folder lies outside its sweep's, or was named beside it, is also found as a run of its own.
void drop_jobs_of_sweeps(std::vector<Run>& runs) {
  if (std::ranges::all_of(runs, &Run::is_sweep) || std::ranges::none_of(runs, &Run::is_sweep)) return;
  std::set<fs::path> swept;
  for (const Run& run : runs) {
    if (!run.is_sweep) continue;
    const fs::path top = fs::canonical(run.results.folder);
    for (const Results::Row& row : run.results.rows) swept.insert((top / row.job.folder).lexically_normal());
  }
  std::erase_if(runs,
                [&](const Run& run) { return !run.is_sweep && swept.contains(fs::canonical(run.results.folder)); });
}

/// What is known of one job, to fill its row from.
struct JobValues {
  Map overridden;
  const StoredConfig* config = nullptr;

  /// An empty text for a key that the job lacks. A reference stays one, since it only follows other keys.
  Value at(const std::string& key) const {
    if (const Value* value = overridden.find(key)) return *value;
    if (config == nullptr) return "";
    if (key == command_parameter) return config->command;
    const Value* written =
        config->choices.map().contains(key) ? nullptr : find_written(config->written, split_path(key));
    return written != nullptr ? *written : config->find(key).value_or("");
  }
};

/// The keys in which a job differs from the first that has the same `kind`, unless a parameter says so.
std::vector<std::string> unexplained_keys(const std::vector<JobValues>& jobs,
                                          const std::vector<std::string>& parameters,
                                          const std::function<Value(const JobValues&)>& kind) {
  std::vector<std::string> keys;
  std::unordered_set<std::string> seen;
  const auto add = [&](const std::string& key, const Value*, const Value*) {
    const auto explains = [&](const std::string& known) {
      return known == key || known.starts_with(key + ".") || known.starts_with(key + "[");
    };
    if (seen.insert(key).second && std::ranges::none_of(parameters, explains)) keys.push_back(key);
  };
  std::map<std::string, const StoredConfig*> firsts;
  for (const JobValues& job : jobs) {
    if (job.config == nullptr) continue;
    const StoredConfig* first = firsts.emplace(to_json(kind(job)), job.config).first->second;
    for_each_difference(first->written, job.config->written, add);
  }
  return keys;
}

/// Adds what differs between the jobs although no override says so.
void add_edited_keys(const std::vector<JobValues>& jobs, Report& report) {
  constexpr std::size_t most_edited_columns = 4;
  std::vector<std::string>& parameters = report.results.parameters;
  const StoredConfig* first = nullptr;
  for (const JobValues& job : jobs) {
    if (job.config == nullptr) continue;
    if (first == nullptr) first = job.config;
    for_each_difference(first->choices, job.config->choices,
                        [&](const std::string& group, const Value*, const Value*) { add_once(parameters, group); });
    if (first->command != job.config->command) add_once(parameters, command_parameter);
  }
  // Only jobs with the same options are compared, since an option explains all that it brings.
  std::vector<std::string> edited =
      unexplained_keys(jobs, parameters, [](const JobValues& job) { return job.config->choices; });
  for (const std::string& key : std::span(edited).first(std::min(edited.size(), most_edited_columns)))
    parameters.push_back(key);

  // Different apps differ in all their keys. Any further key gets a column only if it would hide in a mean.
  const auto setting = [&](const JobValues& job) {
    List values;
    for (const std::string& key : parameters) values.push_back(sounds_like_seed(key) ? Value() : job.at(key));
    return values;
  };
  while (edited.size() > most_edited_columns) {
    const std::vector<std::string> hidden = unexplained_keys(jobs, parameters, setting);
    if (hidden.empty()) break;
    parameters.push_back(hidden[0]);
  }
  std::erase_if(edited, [&](const std::string& key) { return std::ranges::count(parameters, key) > 0; });
  if (edited.empty()) return;
  report.warnings.push_back(
      fmt::format("the runs differ in more keys than the table shows: {}\n  --diff compares two jobs in full",
                  text::printable(text::shorten(text::join(edited, ", "), 100))));
}

/// Warns of the variables and files that jobs of two runs have read with another content, since no column shows that.
/// Within one run, the sweep's notes do.
void warn_of_differing_inputs(const std::vector<Run>& runs, Report& report) {
  constexpr std::size_t most_named = 5;
  std::map<std::string, std::pair<const Run*, std::string>> first_reads;
  std::set<std::string> differing;
  for (const Run& run : runs) {
    const auto compare = [&](const std::string& subject, const std::string& digest) {
      const auto& [first_run, first_digest] = first_reads.try_emplace(subject, &run, digest).first->second;
      if (first_run != &run && first_digest != digest) differing.insert(subject);
    };
    for (const Results::Row& row : run.results.rows) {
      if (row.job.state != JobEntry::State::done) continue;
      const JobInputs inputs = JobInputs::read(run.results.folder / row.job.folder).value_or(JobInputs());
      for (const auto& [name, digest] : inputs.variables) compare(Change::variable_subject(name), digest);
      for (const auto& [path, digest] : inputs.files) compare(Change::file_subject(path), digest);
    }
  }
  if (differing.empty()) return;
  std::vector<std::string> named(differing.begin(), differing.end());
  if (named.size() > most_named) {
    named.resize(most_named);
    named.push_back(fmt::format("and {} more", differing.size() - most_named));
  }
  report.warnings.push_back("the runs differ in " + text::join(named, ", ") + "; --diff compares two of their jobs");
}

}  // namespace

void merge_runs(std::vector<Run> runs, Report& report) {
  drop_jobs_of_sweeps(runs);
  merge_goals(runs, report);
  warn_of_differing_inputs(runs, report);

  Results& merged = report.results;
  merged = {.spans_folders = true};
  std::vector<std::string> overridden_keys;
  std::vector<JobValues> jobs;
  for (Run& run : runs) {
    merged.total += run.results.total;
    for (const auto& [note, noted] : run.results.notes)
      report.warnings.push_back(
          text::printable(fmt::format("in '{}', {} {}", run.results.folder.string(), spell_jobs(noted), note)));
    if (run.is_sweep) {
      for (const std::string& key : run.results.parameters) add_once(merged.parameters, key);
      for (const std::string& key : run.results.logarithmic) add_once(merged.logarithmic, key);
    }
    const std::size_t first_cohort = merged.rows.size();  // A run has no more cohorts than rows.
    for (Results::Row& row : run.results.rows) {
      row.cohort += first_cohort;
      row.job.folder = (run.results.folder / row.job.folder).string();
      row.job.folder = report.folder_of(row).string();
      JobValues& job = jobs.emplace_back(JobValues{.config = report.config_of(row)});
      for (const Override& override : parse_overrides(row.job.overrides)) {
        add_once(overridden_keys, override.target());
        if (override.value() != nullptr) job.overridden.set(override.target(), *override.value());
      }
      merged.rows.push_back(std::move(row));
    }
  }

  for (const std::string& key : overridden_keys) {
    const Value first = jobs[0].at(key);
    if (std::ranges::any_of(jobs, [&](const JobValues& job) { return job.at(key) != first; })) {
      add_once(merged.parameters, key);
    } else if (std::ranges::count(merged.parameters, key) == 0) {
      merged.fixed.push_back(key + "=" + Element::exactly(first).text);
    }
  }
  add_edited_keys(jobs, report);
  merged.replicates = merge_replicates(runs, merged.parameters);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    merged.rows[i].values.clear();
    for (const std::string& key : merged.parameters) merged.rows[i].values.push_back(jobs[i].at(key));
  }
}

}  // namespace ladon
