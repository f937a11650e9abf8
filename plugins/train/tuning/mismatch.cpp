#include "plugins/train/tuning/mismatch.h"

#include <algorithm>
#include <map>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ladon::train {
namespace {

// Counts, as `setting`=PREFIX, the prefixes without which one of `longer` is among `shorter`. That must be sorted.
void count_prefixes(const std::vector<std::string>& longer, const std::vector<std::string>& shorter,
                    const char* setting, std::map<std::string, std::size_t>& counts) {
  for (const std::string& name : longer) {
    for (std::size_t dot = name.find('.'); dot != name.npos; dot = name.find('.', dot + 1)) {
      if (!std::ranges::binary_search(shorter, name.substr(dot + 1))) continue;
      ++counts[fmt::format("{}={}", setting, name.substr(0, dot + 1))];
    }
  }
}

}  // namespace

Mismatch::Mismatch(const Tensors& expected, const Tensors& given) {
  for (const auto& [name, tensor] : expected) {
    const auto found = given.find(name);
    if (found == given.end()) {
      missing.push_back(name);
    } else if (found->second.sizes() == tensor.sizes()) {
      matched.insert(*found);
    } else {
      wrong_shape.push_back(
          fmt::format("{} is {} instead of {}", name, found->second.sizes().vec(), tensor.sizes().vec()));
    }
  }
  for (const auto& [name, tensor] : given) {
    if (!expected.contains(name)) unexpected.push_back(name);
  }

  std::map<std::string, std::size_t> counts;
  count_prefixes(missing, unexpected, "init.prefix", counts);
  count_prefixes(unexpected, missing, "init.strip_prefix", counts);
  const auto best = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  if (best != counts.end() && best->second > matched.size()) {
    hint = fmt::format("with {} there would be {} more names in common", best->first, best->second);
  }
}

std::vector<std::string> Mismatch::lines(std::size_t most) const {
  std::vector<std::string> all;
  const auto add = [&](const char* kind, std::span<const std::string> names) {
    if (names.empty()) return;
    all.push_back(fmt::format("{} ({}): {}{}", kind, names.size(),
                              fmt::join(names.first(std::min(most, names.size())), ", "),
                              names.size() > most ? ", ..." : ""));
  };
  add("missing", missing);
  add("unexpected", unexpected);
  add("wrong shape", wrong_shape);
  return all;
}

}  // namespace ladon::train
