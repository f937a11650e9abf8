#include "core/sweep/results/results.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/compose/override.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using State = JobEntry::State;

void add_row(Results& results, JobEntry job) {
  List values(results.parameters.size());
  for (const Override& override : parse_overrides(job.overrides)) {
    const auto column = std::ranges::find(results.parameters, override.target());
    if (column != results.parameters.end() && override.value() != nullptr)
      values[static_cast<std::size_t>(column - results.parameters.begin())] = *override.value();
  }
  results.rows.push_back({std::move(job), std::move(values)});
}

}  // namespace

Results Results::of_sweep(const fs::path& folder, const SweepRecord& record) {
  Results results{.folder = folder, .total = record.jobs, .parameters = record.swept, .replicates = record.replicates};
  for (const Override& param : parse_overrides(record.params)) {
    if (param.sweep() == nullptr && std::ranges::count(record.swept, param.target()) == 0)
      results.fixed.push_back(param.line());
    if (param.sweep() != nullptr && param.sweep()->tags.contains("log")) results.logarithmic.push_back(param.target());
  }
  std::vector<JobEntry> jobs;
  for_each_job(folder, [&](JobEntry job) { jobs.push_back(std::move(job)); });
  results.notes = find_job_notes(folder, jobs);
  for (JobEntry& job : jobs) add_row(results, std::move(job));
  for (std::size_t i = 0; i < results.rows.size(); ++i) {
    if (record.replicates.empty() && !results.rows[i].job.point.empty()) results.rows[i].cohort = i;
  }
  results.total = std::max<std::uint64_t>(results.total, results.rows.size());
  results.rank(record.goal);
  return results;
}

Results Results::of_job(const fs::path& folder, JobEntry job, const Goal& goal) {
  Results results{.folder = folder, .total = 1};
  for (const Override& override : parse_overrides(job.overrides)) {
    if (std::ranges::count(results.parameters, override.target()) == 0) results.parameters.push_back(override.target());
  }
  add_row(results, std::move(job));
  results.rank(goal);
  return results;
}

void Results::rank(const Goal& goal) {
  std::set<std::string> names;
  std::vector<const Metrics*> contenders;
  for (const Row& row : rows) {
    for (const auto& [name, value] : row.job.metrics) names.insert(name);
    contenders.push_back(row.job.state == State::done ? &row.job.metrics : nullptr);
  }
  objectives = Objective::choose(goal, names);
  metrics.assign(names.begin(), names.end());
  std::ranges::stable_sort(metrics, {}, [&](const std::string& name) {
    return std::ranges::find(objectives, name, &Objective::metric) - objectives.begin();
  });

  const std::vector<std::size_t> fronts = front_numbers(objectives, contenders);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].front = fronts[i];
  std::ranges::stable_sort(rows, {}, [&](const Row& row) {
    const double loss = objectives[0].loss(row.job.metrics);
    return std::tuple(std::isnan(loss) && row.job.state != State::done, row.job.state == State::pruned,
                      std::isnan(loss), row.front == 0, row.front, std::isnan(loss) ? 0 : loss, row.job.number);
  });
}

const std::string* Results::absent_objective() const {
  for (const Objective& objective : objectives) {
    if (std::ranges::count(metrics, objective.metric) == 0) return &objective.metric;
  }
  return nullptr;
}

const Results::Row* Results::best() const {
  if (rows.empty() || rows[0].job.state == State::pruned) return nullptr;
  return std::isnan(objectives[0].loss(rows[0].job.metrics)) ? nullptr : rows.data();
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

std::vector<std::size_t> Results::telling_metrics(std::size_t most) const {
  std::vector<std::tuple<bool, bool, bool, std::size_t>> ranks;
  for (const std::string& name : metrics) {
    const auto differs = [&](const Row& row) {
      const Metrics& first = rows[0].job.metrics;
      return row.job.metrics.contains(name) && (!first.contains(name) || row.job.metrics.at(name) != first.at(name));
    };
    const bool is_objective = std::ranges::count(objectives, name, &Objective::metric) > 0;
    const bool is_held_out = name.starts_with("val") || name.starts_with("eval") || name.starts_with("test");
    ranks.emplace_back(!is_objective, std::ranges::none_of(rows, differs), !is_held_out, ranks.size());
  }
  std::ranges::sort(ranks);
  std::vector<std::size_t> chosen;
  for (const auto& rank : std::span(ranks).first(std::min(most, ranks.size()))) chosen.push_back(std::get<3>(rank));
  std::ranges::sort(chosen);
  return chosen;
}

Cells Results::columns() const {
  Cells names = {"job", "status", "folder"};
  for (const auto& [group, prefix] : {std::pair(&parameters, "config."), std::pair(&metrics, "metrics.")}) {
    for (const std::string& name : *group) names.push_back(unique_name(name, prefix, names));
  }
  std::rotate(names.begin() + 2, names.begin() + 3, names.end());
  return names;
}

}  // namespace ladon
