#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <ladon/fields.h>

namespace ladon {

/// Configs that come from code instead of files. Defaults lists and overrides name them as they name files.
///
///     store.add("db/sqlite", Map{{"file", "app.db"}});
///     store.add("base_config", Settings{});  // A described struct is a schema.
///
/// What is merged over a schema must keep to its keys and types. A file of the same name is checked against it.
class ConfigStore {
 public:
  struct Entry {
    Value content;
    std::string package;  ///< As in a file's `# @package` line; empty for the default.
  };

  void add(std::string name, Value content, std::string package = "") {
    entries_[std::move(name)] = {std::move(content), std::move(package)};
  }
  template <Described T>
  void add(std::string name, const T& defaults, std::string package = "") {
    Value schema = Codec<T>::write(defaults);
    schema.set_type(std::make_shared<Type>(Codec<T>::type()));
    add(std::move(name), std::move(schema), std::move(package));
  }

  const std::map<std::string, Entry>& entries() const { return entries_; }

 private:
  std::map<std::string, Entry> entries_;
};

/// What a program can add to its configs.
struct Extensions {
  Resolvers resolvers;
  ConfigStore store;
};

/// Composes the config `name` of the tree in `folder`, as Hydra does:
///
///     ladon::Config config = ladon::compose("conf", "config", {"optim=adam", "optim.lr=0.1"});
///
/// An empty `folder` or `name` stands for none. The result is in struct mode. Throws ConfigError.
Config compose(const std::filesystem::path& folder, const std::string& name,
               const std::vector<std::string>& overrides = {}, const Extensions& extensions = {});
/// Composes by the rules of Hydra's `version_base`, which is "1.1", "1.2", "1.3", or empty for the latest:
///
///     ladon::Config config = ladon::compose_as("1.1", "conf", "config");
Config compose_as(const std::string& version_base, const std::filesystem::path& folder, const std::string& name,
                  const std::vector<std::string>& overrides = {}, const Extensions& extensions = {});

}  // namespace ladon
