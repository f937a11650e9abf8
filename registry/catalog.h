#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <ladon/registry.h>

#include "core/config/tree/place.h"
#include "registry/directives.h"
#include "registry/manifest.h"
#include "registry/signature.h"

namespace ladon {

/// What is registered, in code and by plugins. It answers from manifests, and opens a library only for its code. A
/// plugin that is broken fails only the calls that need it. What the program registers itself wins over a plugin's.
class Catalog final : public detail::Plugins {
 public:
  using Preparation = std::function<void(const Job&)>;

  explicit Catalog(std::vector<std::filesystem::path> plugin_folders) : folders_(std::move(plugin_folders)) {}
  static const std::shared_ptr<Catalog>& of(const Registry& registry) { return registry.catalog_; }

  // A name that is registered twice is a std::logic_error.
  Target& add(Target target);
  void add(std::string name, Resolver resolver);
  void add(Preparation preparation) { preparations_.push_back(std::move(preparation)); }

  /// The target that a node names. Throws ConfigError unless it can be built as an `interface`; an empty one
  /// stands for any.
  const Signature& signature(const Directives& directives, const std::string& interface);
  /// As signature(), but gives the target's code, and opens its plugin for that.
  const Target& target(const Directives& directives, const std::string& interface);
  /// Throws the ConfigError that building would if `node` names no target of this kind.
  void check_target(const Config& node, const std::type_info& interface);
  /// The interface of the target that `node` names. Throws ConfigError if it names none.
  std::string interface_of(const Config& node);
  /// The target with this name or alias; null when there is none.
  const Signature* find(const std::string& name);
  /// Sorted by name.
  std::vector<const Signature*> signatures();
  /// A map from each target's name to its signature, as in a manifest.
  Value listing();
  /// The faults of plugins that show without opening a library, for listings.
  std::vector<std::string> faults();
  const std::deque<Manifest>& manifests();

  /// `action` is called whenever a plugin's library has been opened, before the plugin registers its targets.
  void after_opening(std::function<void()> action) { after_opening_ = std::move(action); }
  /// Opens the plugins that the program itself links.
  void open_linked_plugins();
  /// The `on_job` functions of the program and of the open plugins. The list only grows.
  const std::deque<Preparation>& preparations() const { return preparations_; }

  const Resolver* resolver(const std::string& name) override;
  std::vector<std::string> resolver_names() override;
  /// Whether calling this resolver would open a library. Throws ConfigError if that is bound to fail.
  bool is_plugin_resolver(const std::string& name);
  std::vector<Parameter> parameters(const Config& root, const Path& path) override;

 private:
  struct Offer {
    const Manifest* manifest = nullptr;  ///< Null for the program's own.
    const Manifest::Entry* entry = nullptr;
    const Target* target = nullptr;  ///< A plugin's is set once its library is open and matches the entry.
    std::optional<Signature> signature;
  };

  static Signature signature_of(const Target& target);
  const Signature& signature_of(Offer& offer);
  void read_manifests();
  Offer* own_offer(const std::string& name);
  Offer& locate(const Directives& directives, const std::string& interface);
  const Manifest* resolver_source(const std::string& name);
  std::vector<std::string> names(const std::string& interface, bool with_aliases);
  Catalog& open(const Manifest& manifest);
  void open_loaded_plugins();

  std::vector<std::filesystem::path> folders_;
  std::deque<Target> targets_;  // Deques, since references to their elements are handed out.
  std::deque<Offer> own_offers_;
  Resolvers resolvers_;
  std::deque<Preparation> preparations_;
  std::function<void()> after_opening_;

  std::recursive_mutex mutex_;  // For what follows, which a resolver's call may fill from any thread.
  bool has_read_manifests_ = false;
  std::deque<Manifest> manifests_;
  std::deque<Offer> plugin_offers_;
  std::multimap<std::string, Offer*> offers_by_name_;
  std::vector<std::string> unread_;
  std::map<const Manifest*, std::shared_ptr<Catalog>> opened_;
};

}  // namespace ladon
