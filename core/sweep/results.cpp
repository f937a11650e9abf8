#include "core/sweep/results.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/compose/override.h"
#include "core/text/csv.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using State = JobEntry::State;
using Cells = std::vector<std::string>;

constexpr std::size_t widest_cell = 40;
constexpr std::size_t most_metrics_printed = 8;

void add_row(Results& results, JobEntry job) {
  List values(results.parameters.size());
  for (const Override& override : parse_overrides(job.overrides)) {
    const auto column = std::ranges::find(results.parameters, override.target());
    if (column != results.parameters.end() && override.value() != nullptr)
      values[static_cast<std::size_t>(column - results.parameters.begin())] = *override.value();
  }
  results.rows.push_back({std::move(job), std::move(values)});
}

void rank(Results& results, const Goal& goal) {
  std::set<std::string> names;
  for (const Results::Row& row : results.rows) {
    for (const auto& [name, value] : row.job.metrics) names.insert(name);
  }
  results.objective = Objective::choose(goal, names);
  results.metrics.assign(names.begin(), names.end());
  std::stable_partition(results.metrics.begin(), results.metrics.end(),
                        [&](const std::string& name) { return name == results.objective.metric; });

  std::ranges::sort(results.rows, {}, [&](const Results::Row& row) {
    const double loss = results.objective.loss(row.job.metrics);
    return std::tuple(std::isnan(loss), row.job.state == State::pruned, std::isnan(loss) ? 0 : loss,
                      row.job.state != State::done, row.job.number);
  });
}

std::size_t width(const std::string& cell) { return text::code_points(cell).size(); }

std::string align(const std::vector<Cells>& lines) {
  std::vector<std::size_t> widths(lines[0].size());
  for (const Cells& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], width(line[i]));
  }
  std::string table;
  for (const Cells& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) table.append(line[i]).append(widths[i] - width(line[i]) + 2, ' ');
    table.erase(table.find_last_not_of(' ') + 1) += '\n';
  }
  return table;
}

}  // namespace

Results Results::of_sweep(const fs::path& folder, const SweepRecord& record) {
  Results results{.folder = folder, .total = record.jobs, .parameters = record.swept};
  for (const Override& param : parse_overrides(record.params)) {
    if (param.sweep() == nullptr) results.fixed.push_back(param.line());
  }
  std::vector<JobEntry> jobs;
  for_each_job(folder, [&](JobEntry job) { jobs.push_back(std::move(job)); });
  results.notes = find_job_notes(folder, jobs);
  for (JobEntry& job : jobs) add_row(results, std::move(job));
  results.total = std::max<std::uint64_t>(results.total, results.rows.size());
  rank(results, record.goal);
  return results;
}

Results Results::of_job(const fs::path& folder, JobEntry job, const Goal& goal) {
  Results results{.folder = folder, .total = 1};
  for (const Override& override : parse_overrides(job.overrides)) {
    if (std::ranges::count(results.parameters, override.target()) == 0) results.parameters.push_back(override.target());
  }
  add_row(results, std::move(job));
  rank(results, goal);
  return results;
}

const Results::Row* Results::best() const {
  if (rows.empty() || rows[0].job.state == State::pruned) return nullptr;
  return std::isnan(objective.loss(rows[0].job.metrics)) ? nullptr : rows.data();
}

std::uint64_t Results::count(State state) const {
  if (state == State::unstarted) return total - rows.size();
  return static_cast<std::uint64_t>(std::ranges::count(rows, state, [](const Row& row) { return row.job.state; }));
}

std::string Results::tally() const {
  std::string tally = fmt::format("{} of {} job{} done", count(State::done), total, total == 1 ? "" : "s");
  for (const State state : {State::pruned, State::running, State::queued, State::stopped, State::failed}) {
    if (const std::uint64_t jobs = count(state); jobs > 0) tally += fmt::format(", {} {}", jobs, name_of(state));
  }
  return tally;
}

std::string Results::note_of(JobNumber job) const {
  Cells own;
  for (const auto& [note, jobs] : notes) {
    if (jobs.contains(job)) own.push_back(note);
  }
  return text::join(own, "; ");
}

