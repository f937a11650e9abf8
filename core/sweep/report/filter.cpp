#include "core/sweep/report/filter.h"

#include <algorithm>
#include <optional>
#include <set>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/config/tree/difference.h"
#include "core/sweep/results/groups.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// What one meaning of a key gives for each row.
using KeyColumn = std::vector<std::optional<Value>>;

KeyColumn column_of(const Report& report, const auto& value_of) {
  KeyColumn column;
  for (const Results::Row& row : report.results.rows) column.push_back(value_of(row));
  return column;
}

bool has_any(const KeyColumn& column, bool (Value::*is_of_kind)() const = nullptr) {
  return std::ranges::any_of(column, [&](const std::optional<Value>& value) {
    return value && (is_of_kind == nullptr || ((*value).*is_of_kind)());
  });
}

KeyColumn metric_column(const Report& report, const std::string& name) {
  return column_of(report, [&](const Results::Row& row) {
    return row.job.metrics.contains(name) ? std::optional<Value>(row.job.metrics.at(name)) : std::nullopt;
  });
}

/// A job that has not started has no config yet, but its swept values are known.
KeyColumn config_column(Report& report, const std::string& key) {
  const std::vector<std::string>& parameters = report.results.parameters;
  const auto swept = static_cast<std::size_t>(std::ranges::find(parameters, key) - parameters.begin());
  return column_of(report, [&](const Results::Row& row) -> std::optional<Value> {
    if (const StoredConfig* config = report.config_of(row)) return config->find(key);
    return swept < parameters.size() ? std::optional(row.values[swept]) : std::nullopt;
  });
}

std::vector<bool> verdicts(const KeyColumn& column, const Condition& condition) {
  std::vector<bool> holds;
  for (const std::optional<Value>& value : column) holds.push_back(value && condition.holds_for(*value));
  return holds;
}

[[noreturn]] void refuse_key(Report& report, const Condition& condition) {
  constexpr std::size_t most_jobs_asked = 64;
  std::set<std::string> keys(report.results.metrics.begin(), report.results.metrics.end());
  keys.insert("status");
  for (const Results::Row& row :
       std::span(report.results.rows).first(std::min(report.results.rows.size(), most_jobs_asked))) {
    const StoredConfig* config = report.config_of(row);
    if (config == nullptr) continue;
    for (const Value* tree : {&config->choices, &config->resolved})
      for_each_difference(*tree, Map(), [&](const std::string& key, const Value*, const Value*) { keys.insert(key); });
  }
  const auto nested =
      std::ranges::find_if(keys, [&](const std::string& key) { return key.ends_with("." + condition.key()); });
  fail({}, fmt::format("--where: no job has a config key or a metric '{}'", text::printable(condition.key())),
       {nested != keys.end() ? fmt::format("did you mean '{}'?", text::printable(*nested))
                             : text::printable(suggest(condition.key(), {keys.begin(), keys.end()}, "they have"))});
}

struct KeyMeaning {
  KeyColumn column;
  bool is_metric = false;
};

KeyMeaning choose_meaning(Report& report, const Condition& condition) {
  const std::string& key = condition.key();
  KeyColumn metric = metric_column(report, key);
  KeyColumn setting = config_column(report, key);
  if (has_any(metric) && has_any(setting, &Value::is_number) &&
      verdicts(metric, condition) != verdicts(setting, condition)) {
    fail({}, fmt::format("--where: '{}' is both a metric and a key of the config", text::printable(key)),
         {fmt::format("write metrics.{0} or config.{0}", text::printable(key))});
  }
  if (has_any(metric) && (condition.is_about_numbers() || !has_any(setting))) return {std::move(metric), true};
  if (key == "status") return {column_of(report, [](const Results::Row& row) { return name_of(row.job.state); })};
  if (key == "job" && !has_any(setting, &Value::is_number) && condition.is_about_numbers())
    return {column_of(report, [](const Results::Row& row) { return row.job.number; })};
  if (has_any(setting)) return {std::move(setting)};

  const std::string rest = key.substr(key.find('.') + 1);
  KeyColumn named = key.starts_with("metrics.")  ? metric_column(report, rest)
                    : key.starts_with("config.") ? config_column(report, rest)
                                                 : KeyColumn();
  if (!has_any(named)) refuse_key(report, condition);
  return {std::move(named), key.starts_with("metrics.")};
}

