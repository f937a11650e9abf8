#include "core/compose/repository.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/compose/builtin.h"
#include "core/config/fail.h"
#include "core/config/interpolation/syntax.h"
#include "core/config/tree/edit.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view yaml_extension = ".yaml";

std::string_view builtin_folder(const SearchEntry& entry) {
  return entry.kind == SearchEntry::Kind::builtin ? "conf/" : "schema/";
}

/// The name of a config file without its extension; empty for any other file.
std::string_view stem(std::string_view file) {
  const std::string folded = text::lower(file);
  for (const std::string_view extension : config_extensions) {
    if (folded.ends_with(extension)) return file.substr(0, file.size() - extension.size());
  }
  return {};
}

/// The file that Hydra would take for a config's name.
std::string hydra_file(const std::string& name) {
  return name.ends_with(yaml_extension) ? name : name + std::string(yaml_extension);
}

SourcePtr builtin_source(const std::string& path) {
  const BuiltinFile& file = *std::ranges::find(builtin_files(), path, &BuiltinFile::path);
  return decode_source(std::string(file.text), "<built-in>/" + path.substr(path.find('/') + 1));
}

/// Takes the defaults list out of the content.
ConfigFile split(Value content, std::optional<std::string> package, const VersionBase& version_base) {
  interpolation::check_syntax(content);
  ConfigFile file{.package = std::move(package)};
  if (const Value* defaults = content.is_map() ? content.map().find("defaults") : nullptr) {
    file.defaults = parse_defaults_list(*defaults, version_base);
    content.edit_map().erase("defaults");
  }
  file.content = std::move(content);
  return file;
}

}  // namespace

Repository::Listing Repository::Listing::of(const fs::path& folder) {
  std::error_code error;
  fs::directory_iterator item(folder, error);
  if (error == std::errc::permission_denied)
    fail({}, fmt::format("cannot read the folder '{}': {}", folder.string(), error.message()));
  Listing listing{.path = folder, .exists = !error};
  for (; item != fs::directory_iterator(); item.increment(error)) {
    if (item->is_directory(error)) listing.folders.insert(item->path().filename().string());
    if (item->is_regular_file(error)) listing.files.insert(item->path().filename().string());
  }
  return listing;
}

void Repository::Listing::add_below(std::string_view prefix, std::string_view file) {
  if (!file.starts_with(prefix)) return;
  file.remove_prefix(prefix.size());
  const std::size_t slash = file.find('/');
  exists = true;
  (slash == file.npos ? files : folders).emplace(file.substr(0, slash));
}

const Repository::Listing& Repository::list(const SearchEntry& entry, const std::string& group) {
  const auto [slot, is_new] = listings_.try_emplace(entry.url + "/" + group);
  Listing& listing = slot->second;
  if (!is_new) return listing;

  const std::string prefix = group.empty() ? "" : group + "/";
  if (entry.kind != SearchEntry::Kind::folder) {
    const std::string folder = std::string(builtin_folder(entry)) + prefix;
    for (const BuiltinFile& file : builtin_files()) listing.add_below(folder, file.path);
    if (entry.kind == SearchEntry::Kind::builtin) return listing;
    for (const auto& [name, stored] : store_.entries()) listing.add_below(prefix, hydra_file(name));
    return listing;
  }

  if (is_frozen_) {
    const std::string folder = entry.url + "/" + prefix;
    for (const auto& [name, source] : sources_) listing.add_below(folder, name);
    return listing;
  }

  return listing = Listing::of(entry.folder / group);
}

bool Repository::is_out_of_date() const try {
  return std::ranges::any_of(listings_,
                             [](const auto& known) {
                               return !known.second.path.empty() && Listing::of(known.second.path) != known.second;
                             }) ||
         std::ranges::any_of(sources_, [](const auto& known) {
           // A JSON file may have bases, which are not among the sources.
           const Source& source = *known.second;
           return text::lower(source.name).ends_with(".json") || read_source(source.name)->text != source.text;
         });
} catch (const Error&) {
  return true;
}

