#include "core/sweep/sources/params.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/sweep/sources/replicates.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// An entry of the Optuna plugin's older `search_space`, in the override grammar.
std::string spell_distribution(const Config& node) {
  const auto type = node.get<std::string>("type");
  if (type != "int" && type != "float" && type != "categorical")
    throw node["type"].error(fmt::format("expected int, float or categorical, found '{}'", type));
  using Names = std::vector<std::string>;
  const Names known = type == "categorical" ? Names{"type", "choices"} : Names{"type", "low", "high", "step", "log"};
  for (const auto& [name, value] : node.items()) {
    if (std::ranges::count(known, name) == 0 && python::truthy(value.value()))
      throw value.error(fmt::format("a parameter of the type {} has no such key", type),
                        {suggest(name, known, "it has")});
  }
  if (type == "categorical") {
    std::vector<std::string> choices;
    for (const Config& choice : node["choices"].elements()) choices.push_back(Element::exactly(choice.resolved()).text);
    return choices.size() == 1 ? choices[0] : text::join(choices, ",");
  }

  const auto low = node.get<double>("low");
  const auto high = node.get<double>("high");
  const auto step = node.get<double>("step", 0);
  // A range leaves out its end, and `high` is included.
  const double past_high = high + (type == "int" ? 1 : step / 2);
  const std::string numbers = step > 0 ? fmt::format("{}(range({},{},{}))", type, low, past_high, step)
                                       : fmt::format("{}(interval({},{}))", type, low, high);
  return node.get<bool>("log", false) ? "tag(log," + numbers + ")" : numbers;
}

std::string spell_param(const Config& node) { return python::str(node.resolved()); }

std::vector<Override> configured_params(const Composition& base) {
  std::vector<Override> overrides;
  for (const auto& [name, spell] : {std::pair("hydra.sweeper.search_space", &spell_distribution),
                                    std::pair("hydra.sweeper.params", &spell_param)}) {
    const std::optional<Config> params = base.whole().find(name);
    if (!params || params->value().is_null()) continue;
    for (const auto& [key, node] : params->items()) {
      const std::string line = key + "=" + spell(node);
      try {
        overrides.push_back(parse_override(line));
      } catch (const ConfigError& error) {
        Diagnostic fault = error.diagnostic();
        fault.notes.push_back(fmt::format("it comes from {}, at {}", name, node.origin().str()));
        throw ConfigError(std::move(fault));
      }
    }
  }
  return overrides;
}

}  // namespace

bool is_shared_setting(const Override& override) {
  return override.is_for_hydra() || (override.is_for_ladon() && override.sweep() == nullptr);
}

bool is_set_by_user(const Config& setting) {
  const auto& source = setting.origin().source;
  return source && !source->name.starts_with("<built-in>/");
}

bool holds_sweep_params(std::string_view key) {
  return key == "hydra.sweeper.params" || key == "hydra.sweeper.search_space";
}

std::vector<Override> sweep_params(const Composition& base, const std::vector<Override>& overrides) {
  std::vector<Override> given = configured_params(base);
  for (const Override& override : overrides) {
    if (override.sweep() != nullptr && override.is_for_hydra()) {
      fail(
          override.origin, "hydra's own settings cannot be swept",
          {override.key.starts_with("hydra.launcher.")
               ? fmt::format("under SLURM it may refer to a swept value, as in +size=1,2 '{}=${{size}}'", override.key)
           : override.key == "hydra.sweeper.direction" ? "for several objectives, write 'hydra.sweeper.direction=[A,B]'"
                                                       : ""});
    }
    if (override.sweep() != nullptr && (override.key.starts_with("ladon.sweep.") || override.key == "ladon.objective" ||
                                        override.key == "ladon.direction"))
      fail(override.origin, "this setting is the whole sweep's, so it cannot be swept",
           {override.key == "ladon.objective" || override.key == "ladon.direction" || override.key == replicates_setting
                ? fmt::format("for a list, write '{}=[A,B]'", override.key)
                : ""});
    if (!is_shared_setting(override)) given.push_back(override);
  }

  Map places;
  for (std::size_t i = 0; i < given.size(); ++i) places.set(given[i].prefix() + given[i].target(), i);
  std::vector<Override> params;
  for (const auto& [key, index] : places) params.push_back(given[static_cast<std::size_t>(index.integer())]);
  return params;
}

std::optional<std::size_t> find_param(const std::vector<Override>& params, const std::string& target) {
  for (std::size_t place = params.size(); place-- > 0;) {
    const Override& param = params[place];
    if (param.target() != target) continue;
    if (param.sweep() != nullptr || (param.value() != nullptr && param.action != Override::Action::remove))
      return place;
  }
  return std::nullopt;
}

std::vector<std::string> swept_keys(const std::vector<Override>& params) {
  std::vector<std::string> keys;
  for (const Override& param : params) {
    if (param.sweep() == nullptr) continue;
    const auto* zip = std::get_if<Sweep::Zip>(&param.sweep()->values);
    for (const std::string& key : zip != nullptr ? zip->keys : std::vector{param.target()})
      keys.push_back(key.substr(key.find_first_not_of("+~")));
  }
  return keys;
}

}  // namespace ladon
