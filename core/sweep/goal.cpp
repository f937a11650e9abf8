#include "core/sweep/goal.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/sweep/params.h"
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

}  // namespace

Goal Goal::read(const Composition& composition) {
  const Config config = composition.whole();
  Goal goal{config.get<std::string>("ladon.objective", ""), config.get<std::string>("ladon.direction", "")};
  const std::optional<Config> named = composition.job().find("optimized_metric");
  if (!goal.objective.empty() || !named || named->written().is_missing()) return goal;
  try {
    if (named->value().is_string()) goal.objective = named->value().string();
  } catch (const ConfigError&) {
    return goal;  // The name may refer to a value that only the jobs have.
  }
  return goal;
}

void Goal::change(const std::vector<Override>& overrides) {
  for (const Override& override : overrides) {
    const std::string value = override.value() != nullptr ? python::str(*override.value()) : "";
    if (override.key == "ladon.objective" && !value.empty()) {
      *this = {value, value == objective ? direction : ""};
    } else if (override.key != "ladon.direction" || (value != "minimize" && value != "maximize")) {
      fail(override.origin, "--report takes only ladon.objective=METRIC and ladon.direction=minimize or maximize");
    }
  }
  for (const Override& override : overrides) {
    if (override.key == "ladon.direction") direction = override.value()->string();
  }
}

Objective Objective::choose(const Goal& goal, const std::set<std::string>& metrics) {
  std::string metric = goal.objective;
  if (metric.empty() && metrics.size() == 1) metric = *metrics.begin();
  for (const char* usual : {"loss", "score"}) {
    if (metric.empty() && metrics.contains(usual)) metric = usual;
  }
  return {metric, goal.direction.empty() ? sounds_better_when_high(metric) : goal.direction == "maximize"};
}

double Objective::loss(const Metrics& metrics) const {
  const auto found = metrics.find(metric);
  if (found == metrics.end()) return NAN;
  return maximizes ? -found->second : found->second;
}

bool has_sweeper_direction(const Composition& base) {
  const std::optional<Config> direction = base.whole().find("hydra.sweeper.direction");
  return direction && is_set_by_user(*direction);
}

std::optional<Diagnostic> doubt_direction(const Composition& base, const std::string& metric) {
  if (has_sweeper_direction(base) || !Goal::read(base).direction.empty() || !sounds_better_when_high(metric))
    return std::nullopt;
  const char* key = base.whole().contains("hydra.sweeper.direction") ? "hydra.sweeper.direction" : "ladon.direction";
  return Diagnostic{
      .message = fmt::format("the search minimises '{}', since no direction is set", metric),
      .notes = {fmt::format("a grid would maximise it; add {}=maximize, or =minimize if that is meant", key)}};
}

}  // namespace ladon
