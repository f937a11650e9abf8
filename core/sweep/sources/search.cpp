#include "core/sweep/sources/search.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/sweep/results/optimum.h"
#include "core/sweep/results/statistics.h"
#include "core/sweep/sources/grid.h"
#include "core/sweep/sources/replicates.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// A search keeps its trials in memory.
constexpr std::uint64_t most_trials = 1'000'000;
constexpr const char* how_to_give_a_number =
    "a command returns one in $LADON_OUTPUT_DIR/metrics.json, and an app from run()";
constexpr const char* how_to_name_objectives =
    "ladon.objective=[A,B] names a metric for each direction, in the same order";

std::vector<Diagnostic> doubt_seeds(const Space& space, const Composition& base) {
  const std::optional<std::vector<std::string>> named = named_replicates(base);
  if (named && named->empty()) return {};
  std::vector<Diagnostic> warnings;
  for (const Dimension& parameter : space.parameters()) {
    if (!sounds_like_seed(parameter.name)) continue;
    std::vector<std::string> keys = space.replicate_keys();
    keys.push_back(parameter.name);
    warnings.push_back(
        {.message = fmt::format("the search treats '{}' as a parameter, so it looks for a lucky seed", parameter.name),
         .notes = {fmt::format("to run each trial with every seed and optimise the mean, start it with {}",
                               replicates_override(keys))}});
  }
  return warnings;
}

}  // namespace

void Search::sample(std::uint64_t most, const Visitor& visit) const {
  constexpr std::uint64_t most_examples = 10'000;
  most = std::min(most, most_examples);
  const std::vector<Point> points = space_.sample(most);
  for (JobNumber i = 0; i < std::max<std::uint64_t>(points.size(), std::min(space_.replicates(), most)); ++i)
    visit({.number = i, .overrides = space_.job(points[i % points.size()], i % space_.replicates())});
}

std::vector<Diagnostic> Search::doubts(const Composition& base) const {
  std::vector<Diagnostic> warnings = doubt_seeds(space_, base);
  std::ranges::move(idle_replicates(base, space_.keys()), std::back_inserter(warnings));
  // Only its code knows the direction of a sweeper that has no such setting.
  if (const Goal goal = Goal::read(base);
      goal.objectives.size() == 1 && base.whole().contains("hydra.sweeper.direction")) {
    if (const std::optional<Diagnostic> doubt = doubt_direction(base, goal.objectives[0])) warnings.push_back(*doubt);
  }
  return warnings;
}

void Search::draw_alone(JobEntry& job) const {
  fail({}, fmt::format("the search has not drawn trial #{} yet", job.number));
}

void Search::grow(const Override& override, SweepRecord&) {
  fail(override.origin, "a resumed search keeps its parameters and its replicates",
       {"hydra.sweeper.n_trials=N gives it more trials; start a new search to change the rest"});
}

void Search::check_earlier_replicates(const std::vector<std::string>& keys) const {
  if (keys == space_.replicate_keys()) return;
  fail({}, "a resumed search keeps its replicates",
       {fmt::format("it began with {}; start a new search to change them", replicates_override(keys))});
}

JobSource::Plan Search::start(const Composition& base) {
  if (space_.parameters().empty()) {
    fail({}, "the search has no parameters",
         {"give it some in hydra.sweeper.params, or as overrides such as 'lr=tag(log,interval(1e-5,1))'"});
  }
  sweeper_ = make_sweeper_(base.whole()["hydra.sweeper"]);
  plan_ = sweeper_->start(space_.parameters(), seed_);
  if (plan_.trials > most_trials)
    fail({}, fmt::format("the search has more than {} trials, which is ladon's limit", most_trials));
  plan_.parallel = std::clamp<std::uint64_t>(plan_.parallel, 1, most_trials);
  const std::uint64_t replicates = space_.replicates();
  if (plan_.trials * replicates > Grid::most_jobs)
    fail({}, fmt::format("the search has more than {} jobs, which is ladon's limit", Grid::most_jobs));

  base_ = base;
  choose_objectives();
  for (const Diagnostic& warning : doubt_seeds(space_, base)) repository_.warn(warning);
  for (const Diagnostic& warning : idle_replicates(base, space_.keys())) repository_.warn(warning);
  check_direction();

  Plan plan{.jobs = plan_.trials * replicates,
            .independent_jobs = std::min(plan_.blind, plan_.trials) * replicates,
            .most_at_once = plan_.parallel * replicates,
            .replicates = space_.replicate_keys(),
            .needs_metrics = true};
  if (plan_.most_failures) plan.most_failures = std::min(*plan_.most_failures, plan_.trials) * replicates;
  for (const Objective& objective : objectives_) {
    if (is_objective_named_) plan.goal.objectives.push_back(objective.metric);
    plan.goal.directions.emplace_back(objective.direction());
  }
  return plan;
}

