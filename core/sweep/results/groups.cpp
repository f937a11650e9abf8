#include "core/sweep/results/groups.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/compose/override.h"
#include "core/sweep/results/table.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using State = JobEntry::State;

bool is_replicate(const Results& results, const std::string& key) {
  return std::ranges::count(results.replicates, key) > 0;
}

/// A row's values, parted into its setting and what makes it a replicate of that.
struct PartedValues {
  List setting;
  List replicate;

  PartedValues(const Results& results, const Results::Row& row) {
    for (std::size_t i = 0; i < row.values.size(); ++i)
      (is_replicate(results, results.parameters[i]) ? replicate : setting).push_back(row.values[i]);
  }
};

std::string identity_of(const List& values) { return Element::exactly(values).text; }

/// Why a job does not count in its group; empty if it does.
std::string why_left_out(const Results& results, const JobEntry& job) {
  if (job.state != State::done) return std::string(name_of(job.state));
  for (const Objective& objective : results.objectives) {
    if (objective.metric.empty()) continue;
    if (!job.metrics.contains(objective.metric)) return "without " + objective.metric;
    if (std::isnan(objective.loss(job.metrics))) return "NaN";
  }
  return "";
}

void summarize(const Results& results, JobGroup& group) {
  std::map<std::string, std::size_t> reasons;
  for (const std::size_t row : group.rows) {
    const std::string reason = why_left_out(results, results.rows[row].job);
    ++(reason.empty() ? group.count : reasons[reason]);
  }
  for (const auto& [reason, jobs] : reasons)
    group.left_out += fmt::format("{}{} {}", group.left_out.empty() ? "" : ", ", jobs, reason);

  for (const std::string& name : results.metrics) {
    std::vector<double> numbers;
    for (const std::size_t row : group.rows) {
      const JobEntry& job = results.rows[row].job;
      if (job.state == State::done && job.metrics.contains(name)) numbers.push_back(job.metrics.at(name));
    }
    group.metrics.push_back(Summary::of(numbers));
  }
}

/// The first objective's loss for each replicate that counts, in a fixed order. Jobs with equal values, as when a
/// search draws a point twice, are no independent measurements, so they give one loss together.
std::vector<double> replicate_losses(const Results& results, const JobGroup& group) {
  std::map<std::string, std::vector<double>> repeats;
  for (const std::size_t index : group.rows) {
    const Results::Row& row = results.rows[index];
    if (why_left_out(results, row.job).empty())
      repeats[identity_of(PartedValues(results, row).replicate)].push_back(results.objectives[0].loss(row.job.metrics));
  }
  std::vector<double> losses;
  for (const auto& [replicate, each] : repeats) losses.push_back(Summary::of(each).mean);
  return losses;
}

/// A pruned job or a trial needs a result for each replicate of its own cohort, whatever other runs have.
void mark_cut_short(const Results& results, std::vector<JobGroup>& groups) {
  const auto replicate_of = [&](const Results::Row& row) { return identity_of(PartedValues(results, row).replicate); };
  std::map<std::size_t, std::set<std::string>> needed;
  for (const Results::Row& row : results.rows) needed[row.cohort].insert(replicate_of(row));
  for (JobGroup& group : groups) {
    std::set<std::string> counted;
    std::set<std::size_t> cohorts;
    for (const std::size_t index : group.rows) {
      const Results::Row& row = results.rows[index];
      if (why_left_out(results, row.job).empty()) counted.insert(replicate_of(row));
      if (row.job.state == State::pruned || !row.job.point.empty()) cohorts.insert(row.cohort);
    }
    group.is_cut_short = std::ranges::any_of(
        cohorts, [&](std::size_t cohort) { return !std::ranges::includes(counted, needed.at(cohort)); });
  }
}

Metrics means_of(const Results& results, const JobGroup& group) {
  Metrics means;
  for (std::size_t i = 0; i < group.metrics.size(); ++i) means[results.metrics[i]] = group.metrics[i].mean;
  return means;
}

