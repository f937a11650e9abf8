#pragma once

#include <memory>
#include <optional>

#include <ladon/main.h>

#include "core/compose/composer.h"

namespace ladon {

/// What runs a job: the app that its config names, or else the program's task.
struct Runnable {
  /// With the installed plugins and the program's own targets. It reads no manifest yet.
  static Runnable of(const Program& program, Task task);

  std::shared_ptr<Registry> registry;
  Task task;
  std::function<void(Uses&)> declare;  ///< The task's; may be empty.
  /// Whether the job is another program, so that the config's targets and resolvers are none of ladon's business.
  bool is_foreign = false;

  std::shared_ptr<detail::Plugins> plugins() const;
};

/// A node that names `target` and has no arguments, standing where `named_at` does.
Config target_node(const std::string& target, const Config& named_at);
/// For a setting that takes a target by its name alone, or as a map.
Config target_node(const Config& setting);
/// What `ladon.app` says, as a node with a `_target_`; empty when it is null.
std::optional<Config> app_node(const Composition& composition);

}  // namespace ladon