const ConfigFile* Repository::find(const std::string& config_path) {
  const std::size_t slash = config_path.rfind('/');
  const std::string group = slash == std::string::npos ? "" : config_path.substr(0, slash);
  const std::string name = config_path.substr(slash + 1);

  // What Hydra would find comes first, wherever it is on the path, so no file of another format shadows it.
  std::vector<std::string> candidates = {hydra_file(name)};
  if (!stem(name).empty()) candidates.push_back(name);
  for (const std::string_view extension : std::span(config_extensions).subspan(1))
    candidates.push_back(name + std::string(extension));

  for (const std::string& file : candidates) {
    for (const SearchEntry& entry : search_path_) {
      const std::set<std::string>& files = list(entry, group).files;
      if (!files.contains(file)) continue;
      // Two files for one name are a mistake, unless a .yaml merely stands beside data in another format.
      const auto rival = std::ranges::find_if(candidates, [&](const std::string& other) {
        return other != file && files.contains(other) && (!file.ends_with(yaml_extension) || other.ends_with(".yml"));
      });
      if (rival != candidates.end()) {
        const fs::path folder = entry.folder / group;
        fail({},
             fmt::format("'{}' could mean {} or {}", config_path, (folder / file).string(), (folder / *rival).string()),
             {"remove one, or write the name with its extension"});
      }
      return &open(entry, group, file);
    }
  }
  return nullptr;
}

const ConfigFile& Repository::open(const SearchEntry& entry, const std::string& group, const std::string& file) {
  const std::string path = group.empty() ? file : group + "/" + file;
  const std::string identity = entry.url + "/" + path;
  if (const auto known = files_.find(identity); known != files_.end()) return known->second;

  if (entry.kind == SearchEntry::Kind::folder) {
    if (!is_frozen_) sources_[identity] = read_source(entry.folder / path);
    const SourcePtr source = sources_.at(identity);
    ConfigFile config = read(source, read_config(source));
    // As in Hydra, a schema of the same name applies to the file.
    const std::string schema_file = std::string(stem(file)) + std::string(yaml_extension);
    const bool is_stored = list(search_path_.back(), group).files.contains(schema_file);
    if (Value checked = is_stored ? open(search_path_.back(), group, schema_file).content : Value(); checked.type()) {
      for (const char* node : {"hydra", "ladon"}) {
        const Value* settings = group.empty() && config.content.is_map() ? config.content.map().find(node) : nullptr;
        if (settings != nullptr) checked.edit_map().set(node, *settings);
      }
      merge_below(checked, config.content, "");
      config.content = std::move(checked);
    }
    return files_[identity] = std::move(config);
  }

  for (const std::string& name : {path, std::string(stem(path))}) {
    const auto stored = store_.entries().find(name);
    if (entry.kind != SearchEntry::Kind::schemas || stored == store_.entries().end()) continue;
    has_opened_stored_ = true;
    Value content = stored->second.content;
    if (!content.is_container())
      fail({}, fmt::format("expected a map for the stored config '{}', found {}", name, found(content)));
    if (!content.origin().source) set_origins(content, {std::make_shared<Source>(Source{.name = "<stored>/" + name})});
    const std::string& package = stored->second.package;
    warn_of_old_keywords(package, content.origin());
    return files_[identity] =
               split(std::move(content), package.empty() ? std::nullopt : std::optional(package), version_base_);
  }
  const SourcePtr source = builtin_source(std::string(builtin_folder(entry)) + path);
  return files_[identity] = read(source, read_yaml(source, Tags::types));
}

