#include "apps/runner/job/devices.h"

#include <algorithm>

namespace ladon {
namespace {

bool names_device(const Config& node) {
  const Value name = node.value();
  if (!name.is_string()) return false;
  const std::string kind = name.string().substr(0, name.string().find(':'));
  return kind == "cpu" || kind == "cuda" || kind == "mps" || kind == "xpu";
}

}  // namespace

// A value that cannot be read is a fault only for an app that reads it, so here it counts as no device.

std::optional<Config> named_device(const Config& config) try {
  const std::optional<Config> node = config.find("device");
  return node && names_device(*node) ? node : std::nullopt;
} catch (const ConfigError&) {
  return std::nullopt;
}

std::vector<Config> listed_devices(const Config& config) try {
  const std::optional<Config> node = config.find("device");
  if (!node || !node->value().is_list()) return {};
  const std::vector<Config> entries = node->elements();
  // One good name is enough, so that a misspelt one is reported as such.
  return std::ranges::any_of(entries, names_device) ? entries : std::vector<Config>();
} catch (const ConfigError&) {
  return {};
}

Composition with_device(Composition composition, std::size_t index) {
  if (!composition.root.map().contains("device")) return composition;
  const std::vector<Config> devices = listed_devices(composition.job());
  if (!devices.empty()) composition.root.edit_map().set("device", devices.at(index).written());
  return composition;
}

}  // namespace ladon
