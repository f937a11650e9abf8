#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/job.h>
#include <ladon/log.h>

#include "core/text/text.h"

namespace ladon::train {

// These log in rank 0 only, for a line that is the same in all ranks.
inline void log_once(const Job& job, std::string_view line) {
  if (job.rank() == 0) log::info(line);
}
inline void warn_once(const Job& job, std::string_view line) {
  if (job.rank() == 0) log::warn(line);
}

/// Runs `action`, and turns its Error into a ConfigError that points at `node`. An ArgumentError points at that
/// argument within `node`.
inline void blame(const Config& node, const std::function<void()>& action) {
  try {
    action();
  } catch (const ArgumentError& error) {
    const Diagnostic& fault = error.diagnostic();
    throw node.find(fault.key).value_or(node).error(fault.message, fault.notes);
  } catch (const ConfigError&) {
    throw;
  } catch (const Error& error) {
    throw node.error(error.diagnostic().message, error.diagnostic().notes);
  }
}

/// Throws ConfigError if `node` is null, which a factory and a variant of objects would accept.
template <class Interface>
void require_target(const Config& node) {
  if (!node.value().is_null()) return;
  throw node.error("expected a map with a _target_ of the kind " + type_name(typeid(Interface)) + ", found null");
}

/// The entries of the config's map at `key`, without those that are null. The map may be absent or null too. Their
/// names become names of metrics and files, so only letters, digits, `_` and `-` are accepted.
inline std::vector<Config::Item> named_entries(const Job& job, std::string_view key) {
  const std::optional<Config> map = job.config().find(key);
  if (!map || map->value().is_null()) return {};
  std::vector<Config::Item> entries = map->items();
  std::erase_if(entries, [](const Config::Item& entry) { return entry.node.value().is_null(); });
  for (const auto& [name, node] : entries) {
    if (!name.empty() && std::ranges::all_of(name, [](char c) { return text::is_word(c) || c == '-'; })) continue;
    throw node.error("this entry's name may have only letters, digits, _ and -");
  }
  return entries;
}

/// The keys of a map, for `suggest`.
std::vector<std::string> names_in(const auto& map) {
  std::vector<std::string> names;
  for (const auto& entry : map) names.push_back(entry.first);
  return names;
}

/// Turns `loss` into `validation_loss`, for the prefix `validation`.
inline Metrics prefixed(const std::string& prefix, const Metrics& metrics) {
  Metrics renamed;
  for (const auto& [name, value] : metrics) renamed[(prefix + '_').append(name)] = value;
  return renamed;
}

}  // namespace ladon::train
