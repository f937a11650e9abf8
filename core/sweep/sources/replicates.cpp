#include "core/sweep/sources/replicates.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using KeyNames = std::vector<std::string>;

std::string without_prefix(const std::string& key) {
  return key.substr(std::min(key.find_first_not_of("+~"), key.size()));
}

Diagnostic not_swept(const std::string& key, const KeyNames& swept, const Origin& origin) {
  return {.message = fmt::format("'{}' is not swept, so it makes no replicates", text::printable(key)),
          .origin = origin,
          .notes = {suggest(key, swept, "the swept keys")}};
}

}  // namespace

std::optional<KeyNames> named_replicates(const Composition& base) {
  auto keys = base.whole().get<std::optional<KeyNames>>(replicates_setting);
  if (keys) std::ranges::transform(*keys, keys->begin(), without_prefix);
  return keys;
}

KeyNames swept_replicates(const KeyNames& named, const KeyNames& swept) {
  KeyNames keys = swept;
  std::erase_if(keys, [&](const std::string& key) { return std::ranges::count(named, key) == 0; });
  return keys;
}

std::vector<Diagnostic> idle_replicates(const Composition& base, const KeyNames& swept) {
  std::vector<Diagnostic> warnings;
  for (const std::string& key : named_replicates(base).value_or(KeyNames())) {
    if (std::ranges::count(swept, key) == 0)
      warnings.push_back(not_swept(key, swept, base.whole()[replicates_setting].origin()));
  }
  return warnings;
}

KeyNames replicates_in(const Override& override, const KeyNames& swept) {
  if (override.value() == nullptr || !override.value()->is_list())
    fail(override.origin, "expected a list of keys, such as [seed], or [] for a row for each job");
  KeyNames keys;
  for (const Value& element : override.value()->list()) {
    const std::string& key = keys.emplace_back(without_prefix(python::str(element)));
    if (std::ranges::count(swept, key) == 0) throw ConfigError(not_swept(key, swept, override.origin));
  }
  return swept_replicates(keys, swept);
}

bool sounds_like_seed(const std::string& key) {
  return key == "seed" || key.ends_with(".seed") || key.ends_with("_seed");
}

std::string replicates_override(const KeyNames& keys) {
  return text::shell_quote(
      fmt::format("{}={}", replicates_setting, Element::exactly(List(keys.begin(), keys.end())).text));
}

}  // namespace ladon
