#pragma once

#include <chrono>
#include <memory>
#include <string>

#include <ladon/config.h>
#include <ladon/type.h>

#include "core/config/tree/path.h"

namespace ladon::detail {

using PlacePtr = std::shared_ptr<const Place>;

/// What plugins add to a config's language. Asking reads their manifests, so it is done only when the rest falls short.
class Plugins {
 public:
  virtual ~Plugins() = default;

  /// Null when there is none. It may be called from several threads at once.
  virtual const Resolver* resolver(const std::string& name) = 0;
  virtual std::vector<std::string> resolver_names() = 0;
  /// The arguments that the map at `path` below `root` may have, if a target declares them.
  virtual std::vector<Parameter> parameters(const Config& root, const Path& path) = 0;
};

/// The resolvers of another program, which come before all of ladon's. Such a resolver may read its whole config, so
/// that program resolves each value that calls one.
class ForeignResolvers {
 public:
  virtual ~ForeignResolvers() = default;

  virtual bool has(const std::string& resolver) const = 0;
  /// The value of the interpolation that is written `at` this place. Throws ConfigError.
  virtual Value resolve(const PlacePtr& at) = 0;
};

/// What all the nodes of one config share.
struct Scope {
  Resolvers resolvers;
  /// The time that `${now:...}` shows. It is fixed, so that every use agrees.
  std::chrono::system_clock::time_point now = std::chrono::system_clock::now();
  /// The root that has the `hydra` and `ladon` nodes, when this config is a job's and lacks them.
  PlacePtr settings;
  bool is_struct = false;
  bool read_only = false;
  bool has_old_env = false;          ///< Whether `${env:NAME}`, of Hydra 1.1 and before, stands for `${oc.env:NAME}`.
  std::shared_ptr<Plugins> plugins;  ///< May be null.
  /// Gives a value for the `???` at a key that is being read, or `???` again. It may be empty, and may be called from
  /// several threads at once.
  std::function<Value(const std::string& key)> ask;
  std::shared_ptr<ForeignResolvers> foreign;  ///< May be null.
};

/// A value together with the way to it from the root, which a Value cannot know, since subtrees are shared.
/// It is what a Config holds, and does not change.
struct Place {
  std::shared_ptr<const Scope> scope;
  PlacePtr parent;
  Value key;  ///< In the parent: a map's key or a list's index.
  Value value;
  /// Where the parent stores the value, which identifies this place among its siblings. Null for the root, and for
  /// the result of an interpolation, which stands where that interpolation does.
  const Value* slot = nullptr;
  /// Computed text is final: a `${` in it starts nothing.
  bool is_final = false;

  static PlacePtr root(Value value, Scope scope);
  static const PlacePtr& of(const Config& config) { return config.place_; }
  static Config config(PlacePtr place) { return Config(std::move(place)); }

  std::string full_key() const;
  Path path() const;
};

PlacePtr root_of(PlacePtr place);
PlacePtr child_of(const PlacePtr& parent, Value key, const Value& slot);

}  // namespace ladon::detail
