#include "core/compose/composer.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include <fmt/format.h>

#include "core/compose/apply_override.h"
#include "core/config/fail.h"
#include "core/config/tree/edit.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using detail::Place;

/// The release whose rules ladon follows, which hydra.runtime shows.
constexpr const char* hydra_version = "1.3.7";

SearchEntry folder_entry(std::string provider, const fs::path& folder) {
  std::string absolute = fs::absolute(folder).lexically_normal().string();
  if (absolute.size() > 1 && absolute.ends_with('/')) absolute.pop_back();
  return {SearchEntry::Kind::folder, std::move(provider), "file://" + absolute, folder};
}

void require_folder(const fs::path& folder) {
  std::error_code ignored;
  if (fs::is_directory(folder, ignored)) return;
  if (fs::exists(folder, ignored)) {
    fail({}, fmt::format("the config path '{}' is a file, not a folder", folder.string()), {naming_advice(folder)});
  }
  fail({}, fmt::format("there is no config folder '{}'", folder.string()),
       {folder.is_relative() ? "the path is relative to the working folder; --config-path names another" : ""});
}

/// An element of hydra.searchpath. Without a peer, a Python package is looked for below the working folder.
SearchEntry parse_search_entry(const Config& element, const std::string& provider, Peer* peer) {
  if (!element.value().is_string())
    throw element.error("expected a folder in hydra.searchpath, found " + found(element.value()));
  const std::string url = element.value().string();
  const std::size_t mark = url.find("://");
  const std::string scheme = mark == std::string::npos ? "file" : url.substr(0, mark);
  const std::string path = mark == std::string::npos ? url : url.substr(mark + 3);
  if (scheme != "file" && scheme != "pkg")
    throw element.error(fmt::format("expected file:// or pkg://, found {}://", scheme));
  SearchEntry entry{SearchEntry::Kind::folder, provider, scheme + "://" + path, path};
  if (scheme == "pkg" && peer == nullptr) entry.folder = text::replace_all(path, ".", "/");
  if (scheme == "pkg" && peer != nullptr) entry.folder = peer->find_package(path).value_or(url);
  return entry;
}

std::string override_dirname(const Config& settings, const std::vector<Override>& overrides) {
  const auto excluded = settings.get<std::vector<std::string>>("exclude_keys");
  std::vector<std::string> lines;
  for (const Override& override : overrides) {
    if (!override.is_setting() && std::ranges::find(excluded, override.key) == excluded.end())
      lines.push_back(override.line());
  }
  std::ranges::sort(lines);
  return text::replace_all(text::join(lines, settings.get<std::string>("item_sep")), "=",
                           settings.get<std::string>("kv_sep"));
}

void merge_config(Value& root, const MergeStep& step, const detail::Scope& scope) {
  const DefaultsNode& node = *step.node;
  Value content = nest(split_path(node.package), node.file->content);
  // Hydra 1.4 has this key, and the script has already put its aliases to use.
  if (scope.foreign && find_written(content, {"hydra", "aliases"}) != nullptr)
    content.edit_map().find("hydra")->edit_map().erase("aliases");
  const bool is_top = step.parent->file == nullptr;
  if (const Value* search_path = find_written(content, {"hydra", "searchpath"});
      search_path && !is_top && !search_path->is_null()) {
    fail_at_key(search_path->origin(), "hydra.searchpath", "only the primary config can set this");
  }
  if (!content.is_map() || !(content.map().contains("_replace_") || content.map().contains("_delete_")))
    return merge(root, content, scope);

  // At the top of the tree, these two speak of the job's keys only.
  const Map before = root.map();
  merge(root, content, scope);
  for (const char* settings : {"hydra", "ladon"}) {
    const Value* kept = before.find(settings);
    if (kept == nullptr) continue;
    Value& restored = root.edit_map().set(settings, *kept);
    if (const Value* own = content.map().find(settings)) merge_below(restored, *own, settings);
  }
}

bool is_base_config(const DefaultsNode& node) {
  const auto is_in_no_group = [](const DefaultsNode& each) {
    return each.file != nullptr && each.package.empty() && each.entry.group().empty();
  };
  return is_in_no_group(node) && std::ranges::none_of(node.children, is_in_no_group);
}

