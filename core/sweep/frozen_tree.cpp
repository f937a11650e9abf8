#include "core/sweep/frozen_tree.h"

#include <algorithm>
#include <deque>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/process/readers.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_entries = 20'000;
constexpr std::uintmax_t largest_file = 1 << 20;
constexpr std::uintmax_t largest_tree = 32 << 20;
constexpr const char* bases_key = "base_config_path";

bool is_run_folder(const fs::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(std::array{".ladon", ".hydra", "multirun.yaml"},
                             [&](const char* mark) { return fs::exists(folder / mark, ignored); });
}

bool may_inherit(const Source& source) {
  return text::lower(source.name).ends_with(".json") && source.text.find(bases_key) != std::string::npos;
}

/// A JSON config may inherit from files outside the tree, so its copy has their keys merged in.
SourcePtr self_contained(const SourcePtr& source) {
  if (!may_inherit(*source)) return source;
  Value content = read_config(source);
  if (!content.is_map() || !content.map().contains(bases_key)) return source;
  content.edit_map().set(bases_key, nullptr);
  return decode_source(to_json(content), source->name);
}

bool anyone_may_read(const fs::path& file) {
  std::error_code error;
  const auto allows = [&](const fs::path& path, fs::perms needed) {
    const fs::perms permissions = fs::status(path, error).permissions();
    return !error && (permissions & needed) == needed;
  };
  fs::path path = fs::canonical(file, error);
  if (error || !allows(path, fs::perms::group_read | fs::perms::others_read)) return false;
  while (path.has_relative_path()) {
    path = path.parent_path();
    if (!allows(path, fs::perms::others_exec)) return false;
  }
  return true;
}

/// The copy of a file that inherits has the keys of other files too.
bool is_private(const Source& source) { return !anyone_may_read(source.name) || may_inherit(source); }

void write_sources(const fs::path& file, const ConfigSources& sources, Readers readers) {
  nlohmann::json files = nlohmann::json::object();
  for (const auto& [identity, source] : sources) {
    if (text::find_invalid_utf8(identity + source->name) == std::string::npos)
      files[identity] = {{"name", source->name}, {"text", source->text}};
  }
  write_file_for(readers, file, files.dump(1) + '\n');
}

ConfigSources read_sources(const fs::path& file) try {
  ConfigSources sources;
  const nlohmann::json files = nlohmann::json::parse(read_file(file));
  for (const auto& [identity, source] : files.items())
    sources[identity] = decode_source(source.at("text"), source.at("name"));
  return sources;
} catch (const nlohmann::json::exception& error) {
  fail({}, fmt::format("'{}' is damaged", file.string()), {error.what()});
}

class Collector {
 public:
  explicit Collector(const ConfigSources& read) {
    for (const auto& [name, source] : read) {
      sources_[name] = self_contained(source);
      groups_in_use_.insert(name.substr(0, name.rfind('/')));
    }
  }

  /// Walks breadth first, so that the limits cut off the deepest folders.
  void walk(const SearchEntry& top) {
    std::deque<std::pair<fs::path, std::string>> folders = {{top.folder, top.url}};
    for (std::size_t seen = 0; !folders.empty() && seen < most_entries; folders.pop_front()) {
      const auto& [folder, url] = folders.front();
      const bool takes_any_format = url != top.url && groups_in_use_.contains(url);
      std::error_code error;
      for (fs::directory_iterator item(folder, error); item != fs::directory_iterator();
           item.increment(error), ++seen) {
        const std::string name = item->path().filename().string();
        if (name.starts_with('.')) continue;
        const std::string own_url = std::string(url).append("/").append(name);
        if (item->is_regular_file(error)) {
          add(*item, own_url, takes_any_format);
        } else if (item->is_directory(error) && !is_run_folder(*item)) {
          folders.emplace_back(*item, own_url);
        }
      }
    }
  }

  ConfigSources take() && { return std::move(sources_); }

 private:
  void add(const fs::directory_entry& file, const std::string& identity, bool takes_any_format) {
    const auto formats = std::span(config_extensions).first(takes_any_format ? config_extensions.size() : 2);
    if (sources_.contains(identity) ||
        std::ranges::find(formats, text::lower(file.path().extension().string())) == formats.end())
      return;
    std::error_code error;
    const std::uintmax_t size = file.file_size(error);
    if (error || size > largest_file || bytes_ + size > largest_tree) return;
    bytes_ += size;
    try {
      sources_.emplace(identity, self_contained(read_source(file)));
    } catch (const ConfigError&) {
      return;  // A file that cannot be read is no config. A job that names it says that there is none.
    }
  }

  ConfigSources sources_;
  std::set<std::string> groups_in_use_;
  std::uintmax_t bytes_ = 0;
};

}  // namespace

ConfigSources snapshot(const Repository& repository) {
  Collector collector(repository.sources());
  for (const SearchEntry& entry : repository.search_path()) {
    if (entry.kind == SearchEntry::Kind::folder) collector.walk(entry);
  }
  return std::move(collector).take();
}

void store_private_tree(const fs::path& folder, SweepRecord& record) {
  ConfigSources files;
  std::erase_if(record.tree,
                [&](const auto& entry) { return is_private(*entry.second) && files.insert(entry).second; });
  record.has_private_tree = !files.empty();
  if (record.has_private_tree) write_sources(folder / private_tree_file, files, Readers::owner);
}

ConfigSources whole_tree(const fs::path& folder, const SweepRecord& record) {
  ConfigSources tree = record.has_private_tree ? read_sources(folder / private_tree_file) : ConfigSources();
  tree.insert(record.tree.begin(), record.tree.end());
  return tree;
}

ConfigSources new_options(Repository& frozen, const std::string& group) {
  const std::vector<std::string> known = frozen.options(group);
  ConfigSources files = snapshot(frozen);
  std::erase_if(files, [&](const auto& file) {
    const fs::path path = file.first;
    const auto holds_it = [&](const SearchEntry& entry) { return path.parent_path() == entry.url + "/" + group; };
    return std::ranges::none_of(frozen.search_path(), holds_it) || std::ranges::count(known, path.stem().string()) > 0;
  });
  return files;
}

ConfigSources read_later_tree(const fs::path& folder) {
  return fs::exists(folder / later_tree_file) ? read_sources(folder / later_tree_file) : ConfigSources();
}

void write_later_tree(const fs::path& folder, const ConfigSources& files) {
  const bool has_private = std::ranges::any_of(files, [](const auto& file) { return is_private(*file.second); });
  write_sources(folder / later_tree_file, files, has_private ? Readers::owner : Readers::anyone);
}

}  // namespace ladon
