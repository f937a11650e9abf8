// Registering targets, and finding one by its name. instantiate.cpp builds it.

#include <algorithm>

#include <fmt/format.h>

#include <ladon/registry.h>

#include "core/config/fail.h"
#include "registry/plugin_library.h"
#include "registry/registry_state.h"

namespace ladon {
namespace {

/// The names in a catalog: those of targets that are an `interface`, or all if that is empty.
std::vector<std::string> names_in(const Value& catalog, const std::string& interface, bool with_aliases) {
  std::vector<std::string> names;
  for (const Map::Entry& target : catalog.map()) {
    if (!interface.empty() && *target.value.map().find("interface") != interface) continue;
    const std::vector<std::string> all = target_names(target);
    names.insert(names.end(), all.begin(), with_aliases ? all.end() : all.begin() + 1);
  }
  return names;
}

}  // namespace

Target& Target::help(std::string text) {
  help_ = std::move(text);
  return *this;
}

Target& Target::alias(std::string name) {
  names_.push_back(std::move(name));
  return *this;
}

bool Target::answers_to(const std::string& name) const { return std::ranges::find(names_, name) != names_.end(); }

Registry::Registry(std::vector<std::filesystem::path> plugin_folders) : state_(std::make_unique<State>()) {
  state_->plugin_folders = std::move(plugin_folders);
}

Registry::~Registry() = default;

Target& Registry::add_target(std::string name, const std::type_info& interface, std::function<Target::Draft()> draft) {
  if (std::ranges::any_of(state_->own_targets, [&](const Target& target) { return target.answers_to(name); })) {
    throw std::logic_error(fmt::format("the target '{}' is registered twice", name));
  }
  Target& target = state_->own_targets.emplace_back();
  target.interface_ = &interface;
  target.draft_ = std::move(draft);
  return target.alias(std::move(name));
}

void Registry::on_job(std::function<void(const Job&)> prepare) { state_->preparations.push_back(std::move(prepare)); }

void Registry::set_job(const Job* job) {
  state_->job = job;
  state_->prepared = 0;
}

Value Registry::catalog() {
  std::map<std::string, Value> sorted;
  for (const Target& target : state_->own_targets) {
    sorted[target.names_[0]] = Map{{"aliases", List(target.names_.begin() + 1, target.names_.end())},
                                   {"interface", type_name(*target.interface_)},
                                   {"help", target.help_},
                                   {"arguments", target.draft_().fields.schema()}};
  }
  for (const Manifest& manifest : state_->index().manifests()) {
    for (const auto& [name, target] : manifest.targets) sorted.try_emplace(name.string(), target);
  }
  Map catalog;
  for (auto& [name, target] : sorted) catalog.set(name, std::move(target));
  return catalog;
}

void Registry::open(const Manifest& manifest) {
  if (state_->plugin_targets.contains(&manifest)) return;
  check_abi(manifest.abi, manifest.library);
  Registry plugin;
  open_plugin(manifest.library)(plugin);
  if (key_names(plugin.catalog().map()) != key_names(manifest.targets)) {
    fail({},
         fmt::format("the manifest '{}' does not list the targets that '{}' has", manifest.file.string(),
                     manifest.library.string()),
         {"build the plugin again"});
  }
  state_->plugin_targets[&manifest] = std::move(plugin.state_->own_targets);
  std::ranges::move(plugin.state_->preparations, std::back_inserter(state_->preparations));

  for (const Manifest& other : state_->index().manifests()) {
    if (!state_->plugin_targets.contains(&other) && is_loaded(other.library)) open(other);
  }
}

const Target* Registry::locate(const Config& name_node, const std::type_info& interface, bool opens_plugin) {
  const auto name = name_node.as<std::string>();
  const std::string wanted = type_name(interface);
  const auto answers = [&](const Target& target) { return target.answers_to(name); };
  const auto alternatives = [&] { return suggest("", names_in(catalog(), wanted, false), "targets of that kind"); };
  const auto check_interface = [&](const std::string& offered) {
    if (offered == wanted) return;
    throw name_node.error(fmt::format("expected a target of the kind {}, but '{}' is a {}", wanted, name, offered),
                          {alternatives()});
  };

  if (const auto own = std::ranges::find_if(state_->own_targets, answers); own != state_->own_targets.end()) {
    check_interface(type_name(*own->interface_));
    return &*own;
  }
  const auto offers = state_->index().offers().find(name);
  if (offers == state_->index().offers().end()) {
    const std::string near = did_you_mean(name, names_in(catalog(), wanted, true));
    std::vector<std::string> notes = state_->index().faults();
    notes.insert(notes.begin(),
                 {near.empty() ? alternatives() : near,
                  near.empty() ? "--targets lists all targets, and LADON_PLUGIN_PATH adds folders of plugins" : ""});
    throw name_node.error(fmt::format("there is no target '{}'", name), std::move(notes));
  }
  const auto [manifest, offer] = offers->second[0];
  if (offers->second.size() > 1) {
    throw name_node.error(fmt::format("two plugins offer the target '{}'", name),
                          {manifest->file.string(), offers->second[1].manifest->file.string()});
  }
  check_interface(Config(offer->value).get<std::string>("interface"));
  if (!opens_plugin) return nullptr;

  try {
    open(*manifest);
  } catch (const ConfigError& error) {
    throw name_node.error(error.diagnostic().message, error.diagnostic().notes);
  }
  const std::deque<Target>& targets = state_->plugin_targets.at(manifest);
  const auto target = std::ranges::find_if(targets, answers);
  if (target == targets.end() || *target->interface_ != interface) {
    throw name_node.error(fmt::format("the manifest '{}' is out of date", manifest->file.string()),
                          {"build the plugin again"});
  }
  return &*target;
}

}  // namespace ladon