void rank_groups(const Results& results, std::vector<JobGroup>& groups) {
  std::vector<Metrics> means;
  std::vector<const Metrics*> contenders;
  for (const JobGroup& group : groups) means.push_back(means_of(results, group));
  for (std::size_t i = 0; i < groups.size(); ++i) contenders.push_back(groups[i].is_cut_short ? nullptr : &means[i]);
  const std::vector<std::size_t> fronts = front_numbers(results.objectives, contenders);

  std::vector<std::tuple<bool, bool, bool, std::size_t, double, std::size_t>> ranks;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    groups[i].front = fronts[i];
    const double loss = results.objectives[0].loss(means[i]);
    ranks.emplace_back(std::isnan(loss), groups[i].is_cut_short, fronts[i] == 0, fronts[i], std::isnan(loss) ? 0 : loss,
                       i);
  }
  std::ranges::sort(ranks);
  std::vector<JobGroup> ranked;
  for (const auto& rank : ranks) ranked.push_back(std::move(groups[std::get<5>(rank)]));
  groups = std::move(ranked);
}

std::optional<Lead> lead_of(const Results& results, const std::vector<JobGroup>& groups) {
  if (results.objectives.size() > 1 || groups.size() < 2 || groups[1].is_cut_short) return std::nullopt;
  const auto loss = [&](const JobGroup& group) { return results.objectives[0].loss(means_of(results, group)); };
  const double difference = loss(groups[1]) - loss(groups[0]);
  if (!std::isfinite(difference)) return std::nullopt;
  const std::vector<double> first = replicate_losses(results, groups[0]);
  const std::vector<double> second = replicate_losses(results, groups[1]);
  return Lead{difference, margin_of_difference(Summary::of(first), Summary::of(second)), first == second};
}

/// The parameters in which the best two settings differ.
std::vector<std::string> contested_keys(const Groups& groups) {
  std::vector<std::string> keys;
  for (std::size_t i = 0; i < groups.parameters.size(); ++i) {
    if (identity_of({groups.groups[0].values[i]}) != identity_of({groups.groups[1].values[i]}))
      keys.push_back(groups.parameters[i]);
  }
  return keys;
}

}  // namespace

Groups Groups::of(const Results& results) {
  Groups all{.parameters = results.parameters};
  std::erase_if(all.parameters, [&](const std::string& key) { return is_replicate(results, key); });

  std::vector<std::size_t> order(results.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t row) { return results.rows[row].job.number; });
  std::map<std::string, std::size_t> places;
  for (const std::size_t row : order) {
    List setting = PartedValues(results, results.rows[row]).setting;
    const auto [place, is_new] = places.try_emplace(identity_of(setting), all.groups.size());
    if (is_new) all.groups.push_back({.values = std::move(setting)});
    all.groups[place->second].rows.push_back(row);
  }

  for (JobGroup& group : all.groups) summarize(results, group);
  mark_cut_short(results, all.groups);
  rank_groups(results, all.groups);
  all.lead = lead_of(results, all.groups);
  return all;
}

bool Groups::has_replicates() const {
  return std::ranges::any_of(groups, [](const JobGroup& group) { return group.rows.size() > 1; });
}

std::string spell_setting(const Groups& groups, const JobGroup& group) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < group.values.size(); ++i)
    parts.push_back(groups.parameters[i] + "=" + brief_value(group.values[i]));
  return text::join(parts, " ");
}

std::vector<std::string> noise_verdict(const Results& results, const Groups& groups) {
  if (!groups.lead) return {};
  const Lead& lead = *groups.lead;
  const std::string keys = text::join(results.replicates, " or ");
  std::vector<std::string> lines;
  if (!lead.is_known()) {
    lines.emplace_back("The best two cannot be compared until each has two replicates.");
  } else if (lead.margin == 0) {
    lines.push_back(fmt::format("The best two differ by {:.3g}, and neither changes with {}: does the job use it?",
                                lead.difference, keys));
  } else if (lead.is_exact_tie) {
    lines.push_back(fmt::format("The best two have the same result for each {}: does the job use {}?", keys,
                                text::join(contested_keys(groups), " and ")));
  } else {
    lines.push_back(fmt::format("The best two {}: they differ by {:.3g} ± {:.3g} (95% confidence).",
                                lead.is_within_noise() ? "are within the noise" : "are clearly apart", lead.difference,
                                lead.margin));
  }
  for (const JobGroup& group : std::span(groups.groups).first(2)) {
    if (!group.left_out.empty())
      lines.push_back(fmt::format("The mean of {} leaves out jobs: {}.", spell_setting(groups, group), group.left_out));
  }
  return lines;
}

}  // namespace ladon