/// These keys of the hydra node tell a job about its run, so a value that the user gives them is replaced.
void warn_of_computed_keys(const Value& root, Repository& repository) {
  for (const char* key : {"hydra.job.override_dirname", "hydra.job.config_name", "hydra.runtime.output_dir",
                          "hydra.runtime.cwd", "hydra.runtime.version", "hydra.runtime.version_base"}) {
    const Value* value = find_written(root, split_path(key));
    if (value != nullptr && !value->is_missing())
      repository.warn({.message = "this has no effect: ladon sets it", .origin = value->origin(), .key = key});
  }
}

/// As in Hydra, the removal of a group outweighs a choice for it, even a later one, such as one after cmd.sh.
void warn_if_removed(const Override& choice, const std::vector<Override>& overrides, Repository& repository) {
  if (choice.action != Override::Action::change) return;
  const auto removal = std::find_if(overrides.data(), &choice, [&](const Override& earlier) {
    return earlier.action == Override::Action::remove && earlier.target() == choice.target() &&
           earlier.value() != nullptr && earlier.value()->is_null();
  });
  if (removal != &choice)
    repository.warn({fmt::format("this has no effect beside '{}'", removal->line()), choice.origin});
}

bool sweeps_a_group(Repository& repository, const Value& root, const std::vector<Override>& overrides) {
  std::vector<std::string> swept;
  if (const Value* params = find_written(root, {"hydra", "sweeper", "params"}); params != nullptr && params->is_map())
    swept = key_names(params->map());
  for (const Override& override : overrides) {
    if (override.sweep() == nullptr) continue;
    const auto* zip = std::get_if<Sweep::Zip>(&override.sweep()->values);
    std::ranges::copy(zip != nullptr ? zip->keys : std::vector{override.key}, std::back_inserter(swept));
  }
  return std::ranges::any_of(swept, [&](const std::string& key) {
    const std::string group = key.substr(0, key.find('@'));
    return repository.is_group(group.substr(std::min(group.find_first_not_of('+'), group.size())));
  });
}

/// A sweep's own config lacks the options that its jobs choose, so only the jobs can judge an override of a value.
void apply_where_possible(Value& root, Override override, const detail::Scope& scope) {
  if (override.action != Override::Action::remove) override.action = Override::Action::force_add;
  try {
    Value changed = root;
    apply_override(changed, override, scope, [] { return std::vector<std::string>(); });
    root = std::move(changed);
  } catch (const ConfigError&) {  // NOLINT(bugprone-empty-catch): each job that it does not fit reports it.
  }
}

}  // namespace

std::string naming_advice(const fs::path& file) {
  return fmt::format("write --config-path {} --config-name {}",
                     text::shell_quote(file.has_parent_path() ? file.parent_path().string() : "."),
                     text::shell_quote(file.filename().string()));
}

Config Composition::whole() const { return Place::config(Place::root(root, scope)); }

Config Composition::job() const {
  Value content = root;
  content.edit_map().erase("hydra");
  content.edit_map().erase("ladon");
  detail::Scope own = scope;
  own.settings = Place::root(root, scope);
  own.is_struct = true;
  return Place::config(Place::root(std::move(content), std::move(own)));
}

void Composition::set(std::string_view key, const Value& value) {
  update(root, split_path(key), value, scope, NewKeys::forced);
}

void Composition::record(const std::vector<Override>& overrides) {
  for (const bool settings : {true, false}) {
    const std::string key = settings ? "hydra.overrides.hydra" : "hydra.overrides.task";
    List lines;
    for (const Config& line : whole()[key].elements()) lines.push_back(line.written());
    for (const Override& override : overrides) {
      if (override.is_setting() == settings) lines.emplace_back(override.line());
    }
    set(key, std::move(lines));
  }
}

Composition without_foreign_resolvers(Composition composition) {
  composition.scope.foreign = nullptr;
  return composition;
}

Composer::Composer(Options options)
    : options_(std::move(options)),
      repository_(options_.extensions.store, options_.version_base),
      scope_{options_.extensions.resolvers} {
  if (options_.frozen) repository_.freeze(*options_.frozen);
  scope_.plugins = options_.plugins;
  scope_.has_old_env = options_.version_base.is_1_1();
  scope_.foreign = options_.peer;
  if (options_.peer) options_.peer->read_from(repository_);
  repository_.has_python_store = options_.peer != nullptr;
  repository_.advice_on_missing_config = options_.advice_on_missing_config;
  fixed_path_ = fixed_search_path();
  repository_.set_search_path(fixed_path_);
}