void Search::choose_objectives() {
  const Goal wanted = Goal::read(base_);
  std::vector<bool> maximizes = plan_.maximizes_each.empty() ? std::vector{plan_.maximizes} : plan_.maximizes_each;
  if (wanted.count() != maximizes.size() && (wanted.count() > 1 || !wanted.objectives.empty())) {
    std::vector<std::string> likely;
    for (const Objective& objective : Objective::choose(wanted, {})) likely.emplace_back(objective.direction());
    const std::string list = text::shell_quote(fmt::format("hydra.sweeper.direction=[{}]", text::join(likely, ",")));
    const auto plural = [](std::size_t count) { return count == 1 ? "" : "s"; };
    fail({},
         fmt::format("the search has {} objective{}, and its sweeper has {} direction{}", wanted.count(),
                     plural(wanted.count()), maximizes.size(), plural(maximizes.size())),
         {maximizes.size() > wanted.count()                   ? how_to_name_objectives
          : base_.whole().contains("hydra.sweeper.direction") ? "give a direction for each, as in " + list
                                                              : "hydra/sweeper=optuna follows several objectives"});
  }
  if (maximizes.size() == 1 && wanted.direction_of(0) == "maximize" && !has_sweeper_direction(base_))
    maximizes[0] = true;

  Goal goal{wanted.objectives};
  for (const bool each : maximizes) goal.directions.emplace_back(Objective{.maximizes = each}.direction());
  for (std::size_t i = 0; i < maximizes.size(); ++i) {
    if (wanted.directions.empty() || wanted.direction_of(i) == goal.directions[i]) continue;
    throw base_.whole()["ladon.direction"].error("the sweeper is set to " + text::join(goal.directions, ", "),
                                                 {"a search takes its direction from hydra.sweeper.direction"});
  }
  objectives_ = Objective::choose(goal, {});
  is_objective_named_ = !wanted.objectives.empty();
}

void Search::check_direction() const {
  if (objectives_.size() > 1 || objectives_[0].maximizes) return;
  if (const std::optional<Diagnostic> doubt = doubt_direction(base_, objectives_[0].metric)) repository_.warn(*doubt);
}

bool Search::is_ready(JobNumber number) const {
  return trial_of(number) < plan_.blind || trial_of(number) < first_unsettled_ + plan_.parallel;
}

void Search::draw(JobEntry& job) {
  const std::uint64_t trial = trial_of(job.number);
  if (trial < trials_.size() && !trials_[trial].point.empty()) {
    job.point = trials_[trial].point;
  } else {
    std::vector<Trial> earlier;
    if (trial >= plan_.blind) {
      earlier.assign(trials_.begin(), trials_.begin() + static_cast<std::ptrdiff_t>(trial));
      // The latest trials could still be running, so their losses stay hidden even if they have ended.
      for (std::uint64_t i = trial - std::min(trial, plan_.parallel - 1); i < trial; ++i)
        earlier[i] = {earlier[i].point};
    }
    job.point = sweeper_->propose(trial, earlier);
  }
  job.overrides = space_.job(job.point, job.number % space_.replicates());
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
  const std::uint64_t trial = trial_of(job.number);
  if (trial >= trials_.size()) trials_.resize(trial + 1);
  trials_[trial].point = job.point;
}

void Search::settle(const JobEntry& job) {
  add_trial(job);
  const std::uint64_t trial = trial_of(job.number);
  Losses losses = losses_of(job);
  std::map<JobNumber, Losses>& jobs = settled_jobs_[trial];
  jobs[job.number] = std::move(losses);
  if (jobs.size() < space_.replicates()) return;
  score(trials_[trial], jobs);
  settled_jobs_.erase(trial);
  while (first_unsettled_ < trials_.size() && trials_[first_unsettled_].loss) ++first_unsettled_;
}

