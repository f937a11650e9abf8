#include "core/sweep/definition.h"

#include <algorithm>
#include <random>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/config/tree/path.h"
#include "core/sweep/sources/params.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

/// shuffle([...]) gives another list each time that it is read, so its result is what a record keeps.
Lines lines_to_keep(const std::vector<Override>& overrides) {
  Lines lines;
  for (const Override& override : overrides) {
    const bool is_drawn = override.value() != nullptr && override.line().find("shuffle") != std::string::npos;
    lines.push_back(is_drawn ? override.prefix() + override.target() + "=" + std::get<Element>(override.term).text
                             : override.line());
  }
  return lines;
}

std::string absolute_or_empty(const fs::path& folder) { return folder.empty() ? "" : fs::absolute(folder).string(); }

bool is_below(const std::string& key, std::initializer_list<std::string_view> nodes) {
  return std::ranges::any_of(nodes, [&](std::string_view node) {
    return key.starts_with(node) && (key.size() == node.size() || key[node.size()] == '.');
  });
}

/// Whether an override sets `key`, directly or through a map that contains it.
bool sets_key(const Override& override, const std::string& key) {
  if (key == override.target()) return true;
  if (!key.starts_with(override.key + ".") || override.value() == nullptr) return false;
  return override.action == Override::Action::remove ||
         find_written(*override.value(), split_path(key.substr(override.key.size() + 1))) != nullptr;
}

[[noreturn]] void refuse_amendment(const SweepRecord& record, const Override& override) {
  const std::vector<Override> params = parse_overrides(record.params);
  const std::optional<std::size_t> param = find_param(params, override.target());
  const auto zip = std::ranges::find_if(
      params, [&](const Override& each) { return std::ranges::count(swept_keys({each}), override.target()) > 0; });
  std::string advice = "start a new sweep to change them";
  if (param && override.value() != nullptr && override.action != Override::Action::remove) {
    const std::string line = fmt::format("{}=choice({})", override.target(), std::get<Element>(override.term).text);
    advice = "to add this value to a grid, write " + text::shell_quote(line);
  } else if (!param && zip != params.end()) {
    advice = "to add values to a grid, give the whole zip with more of them: " + zip->line();
  } else if (override.sweep() != nullptr && !override.is_for_hydra()) {
    std::vector<std::string> keys;
    for (const Override& each : params) keys.push_back(each.target());
    advice = "only a key that the sweep began with can get more values; " + suggest(override.target(), keys, "it has");
  }
  fail(override.origin, "a resumed sweep keeps its jobs and their folders", {text::printable(advice)});
}

/// A value that --resume has set holds for all later jobs, so it would hide their own.
void refuse_changed_key(const SweepRecord& record, const Override& extension) {
  for (const Override& change : parse_overrides(record.changes)) {
    if (!sets_key(change, extension.target())) continue;
    fail(extension.origin, fmt::format("--resume has set {} for all later jobs", text::printable(change.line())),
         {"start a new sweep to give it several values"});
  }
}

}  // namespace

SweepSettings SweepSettings::read(const Config& node) {
  constexpr double longest = 1e9;
  const SweepSettings settings{node.get<bool>("fail_fast"),
                               node.get<int>("retries"),
                               node.get<std::optional<double>>("timeout_s"),
                               node.get<double>("grace_s"),
                               node.get<std::string>("prune_on", ""),
                               node.get<std::string>("prune_by", "")};
  const auto require = [&](bool holds, const char* key, std::string_view expected) {
    if (!holds)
      throw node[key].error(fmt::format("expected {}, found {}", expected, to_inline_yaml(node[key].value())));
  };
  require(settings.retries >= 0, "retries", "0 or more");
  require(settings.timeout_s.value_or(1) > 0 && settings.timeout_s < longest, "timeout_s", "seconds above 0, or null");
  require(settings.grace_s >= 0 && settings.grace_s < longest, "grace_s", "0 or more seconds");
  return settings;
}

SweepRecord draft_record(Composer& composer, const std::vector<Override>& overrides, Lines program, Lines command) {
  const Composition base = composer.compose_for_sweep(overrides);
  const std::vector<Override> params = sweep_params(base, overrides);
  std::random_device entropy;
  return {.program = std::move(program),
          .command = std::move(command),
          .cwd = fs::current_path().string(),
          .config_path = absolute_or_empty(composer.options().config_path),
          .config_name = composer.options().config_name,
          .config_dir = absolute_or_empty(composer.options().config_dir),
          .version_base = composer.options().version_base.str(),
          .plugin_configs = {composer.options().plugin_configs.begin(), composer.options().plugin_configs.end()},
          .started_us = std::chrono::floor<std::chrono::microseconds>(base.scope.now.time_since_epoch()).count(),
          .seed = std::uniform_int_distribution<std::uint64_t>()(entropy),
          .overrides = lines_to_keep(overrides),
          .params = lines_to_keep(params),
          .swept = swept_keys(params)};
}

std::vector<Override> amend_record(SweepRecord& record, std::vector<Override> overrides) {
  const std::vector<Override> params = parse_overrides(record.params);
  const auto extends = [&](const Override& override) {
    return override.sweep() != nullptr && override.action != Override::Action::remove &&
           find_param(params, override.target());
  };
  std::vector<Override> extensions;
  std::ranges::copy_if(overrides, std::back_inserter(extensions), extends);
  std::erase_if(overrides, extends);

  for (const Override& override : overrides) {
    const auto is_set = [&](const std::string& key) { return sets_key(override, key); };
    if (override.sweep() != nullptr || std::ranges::any_of(record.swept, is_set) ||
        is_below(override.key, {"hydra/sweeper", "hydra.sweeper.params", "hydra.sweeper.search_space", "hydra.sweep",
                                "hydra.searchpath", "hydra.mode"})) {
      refuse_amendment(record, override);
    }
  }
  // A new launcher does not inherit the old launcher's settings.
  if (std::ranges::count(overrides, "hydra/launcher", &Override::key) > 0) {
    std::erase_if(record.overrides, [](const std::string& line) {
      return is_below(parse_override(line).key, {"hydra/launcher", "hydra.launcher"});
    });
  }
  for (const Override& override : overrides) {
    std::vector<std::string>& lines = is_shared_setting(override) ? record.overrides : record.changes;
    std::erase(lines, override.line());
    lines.push_back(override.line());
  }
  for (const Override& extension : extensions) refuse_changed_key(record, extension);
  return extensions;
}

}  // namespace ladon
