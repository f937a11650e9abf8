#include "core/sweep/search.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/config/fail.h"

namespace ladon {
namespace {

/// A search keeps its trials in memory.
constexpr std::uint64_t most_trials = 1'000'000;
constexpr const char* how_to_give_a_number =
    "a command returns one in $LADON_OUTPUT_DIR/metrics.json, and an app from run()";

}  // namespace

void Search::sample(std::uint64_t most, const Visitor& visit) const {
  constexpr std::uint64_t most_examples = 10'000;
  JobNumber number = 0;
  for (const Point& point : space_.sample(std::min(most, most_examples)))
    visit({.number = number++, .overrides = space_.job(point)});
}

JobSource::Plan Search::start(const Composition& base) {
  if (space_.parameters().empty()) {
    fail({}, "the search has no parameters",
         {"give it some in hydra.sweeper.params, or as overrides such as 'lr=tag(log,interval(1e-5,1))'"});
  }
  sweeper_ = make_sweeper_(base.whole()["hydra.sweeper"]);
  plan_ = sweeper_->start(space_.parameters(), seed_);
  plan_.parallel = std::max<std::uint64_t>(plan_.parallel, 1);
  if (plan_.trials > most_trials)
    fail({}, fmt::format("the search has more than {} trials, which is ladon's limit", most_trials));

  const Goal wanted = Goal::read(base);
  objective_ = {wanted.objective, plan_.maximizes || (wanted.direction == "maximize" && !has_sweeper_direction(base))};
  is_objective_named_ = !wanted.objective.empty();
  if (!wanted.direction.empty() && wanted.direction != objective_.direction()) {
    throw base.whole()["ladon.direction"].error(fmt::format("the sweeper is set to {}", objective_.direction()),
                                                {"a search takes its direction from hydra.sweeper.direction"});
  }
  base_ = base;
  check_direction();
  return {.jobs = plan_.trials,
          .independent_jobs = std::min(plan_.blind, plan_.trials),
          .most_at_once = plan_.parallel,
          .most_failures = plan_.most_failures,
          .goal = {objective_.metric, objective_.direction()},
          .needs_metrics = true};
}

void Search::check_direction() const {
  if (objective_.maximizes) return;
  if (const std::optional<Diagnostic> doubt = doubt_direction(base_, objective_.metric)) repository_.warn(*doubt);
}

bool Search::is_ready(JobNumber number) const {
  return number < plan_.blind || number < first_unsettled_ + plan_.parallel;
}

void Search::draw(JobEntry& job) {
  std::vector<Trial> earlier;
  if (job.number >= plan_.blind) {
    earlier.assign(trials_.begin(), trials_.begin() + static_cast<std::ptrdiff_t>(job.number));
    // The latest trials could still be running, so their losses stay hidden even if they have ended.
    for (JobNumber i = job.number - std::min(job.number, plan_.parallel - 1); i < job.number; ++i)
      earlier[i].loss.reset();
  }
  job.point = sweeper_->propose(job.number, earlier);
  job.overrides = space_.job(job.point);
  add_trial(job);
}

void Search::recall(const JobEntry& job) {
  add_trial(job);
  if (job.state == JobEntry::State::done) {
    done_earlier_.insert(job.number);
  } else {
    done_earlier_.erase(job.number);
  }
}

void Search::add_trial(const JobEntry& job) {
  if (job.point.size() != space_.parameters().size())
    fail({}, fmt::format("the record of trial #{} does not fit the search's parameters", job.number));
  if (job.number >= trials_.size()) trials_.resize(job.number + 1);
  trials_[job.number].point = job.point;
}

void Search::settle(const JobEntry& job) {
  add_trial(job);
  const double loss = job.state == JobEntry::State::done ? loss_of(job) : pruned_loss_of(job);
  trials_[job.number].loss = std::isnan(loss) ? HUGE_VAL : loss;
  while (first_unsettled_ < trials_.size() && trials_[first_unsettled_].loss) ++first_unsettled_;
}

double Search::pruned_loss_of(const JobEntry& job) const {
  if (job.state != JobEntry::State::pruned || job.metrics.empty()) return NAN;
  // Its one metric is the objective, whose name the search may not have learnt yet.
  return Objective{job.metrics.begin()->first, objective_.maximizes}.loss(job.metrics);
}

double Search::loss_of(const JobEntry& job) {
  // If this many trials lack the objective before any has had it, its name is probably misspelt.
  constexpr int most_without_objective = 3;
  for (const auto& [name, value] : job.metrics) metric_names_.insert(name);
  const std::vector<std::string> names(metric_names_.begin(), metric_names_.end());
  std::string& metric = objective_.metric;
  if (!is_objective_named_) {
    const bool had_name = !metric.empty();
    metric = names.size() == 1 ? names[0] : "";
    if (!had_name && !metric.empty()) check_direction();
  }
  if (metric.empty() && !names.empty()) {
    fail({}, "the trials have several metrics, and nothing says which to optimise",
         {suggest("", names, "add ladon.objective=NAME to that command, with one of")});
  }
  // The trials of earlier runs do not count, or a search could not go on after its program was mended.
  if (metric_names_.contains(metric) || done_earlier_.contains(job.number) ||
      ++trials_without_objective_ < most_without_objective)
    return objective_.loss(job.metrics);
  if (names.empty()) fail({}, "the trials give no number to optimise", {how_to_give_a_number});
  fail({}, fmt::format("no trial has the objective '{}'", metric),
       {suggest(metric, names, "their metrics"), "ladon.objective=NAME chooses another"});
}

void Search::conclude(const Results& results) const {
  const Results::Row* best = results.best();
  const std::string& metric = results.objective.metric;
  // A table of several metrics is ordered by a likely one, which this search has not optimised.
  if (!is_objective_named_ && results.metrics.size() > 1) return;
  if (best == nullptr) {
    std::string advice = suggest(metric, results.metrics, "their metrics");
    if (results.metrics.empty()) advice = how_to_give_a_number;
    if (std::ranges::count(results.metrics, metric) > 0) advice = fmt::format("'{}' is NaN in every trial", metric);
    throw Error(Diagnostic{.message = "no trial has given a number to optimise", .notes = {advice}});
  }
  Map params;
  for (const Override& override : parse_overrides(best->job.overrides)) {
    if (std::ranges::count(results.parameters, override.target()) > 0)
      params.set(override.prefix() + override.target(), *override.value());
  }
  write_file(results.folder / "optimization_results.yaml", to_yaml(Map{{"name", plan_.name},
                                                                       {"best_params", std::move(params)},
                                                                       {"best_value", best->job.metrics.at(metric)}}));
}

}  // namespace ladon