Search::Losses Search::losses_of(const JobEntry& job) {
  if (job.state == JobEntry::State::done) check_objectives(job);
  Losses losses;
  for (Objective objective : objectives_) {
    if (job.state == JobEntry::State::pruned) {
      // Its one metric is the objective, whose name the search may not have learnt yet. It has none if it never ran.
      if (!job.metrics.empty()) objective.metric = job.metrics.begin()->first;
      losses.push_back(objective.loss(job.metrics));
    } else {
      const double loss = job.state == JobEntry::State::done ? objective.loss(job.metrics) : NAN;
      losses.push_back(std::isnan(loss) ? HUGE_VAL : loss);
    }
  }
  return losses;
}

void Search::score(Trial& trial, const std::map<JobNumber, Losses>& jobs) const {
  Losses means;
  for (std::size_t i = 0; i < objectives_.size(); ++i) {
    std::vector<double> replicates;
    for (const auto& [number, losses] : jobs) replicates.push_back(losses[i]);
    means.push_back(Summary::of(replicates).mean);
  }
  if (std::ranges::any_of(means, [](double mean) { return !(mean < HUGE_VAL); })) std::ranges::fill(means, HUGE_VAL);
  trial.loss = means[0];
  if (means.size() > 1) trial.losses = std::move(means);
}

void Search::check_objectives(const JobEntry& job) {
  // If this many jobs lack an objective before any has had it, its name is probably misspelt.
  constexpr int most_without_objective = 3;
  for (const auto& [name, value] : job.metrics) metric_names_.insert(name);
  const std::vector<std::string> names(metric_names_.begin(), metric_names_.end());
  if (!is_objective_named_ && objectives_.size() == 1) {
    std::string& metric = objectives_[0].metric;
    const bool had_name = !metric.empty();
    metric = names.size() == 1 ? names[0] : "";
    if (!had_name && !metric.empty()) check_direction();
  }
  const auto absent = std::ranges::find_if(
      objectives_, [&](const Objective& objective) { return !metric_names_.contains(objective.metric); });
  if (absent == objectives_.end()) return;
  if (!is_objective_named_ && !names.empty() && objectives_.size() == 1) {
    fail({}, "the trials have several metrics, and nothing says which to optimise",
         {suggest("", names, "add ladon.objective=NAME to that command, with one of")});
  }
  if (!is_objective_named_ && !names.empty()) {
    fail({},
         fmt::format("the search has {} directions, and nothing says which metrics they are for", objectives_.size()),
         {how_to_name_objectives, suggest("", names, "their metrics")});
  }
  // The jobs of earlier runs do not count, or a search could not go on after its program was mended.
  if (done_earlier_.contains(job.number) || ++jobs_without_objective_ < most_without_objective) return;
  if (names.empty()) fail({}, "the trials give no number to optimise", {how_to_give_a_number});
  fail({}, fmt::format("no trial has the objective '{}'", absent->metric),
       {suggest(absent->metric, names, "their metrics"), "ladon.objective=NAME chooses another"});
}

void Search::conclude(const Results& results) const {
  // A table of several metrics is ordered by a likely one, which this search has not optimised.
  if (!is_objective_named_ && objectives_.size() == 1 && results.metrics.size() > 1) return;
  if (const std::optional<Map> optimum = describe_optimum(results, plan_.name))
    return write_file(results.folder / "optimization_results.yaml", to_yaml(*optimum));

  std::string advice = how_to_give_a_number;
  if (!results.metrics.empty()) {
    const std::string* absent = results.absent_objective();
    advice = absent != nullptr           ? suggest(*absent, results.metrics, "their metrics")
             : results.best() == nullptr ? fmt::format("'{}' is NaN in every trial", results.objectives[0].metric)
                                         : "each trial has a replicate that is not done, or an objective that is NaN";
  }
  if (results.count(JobEntry::State::done) == 0 && results.count(JobEntry::State::pruned) > 0)
    advice = "none has run to its end; --rerun N runs a pruned one again";
  throw Error(Diagnostic{.message = "no trial has given a number to optimise", .notes = {advice}});
}

}  // namespace ladon
