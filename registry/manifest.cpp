#include "registry/manifest.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/plugin.h>

#include "registry/catalog.h"
#include "registry/plugin_library.h"

namespace ladon {

namespace fs = std::filesystem;

Manifest Manifest::read(const fs::path& file) {
  const Config stored = as_data(load(file));
  if (stored.get<int>("format") > format) {
    throw stored["format"].error(fmt::format("a newer ladon wrote this manifest; this one reads format {}", format));
  }
  Manifest manifest;
  manifest.file = file;
  manifest.library = file.parent_path() / stored.get<std::string>("library");
  manifest.abi = stored.get<std::string>("abi");
  manifest.resolvers = stored.get<std::vector<std::string>>("resolvers");
  for (const auto& [name, target] : stored["targets"].items()) {
    auto names = target.get<std::vector<std::string>>("aliases");
    names.insert(names.begin(), name);
    manifest.targets.push_back({std::move(names), target.get<std::string>("interface"), target});
  }
  return manifest;
}

std::vector<fs::path> find_plugin_files(const std::vector<fs::path>& folders, std::string_view suffix) {
  std::vector<fs::path> found;
  std::set<fs::path> seen;
  for (const fs::path& folder : folders) {
    std::error_code error;
    std::set<fs::path> files;
    for (fs::directory_iterator item(folder, error); item != fs::directory_iterator(); item.increment(error)) {
      if (item->path().native().ends_with(suffix)) files.insert(item->path());
    }
    std::ranges::copy_if(files, std::back_inserter(found),
                         [&](const fs::path& file) { return seen.insert(fs::weakly_canonical(file, error)).second; });
  }
  return found;
}

std::string make_manifest(const fs::path& library) {
  Registry registry;
  open_plugin(library)(registry);
  const std::vector<std::string> resolvers = Catalog::of(registry)->resolver_names();
  return to_json(Map{{"format", Manifest::format},
                     {"abi", plugin_abi},
                     {"library", library.filename().string()},
                     {"resolvers", List(resolvers.begin(), resolvers.end())},
                     {"targets", Catalog::of(registry)->listing()}});
}

}  // namespace ladon
