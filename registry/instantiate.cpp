// Building the object that a config node names.

#include <algorithm>

#include <fmt/format.h>

#include <ladon/registry.h>

#include "core/config/fail.h"
#include "core/config/limits.h"
#include "core/config/text.h"
#include "registry/registry_state.h"

namespace ladon {
namespace {

/// Stands in for the registry below a node that says `_recursive_: false`.
class NoNestedTargets final : public Builder {
  Object build(const Config& node, const std::type_info&, const Arguments&) override {
    if (node.value().is_null()) return {};
    throw node.error("this argument takes a built object, which '_recursive_: false' forbids");
  }
};

/// Keeps a node on the list of those in progress, where a cycle shows.
class InProgress {
 public:
  InProgress(std::vector<std::string>& keys, const Config& use, const Config& node) : keys_(keys) {
    if (keys.size() >= limits::nesting) limits::refuse_depth(limits::nesting, "targets", use.origin());
    const auto first = node.key().empty() ? keys.end() : std::ranges::find(keys, node.key());
    if (first != keys.end()) {
      fail_at_key(
          use.origin(), use.key(),
          fmt::format("these objects need each other: {} -> {}", text::join({first, keys.end()}, " -> "), node.key()));
    }
    keys.push_back(node.key());
  }
  InProgress(const InProgress&) = delete;
  InProgress& operator=(const InProgress&) = delete;
  ~InProgress() { keys_.pop_back(); }

 private:
  std::vector<std::string>& keys_;
};

Config target_name(const Config& node, const std::type_info& interface) {
  const Value value = node.value();
  if (value.is_map() && node.contains("_target_")) return node["_target_"];
  const std::string wanted = "expected a map with a _target_ of the kind " + type_name(interface);
  if (!value.is_map()) throw node.error(wanted + ", found " + found(value));
  const bool is_misspelt = !did_you_mean("_target_", key_names(value.map())).empty();
  throw node.error(wanted + ", found one without",
                   {is_misspelt ? "the key is spelled _target_, with both underscores" : ""});
}

/// A fault that has its own place, such as a line of a data file, keeps it. Any other is put at the node.
Diagnostic in_context(Diagnostic fault, const Config& node, const std::string& target) {
  if (fault.origin.source) {
    if (!node.key().empty())
      fault.notes.push_back(fmt::format("while building {} ({})", node.key(), node.origin().str()));
    return fault;
  }
  return {fmt::format("cannot build {}: {}", target, fault.message),
          {node.origin().source, node.origin().line},
          node.key(),
          std::move(fault.notes)};
}

}  // namespace

void Registry::check_target(const Config& node, const std::type_info& interface) {
  locate(target_name(node, interface), interface, false);
}

Object Registry::build(const Config& use, const std::type_info& interface, const Arguments& arguments) {
  const Config node = use.follow();
  if (node.written().is_null()) return {};
  const InProgress in_progress(state_->building, use, node);
  const Config name_node = target_name(use, interface);
  const auto name = name_node.as<std::string>();
  if (node.get<bool>("_partial_", false))
    throw node["_partial_"].error("this place takes a built object, not a partial one");

  const Target& target = *locate(name_node, interface, true);
  while (state_->job != nullptr && state_->prepared < state_->preparations.size()) {
    state_->preparations[state_->prepared++](*state_->job);
  }

  const Target::Draft draft = target.draft_();
  NoNestedTargets refuser;
  draft.fields.read(node, node.get<bool>("_recursive_", true) ? static_cast<Builder*>(this) : &refuser, arguments,
                    name);
  try {
    return draft.construct();
  } catch (const ArgumentError& error) {
    draft.fields.blame(node, error);
  } catch (const ConfigError& error) {
    throw ConfigError(in_context(error.diagnostic(), node, name));
  } catch (const Error& error) {
    throw Error(in_context(error.diagnostic(), node, name));
  } catch (const std::exception& error) {
    throw Error(in_context({error.what()}, node, name));
  }
}

}  // namespace ladon
