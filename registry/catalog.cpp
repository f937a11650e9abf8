#include "registry/catalog.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/config/interpolation/evaluator.h"
#include "core/config/typed/arguments.h"
#include "core/config/typed/fit.h"
#include "registry/plugin_library.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

/// Throws for the faults of a plugin that show without opening its library.
void check_files(const Manifest& manifest) {
  check_abi(manifest.abi, manifest.library);
  std::error_code ignored;
  if (fs::exists(manifest.library, ignored)) return;
  fail({},
       fmt::format("the manifest '{}' has lost its library '{}'", manifest.file.string(), manifest.library.string()),
       {"build the plugin again, or remove the manifest"});
}

[[noreturn]] void refuse_stale(const Manifest& manifest, const std::string& difference) {
  fail({},
       fmt::format("the manifest '{}' does not match its library '{}'", manifest.file.string(),
                   manifest.library.string()),
       {"they differ in " + difference, "build the plugin again, and keep its library and its manifest together"});
}

Diagnostic clash(std::string_view what, const std::string& name, const Manifest& first, const Manifest& second) {
  return {.message = fmt::format("two plugins offer the {} '{}'", what, name),
          .notes = {first.file.string(), second.file.string(), "rename one, or take it off LADON_PLUGIN_PATH"}};
}

/// The shipped targets with PyTorch's names yield to other plugins, which could claim those names in release 0.1.
bool is_stand_in(const Manifest& manifest, const Manifest::Entry& entry) {
  return entry.names[0].starts_with("torch.") && manifest.file.filename().native().starts_with("ladon_");
}

/// Runs `action`, and makes a plugin's fault point at the name that needs the plugin.
template <class Action>
void blaming(const Config& name_node, const Action& action) {
  try {
    action();
  } catch (const ConfigError& error) {
    throw name_node.error(error.diagnostic().message, error.diagnostic().notes);
  }
}

/// The members of a record, or those of all the records among a variant's alternatives.
std::vector<Parameter> members_of(const Type& type) {
  if (type.kind == Type::Kind::record && type.members) return type.members();
  std::vector<Parameter> members;
  if (type.kind != Type::Kind::variant) return members;
  for (const Type& alternative : type.parts()) std::ranges::move(members_of(alternative), std::back_inserter(members));
  return members;
}

/// The type of the element at `step` in a collection. In a variant, the first alternative that has one gives it.
std::optional<Type> element_type(const Type& type, const std::string& step) {
  if (type.is_collection() && type.element) return *type.element;
  const std::vector<Type> parts = type.parts();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (type.kind == Type::Kind::tuple && step == std::to_string(i)) return parts[i];
    if (type.kind != Type::Kind::variant) continue;
    if (std::optional<Type> element = element_type(parts[i], step)) return element;
  }
  return std::nullopt;
}

}  // namespace

Target& Catalog::add(Target target) {
  if (own_offer(target.names_[0]) != nullptr)
    throw std::logic_error(fmt::format("the target '{}' is registered twice", target.names_[0]));
  Target& added = targets_.emplace_back(std::move(target));
  own_offers_.emplace_back().target = &added;
  return added;
}

void Catalog::add(std::string name, Resolver resolver) {
  if (resolvers_.contains(name) || interpolation::builtin_resolvers().contains(name))
    throw std::logic_error(fmt::format("there is already a resolver '{}'", name));
  resolvers_.emplace(std::move(name), std::move(resolver));
}

Signature Catalog::signature_of(const Target& target) {
  Uses uses;
  if (target.declare_ != nullptr) target.declare_(uses);
  return {target.names_, type_name(*target.interface_), target.help_, target.draft_().fields.parameters(),
          uses.all(),    target.is_shared_only_};
}

const Signature& Catalog::signature_of(Offer& offer) {
  if (!offer.signature) {
    offer.signature = offer.entry != nullptr ? Signature::read(offer.entry->names[0], offer.entry->signature)
                                             : signature_of(*offer.target);
  }
  return *offer.signature;
}

void Catalog::read_manifests() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(has_read_manifests_, true)) return;
  for (const fs::path& folder : folders_) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored))
      unread_.push_back(fmt::format("the plugin path has '{}', which is no folder", folder.string()));
  }
  for (const fs::path& file : find_plugin_files(folders_, manifest_suffix)) {
    try {
      manifests_.push_back(Manifest::read(file));
    } catch (const Error& error) {
      unread_.push_back(fmt::format("the manifest {} was left out: {}", file.string(), error.diagnostic().message));
      continue;
    }
  }
  for (const bool yields : {false, true}) {
    for (const Manifest& manifest : manifests_) {
      for (const Manifest::Entry& entry : manifest.targets) {
        if (is_stand_in(manifest, entry) != yields || (yields && offers_by_name_.contains(entry.names[0]))) continue;
        plugin_offers_.push_back({&manifest, &entry});
        for (const std::string& name : entry.names) offers_by_name_.emplace(name, &plugin_offers_.back());
      }
    }
  }
}

