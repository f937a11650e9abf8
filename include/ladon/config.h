#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/error.h>
#include <ladon/value.h>

namespace ladon {

class Builder;
class Config;
template <class T>
struct Codec;
namespace detail {
struct Place;
template <class T>
struct Reader;
}  // namespace detail

/// Computes `${name:a,b}` from its arguments, which arrive resolved. It may be called from several threads at once.
using Resolver = std::function<Value(const List& arguments)>;
using Resolvers = std::map<std::string, Resolver, std::less<>>;

/// A node of a config tree, read as Hydra reads it: `${...}` is resolved on access, and reading `???` is an error.
///
///     double rate = config.get<double>("optim.lr");
///     auto sizes = config.get<std::vector<int>>("model.sizes", {64, 64});
///     for (const auto& [name, task] : config["tasks"].items()) run(name, task.get<int>("steps"));
///
/// A Config is a cheap value that keeps its whole tree alive. A const one may be read from many threads. Every
/// failure is a ConfigError that names the file, the line and the key.
class Config {
 public:
  struct Item;

  /// An empty map.
  Config();
  /// `resolvers` add to the built-in ones.
  explicit Config(Value root, Resolvers resolvers = {});

  // A `key` is a path below this node: "optim.lr", "layers.0" or "layers[0]". codec.h lists the types for T.

  template <class T>
  T get(std::string_view key) const {
    return at(key).as<T>();
  }
  /// `fallback` stands in when the key is absent, null or `???`. A value of the wrong type is still an error.
  template <class T>
  T get(std::string_view key, T fallback) const {
    const std::optional<Config> node = find(key);
    if (!node || node->written().is_missing() || node->value().is_null()) return fallback;
    return node->as<T>();
  }
  template <class T>
  T as() const {
    return detail::Reader<T>::read(*this, nullptr);
  }

  Config at(std::string_view key) const;
  Config operator[](std::string_view key) const { return at(key); }
  std::optional<Config> find(std::string_view key) const;
  bool contains(std::string_view key) const { return find(key).has_value(); }

  /// The entries of a map, in order.
  std::vector<Item> items() const;
  /// The elements of a list.
  std::vector<Config> elements() const;

  /// The node that this one stands for: itself, or the end of its chain of `${...}`.
  Config follow() const;
  /// This node as it was written.
  const Value& written() const;
  /// This node after follow(). What is inside a list or a map stays as written.
  Value value() const { return follow().written(); }
  /// This node with every `${...}` in and below it replaced. A `???` inside a list or a map stays.
  Value resolved() const;

  /// The path from the root, such as "model.layers[0]".
  std::string key() const;
  const Origin& origin() const { return written().origin(); }
  /// An error about this node's value, which points at where that value was written.
  ConfigError error(std::string message, std::vector<std::string> notes = {}) const;

  // Edits change this Config and no other, not even the one it was taken from. One that throws changes nothing.

  /// Creates the maps on the way to `key`. A map is merged into a map that is already there.
  void set(std::string_view key, const Value& value) &;
  void erase(std::string_view key) &;
  /// Merges as Hydra does: maps key by key, while anything else replaces, and `???` replaces nothing.
  void merge(const Config& other) &;
  /// In struct mode, which a composed config starts in, an edit cannot add or erase a key.
  void set_struct(bool on) &;
  /// A read-only config refuses every edit.
  void set_read_only(bool on) &;

 private:
  friend struct detail::Place;
  explicit Config(std::shared_ptr<const detail::Place> place) : place_(std::move(place)) {}

  std::shared_ptr<const detail::Place> place_;
};

struct Config::Item {
  std::string name;  ///< The key as text, also when it is a number.
  Config node;
};

}  // namespace ladon
