#pragma once

#include <deque>
#include <optional>

#include <ladon/registry.h>

#include "registry/plugin_index.h"

namespace ladon {

struct Registry::State {
  std::vector<std::filesystem::path> plugin_folders;
  std::deque<Target> own_targets;                                ///< A deque, since add() hands out references.
  std::map<const Manifest*, std::deque<Target>> plugin_targets;  ///< Of the plugins that have been opened.

  const Job* job = nullptr;
  std::vector<std::function<void(const Job&)>> preparations;
  std::size_t prepared = 0;

  std::vector<std::string> building;  ///< The keys of the nodes in progress, outermost first.

  /// Read when it is first needed.
  const PluginIndex& index() {
    if (!index_) index_.emplace(plugin_folders);
    return *index_;
  }

 private:
  std::optional<PluginIndex> index_;
};

}  // namespace ladon