const std::deque<Manifest>& Catalog::manifests() {
  read_manifests();
  return manifests_;
}

Catalog::Offer* Catalog::own_offer(const std::string& name) {
  const auto offer = std::ranges::find_if(own_offers_, [&](const Offer& own) { return has(own.target->names_, name); });
  return offer != own_offers_.end() ? &*offer : nullptr;
}

std::vector<std::string> Catalog::names(const std::string& interface, bool with_aliases) {
  std::set<std::string> names;
  const auto take = [&](const std::vector<std::string>& all, const std::string& offered) {
    if (interface.empty() || offered == interface)
      names.insert(all.begin(), with_aliases ? all.end() : all.begin() + 1);
  };
  read_manifests();
  for (const Target& target : targets_) take(target.names_, type_name(*target.interface_));
  for (const Offer& offer : plugin_offers_) take(offer.entry->names, offer.entry->interface);
  return {names.begin(), names.end()};
}

Catalog::Offer& Catalog::locate(const Directives& directives, const std::string& interface) {
  const Config& name_node = directives.target;
  const auto name = name_node.as<std::string>();
  const auto alternatives = [&] {
    return interface.empty() ? "" : suggest("", names(interface, false), "targets of that kind");
  };
  Offer* offer = own_offer(name);
  if (offer == nullptr) {
    read_manifests();
    const auto [first, last] = offers_by_name_.equal_range(name);
    if (first == last) {
      std::vector<std::string> notes = {did_you_mean(name, names(interface, true))};
      if (notes[0].empty())
        notes = {alternatives(), "--targets lists all targets, and LADON_PLUGIN_PATH adds folders of plugins"};
      notes.insert(notes.end(), unread_.begin(), unread_.end());
      throw name_node.error(fmt::format("there is no target '{}'", name), std::move(notes));
    }
    offer = first->second;
    blaming(name_node, [&, second = std::next(first), end = last] {
      if (second != end) throw ConfigError(clash("target", name, *offer->manifest, *second->second->manifest));
      if (offer->target == nullptr) check_files(*offer->manifest);
    });
  }

  const std::string& offered = offer->entry != nullptr ? offer->entry->interface : signature_of(*offer).interface;
  if (interface.empty() || offered == interface) return *offer;
  const std::string wanted = interface == plain_interface() ? "a plain value" : "a target of the kind " + interface;
  const std::string actual = offered == plain_interface() ? "gives a plain value" : "is a " + offered;
  throw name_node.error(fmt::format("expected {}, but '{}' {}", wanted, name, actual),
                        {alternatives(), directives.used_as});
}

const Signature& Catalog::signature(const Directives& directives, const std::string& interface) {
  return signature_of(locate(directives, interface));
}

const Target& Catalog::target(const Directives& directives, const std::string& interface) {
  Offer& offer = locate(directives, interface);
  if (offer.target != nullptr) return *offer.target;
  const Signature& promised = signature_of(offer);
  blaming(directives.target, [&] {
    const Target* code = open(*offer.manifest).own_offer(promised.names[0])->target;
    const auto text = [](const Signature& signature) {
      return to_json(signature.write(Signature::Defaults::left_out));
    };
    if (text(signature_of(*code)) != text(promised))
      refuse_stale(*offer.manifest, fmt::format("what '{}' takes", promised.names[0]));
    offer.target = code;
  });
  return *offer.target;
}

Catalog& Catalog::open(const Manifest& manifest) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = opened_.find(&manifest); known != opened_.end()) return *known->second;
  check_files(manifest);
  Registry registry;
  const RegisterTargets register_targets = open_plugin(manifest.library);
  if (after_opening_) after_opening_();
  register_targets(registry);
  Catalog& plugin = *of(registry);

  std::set<std::string> listed;
  for (const Manifest::Entry& entry : manifest.targets) listed.insert(entry.names[0]);
  if (!std::ranges::equal(listed, plugin.names("", false))) refuse_stale(manifest, "their targets");
  if (manifest.resolvers != plugin.resolver_names()) refuse_stale(manifest, "their resolvers");
  opened_[&manifest] = of(registry);
  std::ranges::copy(plugin.preparations_, std::back_inserter(preparations_));

  open_loaded_plugins();  // One that this one links may have preparations too.
  return plugin;
}

