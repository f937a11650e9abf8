#include "core/sweep/pruning/referee.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr std::string_view best_prefix = "best_";

template <class Value>
std::set<std::string> names_in(const std::map<std::string, Value>& map) {
  std::set<std::string> names;
  for (const auto& [name, value] : map) names.insert(name);
  return names;
}

}  // namespace

Referee::Referee(const std::filesystem::path& sweep, const SweepRecord& record, const SweepSettings& settings,
                 std::shared_ptr<const Pruner> pruner, const JobEntry& job)
    : goal_(record.goal),
      settings_(settings),
      pruner_(job.earlier.empty() ? std::move(pruner) : nullptr),
      contest_(sweep, job, record.replicates),
      follower_(sweep / job.folder, settings.prune_by),
      curve_file_(CurveRecord::file(sweep, job.number)) {
  contest_.refresh();
  choose_objective(contest_.any_result() != nullptr ? names_in(*contest_.any_result()) : std::set<std::string>());
}

void Referee::choose_objective(const std::set<std::string>& metrics) {
  objective_ = Objective::choose(goal_, metrics)[0];
  if (objective_.metric.empty()) return;
  const std::string header =
      text::printable(fmt::format("{} ({}) by {}", objective_.metric, settings_.prune_on, settings_.prune_by));
  curve_ = CurveRecord::read(curve_file_);
  if (curve_.header != header) curve_ = {header};
  if (!curve_.points.empty()) latest_ = curve_.points.back();
}

/// An objective that has no name is one of a job's results, so a job that is done has to show which. Before that, a
/// file's only column will do, unless its name is at odds with the direction.
void Referee::infer_objective(CurveFollower::Points& points) {
  contest_.refresh();
  const std::set<std::string> columns = names_in(points);
  if (const Metrics* result = contest_.any_result()) {
    choose_objective(names_in(*result));
  } else if (columns.size() == 1 &&
             Objective::choose({}, columns)[0].maximizes == Objective::choose(goal_, columns)[0].maximizes) {
    choose_objective(columns);
  }
  if (objective_.metric.empty()) return;
  follower_.rewind();
  points = follower_.look();
}

std::vector<std::string> Referee::column_names() const {
  if (!settings_.prune_on.empty()) return {settings_.prune_on};
  if (!objective_.metric.starts_with(best_prefix)) return {objective_.metric};
  return {objective_.metric, objective_.metric.substr(best_prefix.size())};
}

/// Returns whether the curve has grown.
bool Referee::record(const CurveFollower::Points& points) {
  columns_.merge(names_in(points));
  const std::vector<std::string> names = column_names();
  const auto name = std::ranges::find_if(names, [&](const std::string& each) { return points.contains(each); });
  if (name == names.end() || (!settings_.prune_by.empty() && follower_.lacks_chosen_step())) return false;

  bool has_grown = false;
  for (Curves::Point point : points.at(*name)) {
    if (latest_ && point.step <= latest_->step) continue;  // A job that is resumed repeats some steps.
    if (latest_ && objective_.metric.starts_with(best_prefix))
      point.value =
          objective_.maximizes ? std::fmax(point.value, latest_->value) : std::fmin(point.value, latest_->value);
    latest_ = point;
    has_grown = curve_.add(point) || has_grown;
  }
  if (has_grown) curve_.write(curve_file_);
  return has_grown;
}

Referee::Verdict Referee::verdict(std::string reason) const {
  return {std::move(reason), latest_ ? Metrics{{objective_.metric, latest_->value}} : Metrics()};
}

std::optional<Referee::Verdict> Referee::follow_siblings() const {
  const std::optional<JobNumber> sibling = contest_.pruned_sibling();
  if (!sibling || !pruner_) return std::nullopt;
  return verdict(fmt::format("pruned with its replicate #{}", *sibling));
}

std::optional<Referee::Verdict> Referee::look() {
  CurveFollower::Points points = follower_.look();
  if (!points.empty() && objective_.metric.empty()) infer_objective(points);
  if (objective_.metric.empty() || !record(points) || !pruner_) return std::nullopt;

  contest_.refresh();
  if (std::optional<Verdict> shared = follow_siblings()) return shared;
  if (!contest_.is_lost(*pruner_, curve_, objective_)) return std::nullopt;
  return verdict(fmt::format("pruned at {} {}, with {} at {:.6g}",
                             settings_.prune_by.empty() ? "step" : settings_.prune_by, latest_->step, objective_.metric,
                             latest_->value));
}

std::string Referee::conclude(const Metrics& result) {
  if (objective_.metric.empty()) {
    choose_objective(names_in(result));
    follower_.rewind();
  }
  if (objective_.metric.empty()) return "nothing says which metric is the objective\n  add ladon.objective=NAME";
  record(follower_.last_look());
  if (latest_) {
    if (latest_->step > curve_.points.back().step) curve_.points.push_back(*latest_);
    curve_.write(curve_file_);
    return "";
  }

  if (columns_.empty()) return "it has logged no rows in metrics.csv";
  const std::vector<std::string> columns(columns_.begin(), columns_.end());
  const bool lacks_step = !settings_.prune_by.empty() && follower_.lacks_chosen_step();
  const std::string missing = lacks_step ? settings_.prune_by : column_names().back();
  return Diagnostic{.message = fmt::format("its metrics.csv has no column '{}'", missing),
                    .notes = {suggest(missing, columns, "its columns"),
                              lacks_step ? "ladon.sweep.prune_by names the column that counts the steps"
                                         : "ladon.sweep.prune_on=COLUMN names the one that holds the objective"}}
      .str();
}

}  // namespace ladon
