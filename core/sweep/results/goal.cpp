#include "core/sweep/results/goal.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include <ladon/detail/pareto.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/sweep/sources/params.h"
#include "core/text/text.h"

namespace ladon {
namespace {

bool sounds_better_when_high(const std::string& metric) {
  std::string spaced = text::lower(metric);
  std::ranges::replace_if(spaced, [](char c) { return !text::is_letter(c) && !text::is_digit(c); }, ' ');
  const std::vector<std::string> words = text::split(spaced, ' ');
  const auto has_any = [&](std::initializer_list<std::string_view> of) {
    return std::ranges::find_first_of(words, of) != words.end();
  };
  return !has_any({"loss", "error", "stderr"}) &&
         has_any({"acc", "accuracy", "auc", "auroc", "bleu", "f1", "fitness", "iou", "miou", "precision", "psnr", "r2",
                  "recall", "return", "reward", "rouge", "score", "success", "throughput"});
}

/// A setting that is null, one word or a list of words.
std::vector<std::string> words_in(const Config& node) {
  if (node.value().is_null() || node.value() == "") return {};
  std::vector<std::string> words;
  for (const Config& word : node.value().is_list() ? node.elements() : std::vector{node}) {
    if (word.value().is_container() || word.value().is_null() || word.value() == "")
      throw word.error("expected a name or a list of names, found " + found(word.value()));
    words.push_back(python::str(word.value()));
  }
  return words;
}

std::vector<std::string> objectives_in(const Config& node) {
  std::vector<std::string> names = words_in(node);
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1)
      throw node.error(fmt::format("'{}' is named twice", text::printable(name)));
  }
  return names;
}

std::vector<std::string> directions_in(const Config& node, const std::vector<std::string>& objectives) {
  const std::vector<std::string> known = {"minimize", "maximize"};
  std::vector<std::string> directions = words_in(node);
  for (std::string& direction : directions) {
    // Python's enums are also written with their class in front, as in Direction.maximize.
    const std::string word = std::exchange(direction, direction.substr(direction.find('.') + 1));
    if (std::ranges::count(known, direction) == 0)
      throw node.error("expected one of minimize, maximize, found " + found(word), {did_you_mean(word, known)});
  }
  if (directions.size() > 1 && !objectives.empty() && directions.size() != objectives.size()) {
    throw node.error(fmt::format("expected one direction for each objective, found {} for {}", directions.size(),
                                 text::printable(text::join(objectives, ", "))));
  }
  return directions;
}

}  // namespace

std::vector<std::string> optimized_metrics(const Composition& composition) try {
  constexpr const char* key = "optimized_metric";
  if (!composition.root.map().contains(key)) return {};
  const Config named = composition.job()[key];
  if (!named.value().is_string() && !named.value().is_list()) return {};
  return objectives_in(named);
} catch (const ConfigError&) {
  return {};  // The name may also refer to a value that only the jobs have.
}

Goal Goal::read(const Composition& composition) {
  const auto setting = [config = composition.whole()](const char* key) {
    const std::optional<Config> node = config.find(key);
    return node && !node->written().is_missing() ? *node : Config(Value());
  };
  Goal goal{objectives_in(setting("ladon.objective"))};
  if (goal.objectives.empty()) goal.objectives = optimized_metrics(composition);
  goal.directions = directions_in(setting("ladon.direction"), goal.objectives);
  return goal;
}

void Goal::change(const std::vector<Override>& overrides) {
  const auto node_of = [](const Override& override) {
    Value value = *override.value();
    value.set_origin(override.origin);
    return Config(std::move(value));
  };
  for (const Override& override : overrides) {
    if ((override.key != "ladon.objective" && override.key != "ladon.direction") || override.value() == nullptr ||
        words_in(node_of(override)).empty()) {
      fail(override.origin, "--report takes only ladon.objective=METRIC and ladon.direction=minimize or maximize",
           {"each may be a list, as in ladon.objective=[loss,time]; ladon.sweep.replicates=[KEY] regroups the jobs"});
    }
    if (override.key != "ladon.objective") continue;
    // A metric that was an objective before keeps its direction.
    Goal next{objectives_in(node_of(override))};
    for (const std::string& name : next.objectives) {
      const auto earlier = std::ranges::find(objectives, name);
      next.directions.push_back(
          earlier != objectives.end() ? direction_of(static_cast<std::size_t>(earlier - objectives.begin())) : "");
    }
    *this = std::move(next);
  }
  for (const Override& override : overrides) {
    if (override.key == "ladon.direction") directions = directions_in(node_of(override), objectives);
  }
}

std::size_t Goal::count() const { return std::max<std::size_t>({objectives.size(), directions.size(), 1}); }

std::string Goal::direction_of(std::size_t objective) const {
  return directions.empty() ? "" : directions[std::min(objective, directions.size() - 1)];
}

std::vector<Objective> Objective::choose(const Goal& goal, const std::set<std::string>& metrics) {
  std::vector<Objective> objectives;
  for (std::size_t i = 0; i < goal.count(); ++i) {
    std::string metric = i < goal.objectives.size() ? goal.objectives[i] : "";
    if (metric.empty() && goal.count() > 1) metric = fmt::format("objective_{}", i);
    if (metric.empty() && metrics.size() == 1) metric = *metrics.begin();
    for (const char* usual : {"loss", "score", "objective"}) {
      if (metric.empty() && metrics.contains(usual)) metric = usual;
    }
    const std::string direction = goal.direction_of(i);
    objectives.push_back({metric, direction.empty() ? sounds_better_when_high(metric) : direction == "maximize"});
  }
  return objectives;
}

double Objective::loss(const Metrics& metrics) const {
  const auto found = metrics.find(metric);
  if (found == metrics.end()) return NAN;
  return maximizes ? -found->second : found->second;
}

std::vector<std::size_t> front_numbers(const std::vector<Objective>& objectives,
                                       std::span<const Metrics* const> contenders) {
  std::vector<std::size_t> numbers(contenders.size());
  if (objectives.size() < 2) return numbers;
  std::vector<std::size_t> places;
  std::vector<std::vector<double>> points;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    if (contenders[i] == nullptr) continue;
    std::vector<double> losses;
    for (const Objective& objective : objectives) losses.push_back(objective.loss(*contenders[i]));
    if (std::ranges::any_of(losses, [](double loss) { return std::isnan(loss); })) continue;
    places.push_back(i);
    points.push_back(std::move(losses));
  }
  const std::vector<std::vector<std::size_t>> fronts = detail::pareto_fronts(points);
  for (std::size_t front = 0; front < fronts.size(); ++front) {
    for (const std::size_t point : fronts[front]) numbers[places[point]] = front + 1;
  }
  return numbers;
}

bool has_sweeper_direction(const Composition& base) {
  const std::optional<Config> direction = base.whole().find("hydra.sweeper.direction");
  return direction && is_set_by_user(*direction);
}

std::optional<Diagnostic> doubt_direction(const Composition& base, const std::string& metric) {
  if (has_sweeper_direction(base) || !Goal::read(base).directions.empty() || !sounds_better_when_high(metric))
    return std::nullopt;
  const char* key = base.whole().contains("hydra.sweeper.direction") ? "hydra.sweeper.direction" : "ladon.direction";
  return Diagnostic{
      .message = fmt::format("the search minimises '{}', since no direction is set", metric),
      .notes = {fmt::format("a grid would maximise it; add {}=maximize, or =minimize if that is meant", key)}};
}

}  // namespace ladon
