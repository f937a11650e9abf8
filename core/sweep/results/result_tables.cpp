#include "core/sweep/results/result_tables.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/sweep/results/group_tables.h"
#include "core/sweep/sources/replicates.h"
#include "core/text/csv.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using RowList = std::vector<const Results::Row*>;

/// The first `most_rows` of `rows`, with a column for each of at most `most_metrics` metrics.
std::string job_table(const Results& results, const RowList& rows, std::size_t most_rows, std::size_t most_metrics) {
  if (rows.empty()) return "";
  const auto shown = std::span(rows).first(std::min(rows.size(), most_rows));
  const auto metrics = results.telling_metrics(most_metrics);
  const bool has_fronts = results.has_fronts() && !metrics.empty();
  const bool has_steps = std::ranges::any_of(shown, [](const auto* row) { return row->latest.has_value(); });
  const bool has_latest =
      std::ranges::any_of(shown, [](const auto* row) { return row->latest && row->latest->objective; });
  const Cells columns = results.columns();
  const std::size_t before_metrics = 2 + results.parameters.size();
  std::vector<Cells> lines = {columns};
  lines[0].resize(before_metrics);
  for (const std::size_t metric : metrics) lines[0].push_back(columns[before_metrics + metric]);
  if (has_fronts) lines[0].push_back(unique_name("front", "ladon.", lines[0]));
  if (has_steps) lines[0].push_back(unique_name("step", "ladon.", lines[0]));
  if (has_latest) lines[0].push_back("latest " + results.objectives[0].metric);
  Cells folders;
  for (const Results::Row* row : shown) {
    const auto& [job, values, front, latest, cohort] = *row;
    Cells& line = lines.emplace_back(Cells{std::to_string(job.number), std::string(name_of(job.state))});
    for (const Value& value : values) line.push_back(brief_value(value));
    for (const std::size_t metric : metrics) {
      const auto found = job.metrics.find(results.metrics[metric]);
      line.push_back(found != job.metrics.end() ? brief_value(found->second) : "");
    }
    if (has_fronts) line.push_back(spell_front(front));
    if (has_steps) line.push_back(latest ? fmt::format("{}", latest->step) : "");
    if (has_latest) line.push_back(latest && latest->objective ? brief_value(*latest->objective) : "");
    if (results.spans_folders) folders.push_back(job.folder);
  }
  return align(std::move(lines), folders) +
         omissions(rows.size(), most_rows, metrics.empty() ? 0 : results.metrics.size());
}

/// A table of its own for the jobs that are on their way, if they are not among the first `listed` rows.
std::string unfinished_table(const Results& results, std::size_t listed, std::size_t most_rows) {
  RowList rows;
  for (const Results::Row& row : std::span(results.rows).subspan(std::min(listed, results.rows.size()))) {
    if (row.latest || row.job.state == JobEntry::State::running) rows.push_back(&row);
  }
  return rows.empty() ? "" : '\n' + job_table(results, rows, most_rows, 0);
}

/// What follows the tally: how the rows are ordered. `groups` is null if they are jobs.
std::string order_of_rows(const Results& results, const Groups* groups) {
  if (results.rows.size() < 2 || results.metrics.empty()) return "";
  if (const std::string* absent = results.absent_objective()) {
    return absent->empty() ? "; ladon.objective=NAME puts the best first"
                           : fmt::format("; none has the objective '{}'", *absent);
  }
  if (results.best() == nullptr) return "";
  Cells aims;
  for (const auto& [metric, maximizes] : results.objectives)
    aims.push_back(fmt::format("{} {}{}", maximizes ? "highest" : "lowest", groups != nullptr ? "mean " : "", metric));
  if (!results.has_fronts()) return fmt::format("; {} first", aims[0]);
  const auto on_front = groups != nullptr ? std::ranges::count(groups->groups, std::size_t{1}, &JobGroup::front)
                                          : std::ranges::count(results.rows, std::size_t{1}, &Results::Row::front);
  return fmt::format("; front 1 is the Pareto front of {}, with {} {}{}", text::join(aims, " and "), on_front,
                     groups != nullptr ? "setting" : "job", on_front == 1 ? "" : "s");
}

/// The lines on what has happened to some of the jobs.
Cells job_remarks(const Results& results) {
  Cells lines;
  for (const auto& [note, jobs] : results.notes) lines.push_back(fmt::format("note: {} {}", spell_jobs(jobs), note));
  Attempts repeated;
  for (const Results::Row& row : results.rows) {
    if (!row.job.earlier.empty() && !row.job.starts_afresh) repeated[row.job.number] = row.job.attempts;
  }
  if (!repeated.empty() && !results.spans_folders)
    lines.push_back(
        fmt::format("note: {} ran again; a job's earlier results are in its folder previous/", spell_jobs(repeated)));
  return lines;
}

