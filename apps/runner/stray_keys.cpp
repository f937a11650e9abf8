#include "apps/runner/stray_keys.h"

#include <algorithm>
#include <set>
#include <string>

#include "apps/runner/job/job_settings.h"
#include "core/compose/advice.h"
#include "core/config/fail.h"
#include "core/config/interpolation/syntax.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/any_node.h"
#include "core/config/tree/path.h"

namespace ladon {
namespace {

using TopKeys = std::set<std::string>;

/// A config with more stray keys is not described by the declaration. Each guess also walks the whole config.
constexpr std::size_t most_stray_keys = 50;

/// Adds the first step of every string in an expression, since a resolver's argument may be a key too.
void add_mentioned_keys(const interpolation::Expression& expression, TopKeys& keys) {
  for (const interpolation::Expression& part : expression.parts) add_mentioned_keys(part, keys);
  if (!expression.value.is_string()) return;
  const std::string& key = expression.value.string();
  const std::size_t start = key.find_first_not_of('.');
  if (start != std::string::npos) keys.insert(split_path(key.substr(start)).front());
}

TopKeys declared_keys(const std::vector<Use>& uses) {
  TopKeys keys(keys_of_runner.begin(), keys_of_runner.end());
  for (const Use& use : uses) keys.insert(split_path(use.key).front());
  return keys;
}

TopKeys mentioned_keys(const Value& root) {
  TopKeys keys;
  any_node(root, [&](const Value& value) {
    if (value.is_interpolation()) add_mentioned_keys(interpolation::parse(value.string(), value.origin()), keys);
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
  const auto is_known = [&](const Map::Entry& entry) {
    const auto has_key = [&](const Value& base) { return base.is_map() && base.map().contains(entry.key); };
    return std::ranges::any_of(job.base_configs, has_key) || declared.contains(python::str(entry.key));
  };
  // Most jobs add no key, and are spared the walk through the whole config.
  if (std::ranges::all_of(job.root.map(), is_known)) return {};

  const TopKeys mentioned = mentioned_keys(job.root);
  Map used;
  Map stray;
  for (const Map::Entry& entry : job.root.map())
    (is_known(entry) || mentioned.contains(python::str(entry.key)) ? used : stray).set(entry.key, entry.value);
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
