#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/inspect/reports.h"
#include "core/config/fail.h"
#include "core/config/python.h"
#include "registry/manifest.h"

namespace ladon {
namespace {

/// Under a heading for each interface.
std::string overview(const Map& catalog) {
  std::size_t width = 0;
  for (const auto& [name, target] : catalog) width = std::max(width, name.string().size());
  std::map<std::string, std::string> sections;
  for (const auto& [name, target] : catalog) {
    const Value* help = target.map().find("help");
    const std::string summary = help != nullptr ? python::str(*help) : "";
    sections[python::str(*target.map().find("interface"))] +=
        fmt::format("  {:<{}}{}\n", name.string(), summary.empty() ? 0 : width + 2, summary);
  }
  std::string out;
  for (const auto& [interface, lines] : sections)
    out += fmt::format("{}{}\n{}", out.empty() ? "" : "\n", interface, lines);
  return out.empty() ? "There are no targets. LADON_PLUGIN_PATH adds folders of plugins.\n" : out;
}

}  // namespace

std::string show_targets(Registry& registry, const std::string& name, bool as_json) {
  const Value catalog = registry.catalog();
  if (name.empty()) return as_json ? to_json(catalog) : overview(catalog.map());

  std::vector<std::string> known;
  for (const Map::Entry& target : catalog.map()) {
    const std::vector<std::string> names = target_names(target);
    if (std::ranges::find(names, name) != names.end()) return (as_json ? to_json : to_yaml)(Map{target});
    known.insert(known.end(), names.begin(), names.end());
  }
  fail({}, fmt::format("there is no target '{}'", name), {suggest(name, known, "targets")});
}

}  // namespace ladon
