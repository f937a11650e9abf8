#include "core/compose/advice.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {

std::string suggest_deeper_keys(const Value& root, const std::string& name) {
  constexpr std::size_t most_guesses = 3;
  std::vector<std::string> keys;
  std::vector<std::pair<std::string, const Value*>> level = {{"", &root}};
  while (keys.empty() && !level.empty()) {
    for (const auto& [prefix, node] : std::exchange(level, {})) {
      if (!node->is_map() || prefix == "hydra." || prefix == "ladon.") continue;
      if (node->map().contains(name)) keys.push_back(prefix + name);
      for (const auto& [key, child] : node->map())
        level.emplace_back(fmt::format("{}{}.", prefix, python::str(key)), &child);
    }
  }
  keys.resize(std::min(keys.size(), most_guesses));
  return keys.empty() ? "" : fmt::format("did you mean '{}'?", text::join(keys, "' or '"));
}

}  // namespace ladon