Cells Results::columns() const {
  Cells names = {"job", "status", "folder"};
  for (const auto& [group, prefix] : {std::pair(&parameters, "config."), std::pair(&metrics, "metrics.")}) {
    for (std::string name : *group) {
      while (std::ranges::count(names, name) > 0) name.insert(0, prefix);
      names.push_back(std::move(name));
    }
  }
  std::rotate(names.begin() + 2, names.begin() + 3, names.end());
  return names;
}

std::string Results::table(std::size_t most_rows) const {
  std::vector<Cells> lines = {columns()};
  lines[0].pop_back();
  for (const Row& row : std::span(rows).first(std::min(rows.size(), most_rows))) {
    Cells& line = lines.emplace_back(Cells{std::to_string(row.job.number), std::string(name_of(row.job.state))});
    for (const Value& value : row.values)
      line.push_back(value.is_real() ? fmt::format("{:.6g}", value.number()) : spell_value(value));
    for (const std::string& name : metrics)
      line.push_back(row.job.metrics.contains(name) ? fmt::format("{:.6g}", row.job.metrics.at(name)) : "");
  }
  const std::size_t hidden = metrics.size() - std::min(metrics.size(), most_metrics_printed);
  for (Cells& line : lines) {
    line.resize(line.size() - hidden);
    for (std::string& cell : line) cell = text::printable(text::shorten(cell, widest_cell));
  }

  std::string ending = rows.size() > most_rows ? fmt::format("and {} more\n", rows.size() - most_rows) : "";
  if (hidden > 0) ending += fmt::format("{} more metrics are left out here\n", hidden);
  ending += tally();
  const auto& [metric, maximizes] = objective;
  if (rows.size() > 1 && best() != nullptr) {
    ending += fmt::format("; {} {} first", maximizes ? "highest" : "lowest", text::printable(metric));
  } else if (rows.size() > 1 && !metrics.empty() && metrics[0] != metric) {
    ending += metric.empty() ? "; ladon.objective=NAME puts the best first"
                             : fmt::format("; none has the objective '{}'", text::printable(metric));
  }
  for (const auto& [note, jobs] : notes)
    ending += fmt::format("\nnote: {} {}", spell_jobs(jobs), text::printable(note));
  return (rows.empty() ? "" : align(lines)) + ending + '\n';
}

std::string Results::csv() const {
  Cells header = columns();
  if (!notes.empty()) header.emplace_back(std::ranges::count(header, "note") > 0 ? "ladon.note" : "note");
  std::ranges::transform(header, header.begin(), text::csv_cell);
  std::string csv = text::join(header, ",") + '\n';
  for (const Row& row : rows) {
    csv += fmt::format("{},{},", row.job.number, name_of(row.job.state));
    for (const Value& value : row.values)
      csv += (value.is_number() ? spell_value(value) : text::csv_cell(spell_value(value))) + ',';
    for (const std::string& name : metrics)
      csv += row.job.metrics.contains(name) ? fmt::format("{},", row.job.metrics.at(name)) : ",";
    csv += text::csv_cell(row.job.folder);
    csv += (notes.empty() ? "" : ',' + text::csv_cell(note_of(row.job.number))) + '\n';
  }
  return csv;
}

std::string Results::json() const {
  List jobs;
  for (const Row& row : rows) {
    Map values;
    for (std::size_t i = 0; i < parameters.size(); ++i) values.set(parameters[i], row.values[i]);
    Map numbers;
    for (const auto& [name, value] : row.job.metrics) numbers.set(name, value);
    jobs.emplace_back(Map{{"job", row.job.number},
                          {"status", name_of(row.job.state)},
                          {"values", std::move(values)},
                          {"metrics", std::move(numbers)},
                          {"seconds", row.job.seconds},
                          {"folder", row.job.folder},
                          {"error", row.job.error.empty() ? Value() : row.job.error}});
    if (const std::string note = note_of(row.job.number); !note.empty()) jobs.back().edit_map().set("note", note);
  }
  return to_json(Map{{"total", total},
                     {"objective", objective.metric.empty() ? Value() : objective.metric},
                     {"direction", objective.direction()},
                     {"jobs", std::move(jobs)}});
}

std::string spell_value(const Value& value) {
  if (value.is_bool()) return value.boolean() ? "true" : "false";
  return value.is_string() ? value.string() : Element::exactly(value).text;
}

}  // namespace ladon