/// Says so if the condition cannot mean for these values what the user wants.
void check_kinds(Report& report, const KeyColumn& column, const Condition& condition) {
  const auto reference =
      std::ranges::find_if(column, [](const auto& value) { return value && value->is_interpolation(); });
  if (reference != column.end()) {
    report.warnings.push_back(text::printable(fmt::format("--where compares '{}' as it is written, {}", condition.key(),
                                                          (*reference)->string())) +
                              "\n  a report knows no value that comes from the environment or a program's resolver");
  } else if (condition.is_bound() && !has_any(column, &Value::is_number)) {
    const Value& first = **std::ranges::find_if(column, [](const auto& value) { return value.has_value(); });
    if (first.is_null()) return;  // A setting that may be a number, and is not set.
    fail({}, fmt::format("--where '{}': expected a number in the jobs, found {}", text::printable(condition.text()),
                         found(first)));
  }
}

/// A mean over the replicates that were picked by their results is biased. `is_eligible` marks the rows that fit the
/// conditions on everything but metrics.
void warn_of_thinned_settings(Report& report, const std::vector<bool>& is_eligible, const std::vector<bool>& is_kept) {
  if (report.results.replicates.empty() || is_eligible == is_kept) return;
  const Groups all = Groups::of(report.results);
  std::string first;
  std::size_t thinned = 0;
  for (const JobGroup& group : all.groups) {
    const auto eligible = std::ranges::count_if(group.rows, [&](std::size_t row) { return is_eligible[row]; });
    const auto kept = std::ranges::count_if(group.rows, [&](std::size_t row) { return is_kept[row]; });
    if (kept == 0 || kept == eligible) continue;
    if (++thinned > 1) continue;
    first = fmt::format("{} of the {} replicates", kept, eligible);
    if (!all.parameters.empty()) first += " of " + text::printable(spell_setting(all, group));
  }
  if (thinned == 0) return;
  if (thinned > 1) first += fmt::format(", and only some of {} more setting{}", thinned - 1, thinned > 2 ? "s" : "");
  report.warnings.push_back(
      fmt::format("--where on a metric keeps {}\n  such a mean is biased, as is a verdict on it; to compare settings, "
                  "choose jobs by "
                  "their config",
                  first));
}

void drop_notes_of_absent_jobs(Results& results) {
  std::set<JobNumber> present;
  for (const Results::Row& row : results.rows) present.insert(row.job.number);
  for (auto& [note, jobs] : results.notes)
    std::erase_if(jobs, [&](const auto& job) { return !present.contains(job.first); });
  std::erase_if(results.notes, [](const auto& note) { return note.second.empty(); });
}

}  // namespace

void keep_jobs_where(Report& report, const std::vector<Condition>& conditions) {
  std::vector<Results::Row>& rows = report.results.rows;
  if (conditions.empty() || rows.empty()) return;
  std::vector<bool> is_kept(rows.size(), true);
  std::vector<bool> is_eligible = is_kept;
  for (const Condition& condition : conditions) {
    const auto [column, is_metric] = choose_meaning(report, condition);
    check_kinds(report, column, condition);
    const std::vector<bool> holds = verdicts(column, condition);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      is_kept[i] = is_kept[i] && holds[i];
      is_eligible[i] = is_eligible[i] && (is_metric || holds[i]);
    }
    report.conditions.push_back(condition.text());
  }
  warn_of_thinned_settings(report, is_eligible, is_kept);

  std::vector<Results::Row> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (is_kept[i]) kept.push_back(std::move(rows[i]));
  }
  report.jobs_left_out = rows.size() - kept.size();
  rows = std::move(kept);
  report.results.total = rows.size();
  drop_notes_of_absent_jobs(report.results);
  // The objective stays the one that all jobs gave, also if those that are left would suggest another.
  if (report.goal.objectives.empty()) {
    for (const Objective& objective : report.results.objectives) report.goal.objectives.push_back(objective.metric);
  }
  report.results.rank(report.goal);
}

}  // namespace ladon
