#include "registry/manifest.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/plugin.h>

#include "registry/plugin_library.h"

namespace ladon {

namespace fs = std::filesystem;

Manifest Manifest::read(const fs::path& file) {
  const Config stored(load(file));
  if (stored.get<int>("format") > format) {
    throw stored["format"].error(fmt::format("a newer ladon wrote this manifest; this one reads format {}", format));
  }
  for (const auto& [name, target] : stored["targets"].items()) {
    // Reading them checks them, so that later code can rely on their kinds.
    target.get<std::vector<std::string>>("aliases");
    target.get<std::string>("interface");
  }
  return {file, file.parent_path() / stored.get<std::string>("library"), stored.get<std::string>("abi"),
          stored["targets"].value().map()};
}

std::vector<fs::path> find_manifests(const std::vector<fs::path>& folders) {
  std::vector<fs::path> manifests;
  std::set<fs::path> seen;
  for (const fs::path& folder : folders) {
    std::error_code error;
    std::set<fs::path> files;
    for (fs::directory_iterator item(folder, error); item != fs::directory_iterator(); item.increment(error)) {
      if (item->path().string().ends_with(".ladon.json")) files.insert(item->path());
    }
    std::ranges::copy_if(files, std::back_inserter(manifests),
                         [&](const fs::path& file) { return seen.insert(fs::weakly_canonical(file, error)).second; });
  }
  return manifests;
}

std::string make_manifest(const fs::path& library) {
  Registry registry;
  open_plugin(library)(registry);
  return to_json(Map{{"format", Manifest::format},
                     {"abi", plugin_abi},
                     {"library", library.filename().string()},
                     {"targets", registry.catalog()}});
}

std::vector<std::string> target_names(const Map::Entry& target) {
  auto names = Config(target.value).get<std::vector<std::string>>("aliases");
  names.insert(names.begin(), target.key.string());
  return names;
}

}  // namespace ladon
