#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compose/defaults_tree.h"
#include "core/compose/peer.h"
#include "core/compose/repository.h"
#include "core/config/tree/place.h"

namespace ladon {

/// A composed tree, with its `hydra` and `ladon` nodes.
struct Composition {
  Value root;
  detail::Scope scope;
  /// The content of each config that the others build on: it is in no group, and includes only groups' options.
  List base_configs;

  Config whole() const;
  /// Without those two nodes, which only `${hydra:...}` and `${ladon:...}` reach from it.
  Config job() const;
  /// Sets a key in one of those nodes.
  void set(std::string_view key, const Value& value);
  /// Lists overrides in hydra.overrides, after any that are there.
  void record(const std::vector<Override>& overrides);
};

/// For reading all of a config on ladon's own account, which must not set off a script's resolvers.
Composition without_foreign_resolvers(Composition composition);

/// Composes the configs of one tree. It reads each file once, however many jobs it composes, and jobs that choose the
/// same configs share their merged tree.
class Composer {
 public:
  struct Options {
    std::filesystem::path config_path;  ///< Empty for none, as with the next two.
    std::string config_name;
    std::filesystem::path config_dir;
    std::string job_name = "ladon";
    std::filesystem::path share_dir;
    Extensions extensions;
    std::shared_ptr<detail::Plugins> plugins;
    std::vector<std::filesystem::path> plugin_configs;  ///< Searched after the other two folders.
    /// Stands in for the content of all folders, which then need not exist.
    std::optional<ConfigSources> frozen;
    VersionBase version_base;
    std::shared_ptr<Peer> peer;            ///< May be null. It gives the search path, in place of the folders above.
    std::string advice_on_missing_config;  ///< A note for the error that a config is not there.
  };
  /// Sees the tree after each config is merged and each override is applied, with where that one is.
  using Observer = std::function<void(const Value& root, const Origin& step)>;

  /// Throws ConfigError for a folder that is not there.
  explicit Composer(Options options);

  /// The config of one job.
  Composition compose(const std::vector<Override>& overrides, const Observer& observer = {});
  /// The config that a sweep starts from: without the overrides that are sweeps, or the groups that await one.
  Composition compose_for_sweep(const std::vector<Override>& overrides);
  /// The first half of compose(). The tree points into this composer.
  DefaultsTree defaults(const std::vector<Override>& overrides, Unchosen unchosen = Unchosen::refuse);

  /// Prints those that have come since the last call, on standard error.
  void print_warnings();

  const Options& options() const { return options_; }
  /// With the search path of the last composition.
  Repository& repository() { return repository_; }

 private:
  /// The configs merged, before any value is overridden.
  struct Merged {
    Value root;
    Map choices;
    List base_configs;
  };

  SearchPath fixed_search_path() const;
  void set_search_path(const std::vector<Override>& overrides);
  Composition compose(const std::vector<Override>& overrides, Unchosen unchosen, const Observer& observer);
  void leave_to_peer(Composition& job, const std::vector<Diagnostic>& faults) const;
  Merged merge_configs(const DefaultsTree& tree, const Observer& observer);
  void fill_runtime(Composition& composition, const Map& choices, const std::vector<Override>& overrides) const;

  Options options_;
  Repository repository_;
  SearchPath fixed_path_;  // Without hydra.searchpath.
  detail::Scope scope_;
  // By the overrides that decide which configs are merged. Most jobs of a sweep differ only in others.
  std::map<std::pair<Unchosen, std::vector<std::string>>, Merged> merged_;
};

/// How to name a config file that the user gave as a path.
std::string naming_advice(const std::filesystem::path& file);

}  // namespace ladon
