#include "apps/runner/report/show_diff.h"

#include <iostream>
#include <optional>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/config/interpolation/variables.h"
#include "core/config/tree/difference.h"
#include "core/job/identity/code_record.h"
#include "core/job/identity/job_inputs.h"
#include "core/sweep/record.h"
#include "core/sweep/report/stored_config.h"
#include "core/sweep/results/job_code.h"
#include "core/text/table.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

struct Difference {
  std::string key;
  std::optional<Value> one, other;
};

const StoredConfig& read_compared(const fs::path& folder, StoredConfigs& configs) {
  if (const StoredConfig* config = configs.read(folder)) return *config;
  const std::string name = text::printable(folder);
  if (SweepRecord::is_in(folder)) {
    fail({}, fmt::format("'{}' is the folder of a sweep, and --diff compares two jobs", name),
         {fmt::format("name one of its jobs; --report {} --best prints the best one's folder", text::shell_quote(name)),
          "--report with two sweeps shows what differs between them as columns"});
  }
  fail({}, fmt::format("'{}' is not the folder of a job", name),
       {fs::exists(folder) ? "it has no .ladon/job.yaml" : "there is no such folder"});
}

/// The settings that can change a result. The others only say where and how the job was started.
Value settings_that_matter(const StoredConfig& config) {
  Map settings;
  for (const char* key : {"ladon.app", "ladon.nprocs", "ladon.threads", "ladon.tf32", "hydra.job.env_set"})
    settings.set(key, config.find(key).value_or(Value()));
  settings.set("-- COMMAND", config.command.empty() ? Value() : config.command);
  return settings;
}

std::vector<Difference> differences(const StoredConfig& one, const StoredConfig& other) {
  std::vector<Difference> found;
  const auto add = [&](const std::string& key, const Value* first, const Value* second) {
    const auto copy = [](const Value* value) { return value != nullptr ? std::optional(*value) : std::nullopt; };
    found.push_back({key, copy(first), copy(second)});
  };
  for_each_difference(one.choices, other.choices, add);
  for_each_difference(one.resolved, other.resolved, add);
  for_each_difference(settings_that_matter(one), settings_that_matter(other), add);
  return found;
}

/// The variables and the data files that both jobs have read, and with another content. Only digests are compared.
std::vector<std::string> differing_inputs(const JobInputs& one, const JobInputs& other) {
  std::vector<std::string> subjects;
  for (const auto& [digests, subject] : {std::pair(&JobInputs::variables, &Change::variable_subject),
                                         std::pair(&JobInputs::files, &Change::file_subject)}) {
    for (const auto& [name, digest] : one.*digests) {
      if ((other.*digests).contains(name) && (other.*digests).at(name) != digest) subjects.push_back(subject(name));
    }
  }
  return subjects;
}

/// Empty if the code is the same, or if neither job has a record of it.
std::string code_difference(const fs::path& one, const fs::path& other) {
  const std::optional<CodeVersion> first = code_of_job(one);
  const std::optional<CodeVersion> second = code_of_job(other);
  if (first && second) return compare_code(*first, *second);
  return first || second ? "may differ, since not both jobs have a record of it" : "";
}

/// Sentences on what differs outside the configs, or may.
std::vector<std::string> diff_notes(const fs::path& one, const fs::path& other, const StoredConfig& config) {
  const std::optional<JobInputs> first = JobInputs::read(one);
  const std::optional<JobInputs> second = JobInputs::read(other);
  std::vector<std::string> notes;
  if (first && second) {
    for (const std::string& subject : differing_inputs(*first, *second)) notes.push_back(subject + " differs");
  } else {
    for (const std::string& name : named_variables(config.composition.job()))
      notes.push_back(Change::variable_subject(name) + " may differ, since not both jobs have a record of it");
  }
  if (const std::string how = code_difference(one, other); !how.empty()) notes.push_back("the code " + how);
  return notes;
}

std::string spell_side(const std::optional<Value>& value) {
  return value ? text::printable(to_inline_yaml(*value)) : "(absent)";
}

}  // namespace

void show_diff(const fs::path& one, const fs::path& other, bool as_json) {
  StoredConfigs configs;
  const StoredConfig& first = read_compared(one, configs);
  const std::vector<Difference> found = differences(first, read_compared(other, configs));
  const std::vector<std::string> notes = diff_notes(one, other, first);
  if (as_json) {
    List items;
    for (const Difference& difference : found) {
      Map item{{"key", difference.key}};
      if (difference.one) item.set("a", *difference.one);
      if (difference.other) item.set("b", *difference.other);
      items.emplace_back(std::move(item));
    }
    std::cout << to_json(Map{{"a", one.string()},
                             {"b", other.string()},
                             {"config", std::move(items)},
                             {"notes", List(notes.begin(), notes.end())}});
    return;
  }

  std::vector<std::vector<std::string>> lines = {{"key", text::printable(one), text::printable(other)}};
  for (const Difference& difference : found)
    lines.push_back({text::printable(difference.key), spell_side(difference.one), spell_side(difference.other)});
  std::cout << (found.empty() ? "The configs are the same.\n" : text::align(lines));
  for (const std::string& note : notes) std::cout << "note: " + note + '\n';
}

}  // namespace ladon
