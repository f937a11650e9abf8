#include "apps/runner/callbacks.h"

#include <iostream>

#include <boost/range/adaptor/reversed.hpp>
#include <fmt/format.h>

#include "core/config/typed/arguments.h"
#include "registry/catalog.h"

namespace ladon {

bool is_unknown_callback(const Config& node, const Registry& registry) {
  return is_target(node.value()) && Catalog::of(registry)->find(node.get<std::string>("_target_")) == nullptr;
}

Callbacks::Callbacks(const Composition& composition, const Runnable& runnable) : config_(composition.whole()) {
  if (runnable.traits().has_own_hydra) return;
  Registry& registry = *runnable.registry();
  for (const auto& [name, node] : config_["hydra.callbacks"].items()) {
    try {
      if (auto callback = registry.instantiate<Callback>(node)) entries_.push_back({node.key(), std::move(callback)});
    } catch (const ConfigError& error) {
      if (!is_unknown_callback(node, registry)) throw;
      Diagnostic warning = error.diagnostic();
      warning.message += ", so this callback is not run";
      std::cerr << "warning: " << warning.str() << '\n';
    }
  }
}

void Callbacks::start(const char* name, void (Callback::*event)(const Config&)) const {
  for (const Entry& entry : entries_) notify(entry, name, [&](Callback& callback) { (callback.*event)(config_); });
}

void Callbacks::end(const char* name, const Event& event) const {
  for (const Entry& entry : boost::adaptors::reverse(entries_)) notify(entry, name, event);
}

void Callbacks::notify(const Entry& entry, const char* name, const Event& event) {
  try {
    event(*entry.callback);
  } catch (const std::exception& error) {
    std::cerr << fmt::format("warning: {}: {} failed: {}\n", entry.key, name, error.what());
  }
}

}  // namespace ladon
