#include "registry/checker.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/interpolation/evaluator.h"
#include "core/config/tree/limits.h"
#include "core/config/typed/arguments.h"
#include "core/config/typed/fit.h"
#include "core/text/text.h"
#include "registry/directives.h"

namespace ladon {
namespace {

using Kind = Type::Kind;

/// Thrown for a value that only a plugin's code can give. It is no ConfigError, so that a fallback in the config does
/// not catch it.
struct Unknowable : std::exception {};

class ClosedPlugins final : public detail::Plugins {
 public:
  explicit ClosedPlugins(std::shared_ptr<Catalog> catalog) : catalog_(std::move(catalog)) {}

  const Resolver* resolver(const std::string& name) override {
    if (catalog_->is_plugin_resolver(name)) throw Unknowable();
    return catalog_->resolver(name);
  }
  std::vector<std::string> resolver_names() override { return catalog_->resolver_names(); }
  std::vector<Parameter> parameters(const Config& root, const Path& path) override {
    return catalog_->parameters(root, path);
  }

 private:
  std::shared_ptr<Catalog> catalog_;
};

Type object_type(std::string interface) { return {.kind = Kind::object, .name = std::move(interface)}; }

/// Faults that one edit mends get the same identity: a `???` and all that needs it, or a bad value and each of its
/// uses.
std::string identity(const Diagnostic& fault) {
  if (std::optional<std::string> key = interpolation::MissingValue::key_in(fault)) return std::move(*key);
  return Diagnostic{fault.message, fault.origin, fault.key}.str();
}

}  // namespace

std::shared_ptr<detail::Plugins> Checker::closed_plugins() const { return std::make_shared<ClosedPlugins>(catalog_); }

bool Checker::attempt(bool is_certain, const std::function<void()>& check) {
  try {
    check();
    return true;
  } catch (const ConfigError& error) {
    note(error.diagnostic(), is_certain);
  } catch (const Unknowable&) {
    return false;
  }
  return false;
}

void Checker::note(Diagnostic diagnostic, bool is_certain, std::string absent_in) {
  findings_.push_back({{std::move(diagnostic), is_certain}, std::move(absent_in)});
}

void Checker::check_uses(const Config& root, const std::vector<Use>& uses) {
  for (const Use& use : uses) {
    if (use.passed.empty()) continue;
    attempt(false, [&] {
      if (const std::optional<Config> node = root.find(use.key))
        std::ranges::copy(use.passed, std::back_inserter(passed_[node->follow().key()]));
    });
  }
  for (const Use& use : uses) attempt(use.is_certain, [&] { check_use(root, use); });
}

void Checker::check_use(const Config& root, const Use& use) {
  const bool may_be_unset = !use.is_certain || use.type.nullable;
  if (may_be_unset && (!root.contains(use.key) || root[use.key].value().is_null())) return;
  const Config node = root[use.key];
  if (use.type.kind == Kind::object && node.value().is_null())
    throw node.error(fmt::format("expected a map with a _target_ of the kind {}, found null", use.type.name));
  check(node, use.type, {.is_certain = use.is_certain, .is_declared = true, .passed = use.passed});
}

const Signature* Checker::check_object(const Config& node, const Use& use) {
  const Signature* signature = nullptr;
  attempt(use.is_certain,
          [&] { signature = check_target(node, use.type, {.is_certain = use.is_certain, .passed = use.passed}); });
  return signature;
}

void Checker::check(const Config& node, const Type& type, const Context& context) {
  const limits::Level level(depth_, limits::nesting, "targets", node.origin());
  if (type.kind == Kind::any) {
    if (type.name == Codec<Value>::type().name) node.resolved();
    // The owner of a Config may never read it, so its faults are check_rest's to find.
    attempt(false, [&] { left_to_code_.insert(node.follow().key()); });
    return;
  }
  const Value value = node.value();
  if (value.is_null() && (type.nullable || type.is_open())) return;
  if (type.kind == Kind::variant) {
    const auto interface_of = [this](const Config& target) { return catalog_->interface_of(target); };
    check(node, type.parts()[best_alternative(node, type, interface_of)], context);
  } else if (type.is_open() || (type.kind == Kind::record && is_target(value))) {
    check_target(node, type, context);
  } else if (is_target(value)) {
    check_target(node, object_type(plain_interface()), context);
  } else if (type.kind == Kind::record) {
    if (type.members)
      check_arguments(node, type.members(), type.name,
                      {.is_certain = context.is_certain, .is_recursive = context.is_recursive});
  } else if (type.is_collection()) {
    check_collection(node, type, context);
  } else if (const Value read = detail::read_scalar(node, type); context.limits != nullptr) {
    check_limits(*context.limits, read, node);
  }
}

void Checker::check_collection(const Config& node, const Type& type, const Context& context) {
  Context inner = context;
  if (inner.limits != nullptr && has_whole_choices(*inner.limits)) {
    attempt(context.is_certain, [&] { check_limits(*context.limits, node.resolved(), node); });
    inner.limits = nullptr;
  }
  const Collection collection = open_collection(node, type);
  for (const ConfigError& error : collection.bad_keys) note(error.diagnostic(), context.is_certain);
  for (const Collection::Child& child : collection.children)
    attempt(context.is_certain, [&] { check(child.node, *child.type, inner); });
  if (type.kind != Kind::set) return;
  for (const ConfigError& error : find_repeats(collection)) note(error.diagnostic(), context.is_certain);
}

const Signature* Checker::check_target(const Config& use, const Type& type, const Context& context) {
  const Config node = use.follow();
  const std::string key = node.key();
  const bool is_later = type.kind == Kind::factory;
  if (is_target(node.written())) targets_.insert(key);
  if (!context.is_recursive && !is_later) throw not_recursive(use);
  const Directives directives =
      read_directives(use, type.name, {}, is_later || type.name.empty() ? Timing::later : Timing::now);
  const Signature& signature = catalog_->signature(directives, type.name);
  if (type.is_unique()) require_unique(use, directives, signature.is_shared_only);

  if (const auto first = std::ranges::find(in_progress_, key); first != in_progress_.end()) {
    if (is_later || directives.is_partial) return &signature;
    throw cycle(use, {first, in_progress_.end()});
  }
  // A factory that is an object's argument may never be called, and may be called with any arguments. A shared object
  // is built by its first use, which may be the one that passes arguments.
  const Context inner{.is_certain = context.is_certain && (!is_later || context.is_declared),
                      .is_recursive = directives.is_recursive,
                      .has_unknown_caller = is_later || directives.is_partial,
                      .passed = directives.is_shared ? passed_[key] : context.passed};
  if (is_later) left_to_code_.insert(key);
  const std::string visit =
      fmt::format("{} {} {} {}", inner.is_certain, inner.has_unknown_caller, text::join(inner.passed, ","), key);
  if (!visits_.insert(visit).second) return &signature;

  std::vector<std::string> outer = in_progress_;
  if (is_later) in_progress_.clear();
  in_progress_.push_back(key);
  attempt(inner.is_certain,
          [&] { check_arguments(node, signature.parameters, directives.target.as<std::string>(), inner); });
  in_progress_ = std::move(outer);
  return &signature;
}

void Checker::check_arguments(const Config& node, const std::vector<Parameter>& parameters, const std::string& owner,
                              const Context& context) {
  Arguments arguments;
  for (const std::string& name : context.passed) arguments.emplace_back(name, Value());

  const Match match = match_arguments(addresses(parameters), node, arguments, owner);
  for (const ConfigError& error : match.strays) note(error.diagnostic(), context.is_certain);
  for (const ConfigError& error : match.absences) {
    if (!context.has_unknown_caller) note(error.diagnostic(), context.is_certain, node.follow().key());
  }
  for (const Config& replaced : match.replaced) unread_.insert(replaced.key());

  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    const Config* child = std::get_if<Config>(&match.given[i]);
    if (child == nullptr) continue;
    const bool is_for_caller = context.has_unknown_caller && child->written().is_missing();
    if (is_for_caller || (!parameter.type && !has_limits(parameter))) {
      unread_.insert(child->key());
      continue;
    }
    attempt(context.is_certain, [&] {
      if (!parameter.type) return check_limits(parameter, child->resolved(), *child);
      check_presence(parameter, *child);
      check(*child, *parameter.type,
            {.is_certain = context.is_certain, .is_recursive = context.is_recursive, .limits = &parameter});
    });
  }
}