ConfigFile Repository::read(const SourcePtr& source, Value content) {
  // The header is the lines of the form "# @key value" at the very top.
  std::optional<std::string> package;
  bool in_header = true;
  std::string_view rest = source->text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::size_t length = std::min(rest.find('\n'), rest.size() - 1) + 1;
    const std::string_view line = text::trim(rest.substr(0, length));
    rest.remove_prefix(length);
    if (line.empty()) continue;
    if (line[0] != '#') break;

    std::vector<std::string> words = text::split(text::trim(line.substr(1)), ' ');
    std::erase(words, "");
    in_header = in_header && !words.empty() && words[0].starts_with('@');
    if (in_header && words.size() != 2)
      fail({source, number}, "expected a header of two words, such as '# @package _global_'");
    if (words.size() != 2 || words[0] != "@package") continue;
    if (in_header) {
      package = words[1];
      warn_of_old_keywords(*package, {source, number});
    } else if (!package) {
      warn({"as in Hydra, this line has no effect below an ordinary comment; move it to the top", {source, number}});
    }
  }

  if (content.is_string()) {
    // OmegaConf reads a file that is one string as the text of a config, and a bare word there as a key.
    content = read_yaml(decode_source(content.string(), source->name + " (its text)"));
    if (content.is_string()) content = Map{{content, nullptr}};
    set_origins(content, {source, 1});
  }
  if (content.is_null()) content = Map();
  if (!content.is_container())
    fail(content.origin(), "expected a map as the content of a config, found " + found(content));
  if (!content.origin().source) set_origins(content, {source, 1});
  return split(std::move(content), std::move(package), version_base_);
}

bool Repository::is_group(const std::string& group) {
  const std::string top = group.substr(0, group.find('/'));
  return std::ranges::any_of(search_path_, [&](const SearchEntry& entry) {
    return list(entry, "").folders.contains(top) && list(entry, group).exists;
  });
}

std::vector<std::string> Repository::options(const std::string& group) {
  std::set<std::string> names;
  for (const SearchEntry& entry : search_path_) {
    for (const std::string& file : list(entry, group).files) {
      // A name finds its file only through an extension in lower case.
      const std::string_view name = stem(file);
      names.emplace(name.empty() || text::lower(file).ends_with(file.substr(name.size())) ? name : file);
    }
  }
  names.erase("");
  return {names.begin(), names.end()};
}

std::vector<std::string> Repository::subgroups(const std::string& group) {
  std::set<std::string> names;
  for (const SearchEntry& entry : search_path_) {
    const std::set<std::string>& folders = list(entry, group).folders;
    names.insert(folders.begin(), folders.end());
  }
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.') || name == "__pycache__"; });
  return {names.begin(), names.end()};
}

std::vector<std::string> Repository::groups() {
  // Links can make folders endless, and the tree may be the top of a whole project.
  constexpr std::size_t most_folders = 10'000;
  std::vector<std::string> folders = subgroups("");
  for (std::size_t i = 0; i < folders.size() && folders.size() < most_folders; ++i) {
    for (const std::string& name : subgroups(folders[i])) folders.push_back(folders[i] + "/" + name);
  }
  std::erase_if(folders, [this](const std::string& folder) { return options(folder).empty(); });
  std::ranges::sort(folders);
  return folders;
}

std::vector<std::string> Repository::opened() const {
  std::vector<std::string> identities;
  for (const auto& [identity, file] : files_) identities.push_back(identity);
  return identities;
}

void Repository::freeze(ConfigSources sources) {
  sources_ = std::move(sources);
  is_frozen_ = true;
  listings_.clear();
}

const Value& Repository::ladon_settings() {
  const auto [slot, is_new] = files_.try_emplace("ladon.yaml");
  if (is_new) slot->second.content = read_yaml(builtin_source("ladon.yaml"), Tags::types);
  return slot->second.content;
}

void Repository::warn_of_old_keywords(const std::string& package, const Origin& origin) {
  if (version_base_.is_1_1()) return;
  for (const std::string_view key : {"_group_", "_name_"}) {
    if (fmt::format(".{}.", package).find(fmt::format(".{}.", key)) == std::string::npos) continue;
    return warn(
        {fmt::format("'{}' in a package is an ordinary key since Hydra 1.2", key), origin, "", {version_base_advice}});
  }
}

void Repository::warn(const Diagnostic& warning) {
  const auto [text, is_new] = warned_.insert(warning.str());
  if (is_new) warnings_.push_back(*text);
}

}  // namespace ladon
