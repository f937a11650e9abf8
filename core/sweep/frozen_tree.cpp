#include "core/sweep/frozen_tree.h"

#include <algorithm>
#include <deque>

#include <ladon/formats.h>

#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_entries = 20'000;
constexpr std::uintmax_t largest_file = 1 << 20;
constexpr std::uintmax_t most_bytes = 32 << 20;

bool is_run_folder(const fs::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(std::array{".ladon", ".hydra", "multirun.yaml"},
                             [&](const char* mark) { return fs::exists(folder / mark, ignored); });
}

/// A JSON config may inherit from files outside the tree, so its copy has their keys merged in.
SourcePtr self_contained(const SourcePtr& source) {
  constexpr const char* bases_key = "base_config_path";
  if (!text::lower(source->name).ends_with(".json") || source->text.find(bases_key) == std::string::npos) return source;
  Value content = read_config(source);
  if (!content.is_map() || !content.map().contains(bases_key)) return source;
  content.edit_map().set(bases_key, nullptr);
  return decode_source(to_json(content), source->name);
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
        const std::string own_url = std::string(url).append("/").append(name);
        if (item->is_regular_file(error)) {
          add(*item, own_url, takes_any_format);
        } else if (item->is_directory(error) && !name.starts_with('.') && !is_run_folder(*item)) {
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
    if (error || size > largest_file || bytes_ + size > most_bytes) return;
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

}  // namespace ladon