SearchPath Composer::fixed_search_path() const {
  if (options_.peer) {
    SearchPath path = options_.peer->search_path();
    for (const SearchEntry& entry : path) {
      if (!options_.frozen && (entry.provider == "main" || entry.provider == "command-line"))
        require_folder(entry.folder);
    }
    return path;
  }
  SearchPath path = {{SearchEntry::Kind::builtin, "hydra", "pkg://hydra.conf"}};
  for (const auto& [provider, folder] :
       {std::pair("main", options_.config_path), std::pair("command-line", options_.config_dir)}) {
    if (folder.empty()) continue;
    if (!options_.frozen) require_folder(folder);
    path.push_back(folder_entry(provider, folder));
  }
  for (const fs::path& folder : options_.plugin_configs)
    path.push_back(folder_entry(folder.stem().stem().string(), folder));
  path.push_back({SearchEntry::Kind::schemas, "schema", "structured://"});
  return path;
}

void Composer::set_search_path(const std::vector<Override>& overrides) {
  repository_.set_search_path(fixed_path_);
  const ConfigFile* primary = options_.config_name.empty() ? nullptr : repository_.find(options_.config_name);
  if (primary != nullptr && !primary->content.is_map()) {
    fail(primary->content.origin(), "expected a map as the primary config, found a list");
  }
  const auto given = std::find_if(overrides.rbegin(), overrides.rend(), [](const Override& override) {
    return override.key == "hydra.searchpath" && override.action == Override::Action::change &&
           override.value() != nullptr;
  });
  if (primary == nullptr && given == overrides.rend()) return;

  const Value holder = given != overrides.rend() ? nest({"hydra", "searchpath"}, *given->value()) : primary->content;
  const std::optional<Config> listed = Place::config(Place::root(holder, scope_)).find("hydra.searchpath");
  if (!listed || listed->written().is_missing() || listed->value().is_null()) return;

  SearchPath path = fixed_path_;
  for (const Config& element : listed->elements()) {
    const SearchEntry& entry = *path.insert(
        path.end() - 1,
        parse_search_entry(element,
                           given != overrides.rend() ? "hydra.searchpath in command-line" : "hydra.searchpath in main",
                           options_.peer.get()));
    std::error_code ignored;
    if (!options_.frozen && !fs::is_directory(entry.folder, ignored)) {
      repository_.warn({fmt::format("there is no folder '{}' to search", entry.folder.string()), element.origin()});
    }
  }
  repository_.set_search_path(std::move(path));
}

DefaultsTree Composer::defaults(const std::vector<Override>& overrides, Unchosen unchosen) {
  set_search_path(overrides);
  return expand_defaults(repository_, options_.config_name, overrides, scope_, unchosen);
}

Composition Composer::compose(const std::vector<Override>& overrides, const Observer& observer) {
  refuse_sweeps(overrides);
  return compose(overrides, Unchosen::refuse, observer);
}

Composition Composer::compose_for_sweep(const std::vector<Override>& overrides) {
  return compose(overrides, Unchosen::skip, {});
}

Composition Composer::compose(const std::vector<Override>& overrides, Unchosen unchosen, const Observer& observer) {
  constexpr std::size_t most_remembered = 256;
  set_search_path(overrides);
  std::vector<std::string> deciding;
  std::vector<const Override*> of_values;
  for (const Override& override : overrides) {
    if (override.sweep() != nullptr) continue;
    const bool is_choice = names_group(repository_, override);
    if (is_choice || override.key == "hydra.searchpath") deciding.push_back(override.line());
    if (!is_choice) of_values.push_back(&override);
    if (is_choice) warn_if_removed(override, overrides, repository_);
  }
  auto known = merged_.find({unchosen, deciding});
  if (known == merged_.end() || observer) {
    if (merged_.size() == most_remembered) merged_.clear();
    Merged merged =
        merge_configs(expand_defaults(repository_, options_.config_name, overrides, scope_, unchosen), observer);
    known = merged_.insert_or_assign({unchosen, std::move(deciding)}, std::move(merged)).first;
  }

  Composition composition{known->second.root, scope_, known->second.base_configs};
  const auto groups = [this] { return repository_.groups(); };
  const bool leaves_to_jobs = unchosen == Unchosen::skip && sweeps_a_group(repository_, composition.root, overrides);
  std::vector<Diagnostic> faults;
  for (const Override* override : of_values) {
    if (leaves_to_jobs && !override->is_setting()) {
      apply_where_possible(composition.root, *override, scope_);
    } else if (options_.peer && !override->is_setting()) {
      try {
        apply_override(composition.root, *override, scope_, groups);
      } catch (const ConfigError& error) {
        faults.push_back(error.diagnostic());
        apply_where_possible(composition.root, *override, scope_);
      }
    } else {
      apply_override(composition.root, *override, scope_, groups);
    }
    if (observer) observer(composition.root, override->origin);
  }
  warn_of_computed_keys(composition.root, repository_);
  fill_runtime(composition, known->second.choices, overrides);
  if (options_.peer && unchosen == Unchosen::refuse) leave_to_peer(composition, faults);
  if (observer) observer(composition.root, {});
  return composition;
}