void Checker::check_rest(const Config& root) {
  const Value& written = root.written();
  const bool is_plain = !written.is_container() && !written.is_interpolation() && !written.is_missing();
  if (is_plain || unread_.contains(root.key())) return;
  if (!written.is_container()) {
    attempt(false, [&] { root.follow(); });
    return;
  }
  if (is_target(written) && !targets_.contains(root.key())) {
    attempt(false, [&] {
      // In a node that is handed over as it is, a name that ladon does not know may be meant for something else.
      if (is_left_to_code(root.key()) && catalog_->find(root.get<std::string>("_target_")) == nullptr) return;
      check_target(root, object_type(""), {});
    });
  }
  if (written.is_list()) {
    for (const Config& element : root.elements()) check_rest(element);
  } else {
    for (const auto& [name, child] : root.items()) check_rest(child);
  }
}

bool Checker::is_left_to_code(const std::string& key) const {
  for (std::size_t end = key.size(); end != std::string::npos && end > 0; end = key.find_last_of(".[", end - 1)) {
    if (left_to_code_.contains(key.substr(0, end))) return true;
  }
  return false;
}

std::vector<Fault> Checker::faults() const {
  std::vector<Fault> faults;
  std::map<std::string, std::size_t> positions;
  for (const auto& [fault, absent_in] : findings_) {
    if (!fault.is_certain && is_left_to_code(absent_in)) continue;
    const auto [position, is_new] = positions.emplace(identity(fault.diagnostic), faults.size());
    if (is_new) faults.push_back(fault);
    faults[position->second].is_certain |= fault.is_certain;
  }
  return faults;
}

}  // namespace ladon