void Catalog::open_loaded_plugins() {
  for (const Manifest& manifest : manifests()) {
    try {
      if (!opened_.contains(&manifest) && is_loaded(manifest.library)) open(manifest);
    } catch (const ConfigError&) {
      continue;  // The fault is reported when something needs that plugin.
    }
  }
}

void Catalog::open_linked_plugins() {
  if (is_any_plugin_linked()) open_loaded_plugins();
}

void Catalog::check_target(const Config& node, const std::type_info& interface) {
  const std::string wanted = type_name(interface);
  signature(read_directives(node, wanted, {}, Timing::now), wanted);
}

std::string Catalog::interface_of(const Config& node) {
  return signature(read_directives(node, "", {}, Timing::later), "").interface;
}

Value Catalog::listing() {
  Map listing;
  for (const Signature* each : signatures()) listing.set(each->names[0], each->write());
  return listing;
}

const Signature* Catalog::find(const std::string& name) {
  if (Offer* own = own_offer(name)) return &signature_of(*own);
  read_manifests();
  const auto offer = offers_by_name_.lower_bound(name);
  return offer != offers_by_name_.end() && offer->first == name ? &signature_of(*offer->second) : nullptr;
}

std::vector<const Signature*> Catalog::signatures() {
  std::vector<const Signature*> signatures;
  for (const std::string& name : names("", false)) {
    try {
      signatures.push_back(find(name));
    } catch (const ConfigError&) {
      continue;  // faults() reports it.
    }
  }
  return signatures;
}

std::vector<std::string> Catalog::faults() {
  read_manifests();
  std::vector<std::string> faults = unread_;
  const auto note = [&](const auto& check) {
    try {
      check();
    } catch (const ConfigError& error) {
      if (!has(faults, error.what())) faults.emplace_back(error.what());
    }
  };
  for (const Manifest& manifest : manifests_) {
    note([&] { check_files(manifest); });
    for (const std::string& name : manifest.resolvers) note([&] { resolver_source(name); });
  }
  for (Offer& offer : plugin_offers_) note([&] { signature_of(offer); });
  for (const auto& [name, offer] : offers_by_name_) {
    const Offer* first = offers_by_name_.lower_bound(name)->second;
    if (offer != first) faults.push_back(clash("target", name, *first->manifest, *offer->manifest).str());
  }
  return faults;
}

const Manifest* Catalog::resolver_source(const std::string& name) {
  const Manifest* source = nullptr;
  for (const Manifest& manifest : manifests()) {
    if (!has(manifest.resolvers, name)) continue;
    if (source != nullptr) throw ConfigError(clash("resolver", name, *source, manifest));
    source = &manifest;
  }
  if (source != nullptr) check_files(*source);
  return source;
}

bool Catalog::is_plugin_resolver(const std::string& name) {
  return !resolvers_.contains(name) && resolver_source(name) != nullptr;
}

const Resolver* Catalog::resolver(const std::string& name) {
  if (const auto own = resolvers_.find(name); own != resolvers_.end()) return &own->second;
  const Manifest* source = resolver_source(name);
  return source != nullptr ? open(*source).resolver(name) : nullptr;
}

std::vector<std::string> Catalog::resolver_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : resolvers_) names.push_back(name);
  for (const Manifest& manifest : manifests())
    names.insert(names.end(), manifest.resolvers.begin(), manifest.resolvers.end());
  return names;
}

std::vector<Parameter> Catalog::parameters(const Config& root, const Path& path) {
  // On the way down, a node's own _target_ says what it takes, or else the type of the argument that it is.
  std::optional<Config> node = root;
  std::optional<Type> type;
  try {
    for (auto step = path.begin();; ++step) {
      if (node && node->written().is_interpolation()) return {};  // An override does not reach through it.
      std::vector<Parameter> declared;
      if (node && is_target(node->written())) {
        if (const Signature* signature = find(node->get<std::string>("_target_"))) declared = signature->parameters;
        type.reset();
      } else if (type) {
        declared = members_of(*type);
      }
      if (step == path.end()) return declared;

      const auto argument = std::ranges::find_if(declared, [&](const Parameter& one) { return one.answers_to(*step); });
      type = argument != declared.end() ? argument->type : type ? element_type(*type, *step) : std::nullopt;
      node = node && node->written().is_container() ? node->find(*step) : std::nullopt;
    }
  } catch (const ConfigError&) {
    return {};  // A _target_ that cannot be read declares nothing. Building it says why.
  }
}

}  // namespace ladon