/// A dataclass may have keys that ladon cannot see, so the `faults` of overrides count only if the peer refuses them
/// too.
void Composer::leave_to_peer(Composition& job, const std::vector<Diagnostic>& faults) const try {
  options_.peer->review(job, !faults.empty());
} catch (const ConfigError& error) {
  for (const Diagnostic& fault : faults) {
    const std::string line = fault.origin.source ? fault.origin.source->text : "";
    const std::string key = line.substr(0, line.find('='));
    const std::size_t start = key.find_first_not_of("+~");
    if (start != std::string::npos && std::string_view(error.what()).find(key.substr(start)) != std::string_view::npos)
      throw ConfigError(fault);
  }
  throw;
}

Composer::Merged Composer::merge_configs(const DefaultsTree& tree, const Observer& observer) {
  Composition composition{Map{{"ladon", repository_.ladon_settings()}}, scope_};
  composition.set("ladon.share_dir", options_.share_dir.string());
  if (observer) observer(composition.root, {});

  // A file that is included in many packages is stored once, but is printed and resolved each time.
  std::set<const ConfigFile*> merged;
  limits::Budget budget("configs that are included more than once");
  for (const MergeStep& step : tree.steps()) {
    if (!merged.insert(step.node->file).second) budget.charge(step.node->file->content, 0, step.node->entry.origin);
    merge_config(composition.root, step, scope_);
    if (is_base_config(*step.node)) composition.base_configs.push_back(step.node->file->content);
    if (observer) observer(composition.root, {step.node->file->content.origin().source});
  }
  return {std::move(composition.root), tree.choices, std::move(composition.base_configs)};
}

void Composer::fill_runtime(Composition& composition, const Map& choices,
                            const std::vector<Override>& overrides) const {
  const Config job = composition.whole()["hydra.job"];
  Map copied;
  for (const Config& name : job["env_copy"].elements()) {
    const char* value = std::getenv(name.as<std::string>().c_str());
    if (value == nullptr)
      throw name.error(fmt::format("the environment variable '{}' is not set", name.as<std::string>()));
    copied.set(name.as<std::string>(), value);
  }
  List sources;
  for (const SearchEntry& entry : repository_.search_path()) {
    const std::size_t mark = entry.url.find("://");
    sources.emplace_back(
        Map{{"path", entry.url.substr(mark + 3)}, {"schema", entry.url.substr(0, mark)}, {"provider", entry.provider}});
  }

  composition.record(overrides);
  composition.set("hydra.runtime", Map{{"version", hydra_version},
                                       {"version_base", options_.version_base.str()},
                                       {"cwd", fs::current_path().string()},
                                       {"config_sources", std::move(sources)},
                                       {"choices", choices}});
  composition.set("hydra.job", Map{{"override_dirname", override_dirname(job["config.override_dirname"], overrides)},
                                   {"config_name", options_.config_name.empty() ? Value() : options_.config_name},
                                   {"env_set", std::move(copied)}});
  if (job["name"].written().is_missing()) composition.set("hydra.job.name", options_.job_name);
}

void Composer::print_warnings() {
  for (const std::string& warning : repository_.take_warnings()) std::cerr << "warning: " + warning + '\n';
}

Config compose(const fs::path& folder, const std::string& name, const std::vector<std::string>& overrides,
               const Extensions& extensions) {
  return compose_as("", folder, name, overrides, extensions);
}

Config compose_as(const std::string& version_base, const fs::path& folder, const std::string& name,
                  const std::vector<std::string>& overrides, const Extensions& extensions) {
  Composer composer({.config_path = folder,
                     .config_name = name,
                     .extensions = extensions,
                     .version_base = VersionBase(version_base)});
  const Composition composition = composer.compose(parse_overrides(overrides));
  composer.print_warnings();
  return composition.job();
}

}  // namespace ladon
