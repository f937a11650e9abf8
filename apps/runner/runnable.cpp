#include "apps/runner/runnable.h"

#include "apps/runner/installation.h"
#include "core/config/tree/edit.h"
#include "registry/catalog.h"

namespace ladon {

Runnable Runnable::of(const Program& program, Task task) {
  auto registry = std::make_shared<Registry>(plugin_folders());
  if (program.add_targets) program.add_targets(*registry);
  return {std::move(registry), std::move(task), program.declare};
}

std::shared_ptr<detail::Plugins> Runnable::plugins() const { return Catalog::of(*registry); }

Config target_node(const std::string& target, const Config& named_at) {
  Value name = target;
  name.set_origin(named_at.follow().origin());
  return Config(nest(split_path(named_at.key()), nest({"_target_"}, std::move(name))))[named_at.key()];
}

Config target_node(const Config& setting) {
  return setting.value().is_map() ? setting : target_node(setting.as<std::string>(), setting);
}

std::optional<Config> app_node(const Composition& composition) {
  const Config named = composition.whole()["ladon.app"];
  if (named.value().is_null()) return std::nullopt;
  return target_node(named);
}

}  // namespace ladon
