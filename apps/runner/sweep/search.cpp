#include "apps/runner/sweep/search.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/config/fail.h"

namespace ladon {
namespace {

/// A search keeps its trials in memory.
constexpr std::uint64_t most_trials = 1'000'000;

}  // namespace

Search::Search(const SweepPlan& sweep) : space_(*sweep.space()) {
  const Config node = sweep.base().whole()["hydra.sweeper"];
  if (space_.parameters().empty()) {
    fail({}, "the search has no parameters",
         {"give it some in hydra.sweeper.params, or as overrides such as 'lr=tag(log,interval(1e-5,1))'"});
  }
  sweeper_ = sweep.runnable().registry->instantiate<Sweeper>(node);
  plan_ = sweeper_->start(space_.parameters(), sweep.record().seed);
  plan_.parallel = std::max<std::uint64_t>(plan_.parallel, 1);
  if (plan_.trials > most_trials)
    fail({}, fmt::format("the search has more than {} trials, which is ladon's limit", most_trials));

  const Goal wanted = read_goal(sweep.base());
  objective_ = wanted.objective;
  if (!wanted.direction.empty() && wanted.direction != goal().direction) {
    throw sweep.base().whole()["ladon.direction"].error(fmt::format("the sweeper is set to {}", goal().direction),
                                                        {"a search takes its direction from hydra.sweeper.direction"});
  }
}

bool Search::can_propose(JobNumber number) {
  while (settled_ < trials_.size() && trials_[settled_].loss) ++settled_;
  return number < plan_.blind || number < settled_ + plan_.parallel;
}

void Search::propose(JobEntry& job) {
  std::vector<Trial> earlier;
  if (job.number >= plan_.blind) {
    earlier.assign(trials_.begin(), trials_.begin() + static_cast<std::ptrdiff_t>(job.number));
    for (JobNumber i = job.number - std::min(job.number, plan_.parallel - 1); i < job.number; ++i)
      earlier[i].loss.reset();
  }
  job.point = sweeper_->propose(job.number, earlier);
  job.overrides = space_.job(job.point);
  recall(job);
}

void Search::recall(const JobEntry& job) {
  if (job.point.size() != space_.parameters().size())
    fail({}, fmt::format("the record of trial #{} does not fit the search's parameters", job.number));
  if (job.number >= trials_.size()) trials_.resize(job.number + 1);
  trials_[job.number].point = job.point;
}

void Search::settle(const JobEntry& job) {
  recall(job);
  trials_[job.number].loss = job.state == JobEntry::State::done ? loss_of(job) : HUGE_VAL;
}

double Search::loss_of(const JobEntry& job) {
  constexpr int most_misses = 3;  // Before any trial has had the objective, which is then likely misspelt.
  if (objective_.empty() && job.metrics.size() == 1) objective_ = job.metrics.begin()->first;
  if (const auto found = job.metrics.find(objective_); found != job.metrics.end()) {
    has_seen_objective_ = true;
    return std::isnan(found->second) ? HUGE_VAL : plan_.maximizes ? -found->second : found->second;
  }

  std::vector<std::string> names;
  for (const auto& [name, value] : job.metrics) names.push_back(name);
  if (objective_.empty() && !names.empty()) {
    fail({}, fmt::format("trial #{} has several metrics, and nothing says which to optimise", job.number),
         {suggest("", names, "add ladon.objective=NAME to that command, with one of")});
  }
  if (!has_seen_objective_ && ++misses_ >= most_misses) {
    if (names.empty()) {
      fail({}, "the trials give no number to optimise",
           {"a command returns one in $LADON_OUTPUT_DIR/metrics.json, and an app from run()"});
    }
    fail({}, fmt::format("no trial has the objective '{}'", objective_),
         {suggest(objective_, names, "their metrics"), "ladon.objective=NAME chooses another"});
  }
  return HUGE_VAL;
}

bool Search::write_best(const Results& results) const {
  const Results::Row* best = results.best();
  if (best == nullptr) return false;
  Map params;
  for (const Override& override : parse_overrides(best->job.overrides)) {
    if (std::ranges::count(results.parameters, override.target()) > 0)
      params.set(override.prefix() + override.target(), *override.value());
  }
  write_file(results.folder / "optimization_results.yaml",
             to_yaml(Map{{"name", plan_.name},
                         {"best_params", std::move(params)},
                         {"best_value", best->job.metrics.at(results.objective)}}));
  return true;
}

}  // namespace ladon
