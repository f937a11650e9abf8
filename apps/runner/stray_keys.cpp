#include "apps/runner/stray_keys.h"

#include <algorithm>
#include <set>
#include <string>

#include "apps/runner/job/job_settings.h"
#include "core/compose/advice.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/any_node.h"
#include "core/config/tree/path.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using TopKeys = std::set<std::string>;

/// A config with more stray keys is not described by the declaration. Each guess also walks the whole config.
constexpr std::size_t most_stray_keys = 50;

/// Adds the first step of everything in an interpolation that could be a key, such as a resolver's argument.
void add_mentioned_keys(std::string_view interpolation, TopKeys& keys) {
  const auto ends_key = [](char c) { return text::is_one_of(c, "${}[]():,'\" "); };
  for (auto start = interpolation.begin(); start != interpolation.end();) {
    const auto end = std::find_if(start, interpolation.end(), ends_key);
    std::string_view key(start, end);
    while (key.starts_with('.')) key.remove_prefix(1);
    keys.emplace(key.substr(0, key.find('.')));
    start = std::find_if_not(end, interpolation.end(), ends_key);
  }
}

TopKeys declared_keys(const std::vector<Use>& uses) {
  TopKeys keys(keys_of_runner.begin(), keys_of_runner.end());
  for (const Use& use : uses) keys.insert(split_path(use.key).front());
  return keys;
}

TopKeys mentioned_keys(const Value& root) {
  TopKeys keys;
  any_node(root, [&](const Value& value) {
    if (value.is_interpolation()) add_mentioned_keys(value.string(), keys);
    return false;
  });
  return keys;
}

bool is_from_file(const Value& value) {
  return value.origin().source && value.origin().source->kind == Source::Kind::file;
}

/// Whether most of the keys in `value` come from a file, and are used at the top.
bool is_meant_for_top(const Value& value, const Map& used) {
  if (!value.is_map()) return false;
  const auto belongs = [&](const Map::Entry& entry) {
    return is_from_file(entry.value) && used.contains(python::str(entry.key));
  };
  return 2 * std::ranges::count_if(value.map(), belongs) > std::ssize(value.map());
}

/// What the user may have meant by a stray key, or "". `used` is the config without its stray keys.
std::string guess_intent(const std::string& key, const Value& value, const Value& used) {
  if (is_meant_for_top(value, used.map())) return global_package_advice;
  const std::string deeper = suggest_deeper_keys(used, key);
  return deeper.empty() ? did_you_mean(key, key_names(used.map())) : deeper;
}

}  // namespace

std::vector<Diagnostic> stray_keys(const Composition& job, const Runnable& runnable) {
  const std::vector<Use> uses = runnable.declared_uses(job);
  const auto takes_all = [](const Use& use) { return use.key.empty(); };
  if (uses.empty() || std::ranges::any_of(uses, takes_all)) return {};

  const TopKeys declared = declared_keys(uses);
  const TopKeys mentioned = mentioned_keys(job.root);
  Map used;
  Map stray;
  for (const auto& [key, value] : job.root.map()) {
    const std::string name = python::str(key);
    const auto has_key = [&](const Value& base) { return base.is_map() && base.map().contains(name); };
    const bool is_used =
        declared.contains(name) || mentioned.contains(name) || std::ranges::any_of(job.base_configs, has_key);
    (is_used ? used : stray).set(key, value);
  }
  if (stray.size() > most_stray_keys) return {};
  // A key may be misspelt in the only place that sets it.
  for (const std::string& key : declared) {
    if (!used.contains(key)) used.set(key, Value());
  }

  const Value used_part = std::move(used);
  std::vector<Diagnostic> warnings;
  for (const auto& [key, value] : stray) {
    std::string guess = guess_intent(python::str(key), value, used_part);
    if (guess.empty()) continue;
    // The origin of an override quotes its value, so each job of a sweep would get a warning of its own.
    warnings.push_back(
        {.message = "this seems to have no effect: the app does not declare it, and nothing refers to it",
         .origin = is_from_file(value) ? value.origin() : Origin(),
         .key = python::str(key),
         .notes = {std::move(guess)}});
  }
  return warnings;
}

}  // namespace ladon