/// Advice for a grid that sweeps a seed under a name that makes no replicates by default.
Cells replicates_advice(const Results& results) {
  Cells seeds = results.parameters;
  std::erase_if(seeds, [](const std::string& key) { return !sounds_like_seed(key); });
  if (seeds.empty() || std::ranges::count(seeds, usual_replicate) > 0 || !results.replicates.empty() ||
      results.rows.size() < 2 || !results.rows[0].job.point.empty())
    return {};
  return {fmt::format("For the mean of each setting, add {} to --report.", replicates_override(seeds))};
}

std::string job_csv(const Results& results) {
  Cells header = results.columns();
  if (results.has_fronts()) header.push_back(unique_name("front", "ladon.", header));
  if (!results.notes.empty()) header.push_back(unique_name("note", "ladon.", header));
  std::ranges::transform(header, header.begin(), text::csv_cell);
  std::string csv = text::join(header, ",") + '\n';
  for (const auto& [job, values, front, latest, cohort] : results.rows) {
    Cells row = {std::to_string(job.number), std::string(name_of(job.state))};
    for (const Value& value : values) row.push_back(csv_value(value));
    for (const std::string& name : results.metrics)
      row.push_back(job.metrics.contains(name) ? fmt::format("{}", job.metrics.at(name)) : "");
    row.push_back(text::csv_cell(job.folder));
    if (results.has_fronts()) row.push_back(spell_front(front));
    if (!results.notes.empty()) row.push_back(text::csv_cell(results.note_of(job.number)));
    csv += text::join(row, ",") + '\n';
  }
  return csv;
}

Map metrics_json(const Metrics& metrics) {
  Map numbers;
  for (const auto& [name, value] : metrics) numbers.set(name, value);
  return numbers;
}

Map job_json(const Results& results, const Results::Row& row) {
  const JobEntry& job = row.job;
  Map values;
  for (std::size_t i = 0; i < results.parameters.size(); ++i) values.set(results.parameters[i], row.values[i]);
  Map json = {{"job", job.number},
              {"status", name_of(job.state)},
              {"values", std::move(values)},
              {"metrics", metrics_json(job.metrics)},
              {"seconds", job.seconds},
              {"folder", job.folder},
              {"error", job.error.empty() ? Value() : job.error}};
  if (const std::string note = results.note_of(job.number); !note.empty()) json.set("note", note);
  if (results.has_fronts()) json.set("front", row.front > 0 ? Value(row.front) : Value());
  if (row.latest) json.set("step", row.latest->step);
  if (row.latest && row.latest->objective) json.set("latest", *row.latest->objective);
  List earlier;
  for (const auto& [state, metrics, folder] : job.earlier)
    earlier.emplace_back(Map{{"status", name_of(state)}, {"metrics", metrics_json(metrics)}, {"folder", folder}});
  if (!earlier.empty()) json.set("earlier", std::move(earlier));
  return json;
}

}  // namespace

std::string results_table(const Results& results, std::size_t most_rows) {
  const Groups groups = results.replicates.empty() ? Groups() : Groups::of(results);
  const bool has_means = groups.has_replicates() && !results.metrics.empty();
  // A single setting would be a table of one row, so its jobs come too.
  const bool lists_jobs = !has_means || groups.groups.size() == 1;
  RowList rows;
  for (const Results::Row& row : results.rows) rows.push_back(&row);
  std::string table = lists_jobs ? job_table(results, rows, most_rows, most_metrics_printed) : "";
  if (has_means) table += (lists_jobs ? "\n" : "") + group_table(results, groups, most_rows);
  table += unfinished_table(results, lists_jobs ? most_rows : 0, most_rows);

  Cells ending = {results.tally() + order_of_rows(results, lists_jobs ? nullptr : &groups)};
  if (has_means) {
    ending[0] += "; ± is the standard deviation over " + text::join(results.replicates, " and ");
    std::ranges::move(noise_verdict(results, groups), std::back_inserter(ending));
  } else if (!results.metrics.empty()) {
    std::ranges::move(replicates_advice(results), std::back_inserter(ending));
  }
  std::ranges::move(job_remarks(results), std::back_inserter(ending));
  for (std::string& line : ending) table += text::printable(std::move(line)) + '\n';
  return table;
}

void write_csv_files(const Results& results) {
  write_file(results.folder / jobs_csv_file, job_csv(results));
  write_file(results.folder / groups_csv_file, group_csv(results, Groups::of(results)));
}

std::string results_json(const Results& results) {
  const Objective& first = results.objectives[0];
  Map json = {{"total", results.total},
              {"objective", first.metric.empty() ? Value() : first.metric},
              {"direction", first.direction()}};
  if (results.has_fronts()) {
    List objectives;
    for (const Objective& each : results.objectives)
      objectives.emplace_back(Map{{"metric", each.metric}, {"direction", each.direction()}});
    json.set("objectives", std::move(objectives));
  }
  List jobs;
  for (const Results::Row& row : results.rows) jobs.emplace_back(job_json(results, row));
  json.set("jobs", std::move(jobs));
  if (!results.replicates.empty()) {
    for (const auto& [key, value] : group_json(results, Groups::of(results))) json.set(key, value);
  }
  return to_json(json);
}

}  // namespace ladon
