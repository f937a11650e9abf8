#include "core/config/typed/fit.h"

#include <algorithm>
#include <map>
#include <optional>
#include <variant>

#include <fmt/format.h>

#include <ladon/codec.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/limits.h"
#include "core/config/typed/arguments.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using Kind = Type::Kind;

struct Fit {
  /// How many scalars change their kind, as 3 does to be a double or a string.
  std::size_t conversions = 0;
  /// Text that is equal for two nodes that give the same value. Empty if only code can tell, as for an object.
  std::string identity;
};

/// Sums the fits of the children of a list or a map.
class Total {
 public:
  void add(const Value& key, const Fit& fit) {
    conversions_ += fit.conversions;
    is_known_ = is_known_ && !fit.identity.empty();
    identities_.push_back(fmt::format("{}:{}", python::repr(key), fit.identity));
  }

  Fit finish(bool is_ordered) && {
    if (!is_ordered) std::ranges::sort(identities_);
    const std::string identity = "[" + text::join(identities_, ",") + "]";
    // References can repeat a node so often that its text would fill the memory.
    return {conversions_, is_known_ && identity.size() <= longest_identity ? identity : ""};
  }

 private:
  static constexpr std::size_t longest_identity = 1 << 16;

  std::size_t conversions_ = 0;
  bool is_known_ = true;
  std::vector<std::string> identities_;
};

/// The elements of a set so far.
class SetElements {
 public:
  /// Throws ConfigError if the set cannot take the element.
  void add(const Config& element, const Fit& fit) {
    if (fit.identity == "nan") throw element.error("a set cannot hold NaN");
    if (fit.identity.empty()) return;
    const auto [first, is_new] = keys_.emplace(fit.identity, element.key());
    if (is_new) return;
    Diagnostic fault = detail::repeated_element(element).diagnostic();
    fault.notes.push_back("it equals " + first->second);
    throw ConfigError(std::move(fault));
  }

 private:
  std::map<std::string, std::string> keys_;
};

/// Whether `type` is written as the kind of thing that `value` is: a list, a map or a scalar.
bool has_shape(const Value& value, const Type& type) {
  if (type.kind == Kind::variant)
    return std::ranges::any_of(type.parts(), [&](const Type& part) { return has_shape(value, part); });
  if (!value.is_container()) return type.is_scalar();
  return !type.is_scalar() && value.is_list() == type.is_sequence();
}

/// Each `fit` throws the ConfigError that reading would.
class Fitter {
 public:
  struct Choice {
    std::size_t index;
    std::variant<Fit, ConfigError> outcome;
  };

  explicit Fitter(InterfaceLookup lookup) : lookup_(std::move(lookup)) {}

  /// `limits` may be null.
  Fit fit(const Config& node, const Type& type, const Parameter* limits) {
    const limits::Level level(depth_, limits::nesting, "values", node.origin());
    // A type that takes anything counts as a conversion, so that an alternative which is exact wins over it.
    if (type.kind == Kind::any) return {1};
    const Value value = node.value();
    if (value.is_null() && type.nullable) return {0, "null"};
    if (value.is_null() && type.is_open()) return {1, "null"};
    if (type.kind == Kind::variant) return fit_variant(node, type, limits);
    if (type.is_open() || (lookup_ && is_target(value))) return fit_target(node, type);
    if (type.is_scalar()) return fit_scalar(node, type, limits);
    Fit container = type.kind == Kind::record ? fit_record(node, type) : fit_collection(node, type, limits);
    if (is_target(value)) container.identity.clear();
    return container;
  }

  Choice choose(const Config& node, const Type& variant) {
    const Value value = node.value();
    const std::vector<Type> alternatives = variant.parts();
    std::optional<Choice> best;
    std::vector<Choice> near_misses;
    for (std::size_t i = 0; i < alternatives.size(); ++i) {
      try {
        Fit next = fit(node, alternatives[i], nullptr);
        if (next.conversions == 0) return {i, std::move(next)};
        if (!best || next.conversions < std::get<Fit>(best->outcome).conversions) best = {i, std::move(next)};
      } catch (const ConfigError& error) {
        if (has_shape(value, alternatives[i])) near_misses.push_back({i, error});
      }
    }
    if (best) return *best;
    if (lookup_ && is_target(value)) throw wrong_target(node, variant);
    if (value.is_container() && near_misses.size() == 1) return near_misses[0];

    std::vector<std::string> notes;
    for (const auto& [index, outcome] : near_misses) {
      const Diagnostic& fault = std::get<ConfigError>(outcome).diagnostic();
      const std::string place = fault.key == node.follow().key() ? "" : fault.key + ": ";
      notes.push_back(fmt::format("as {}: {}{}", alternatives[index].str(), place, fault.message));
    }
    throw node.error(fmt::format("expected {}, found {}", variant.str(), found(value)), std::move(notes));
  }

 private:
  static Fit unwrap(const std::variant<Fit, ConfigError>& outcome) {
    if (const auto* error = std::get_if<ConfigError>(&outcome)) throw ConfigError(*error);
    return std::get<Fit>(outcome);
  }

  ConfigError wrong_target(const Config& node, const Type& type) const {
    const std::string interface = lookup_(node);
    return node.error(fmt::format("expected {}, found a target that {}", type.str(),
                                  interface == plain_interface() ? "gives a plain value" : "is a " + interface));
  }

  Fit fit_variant(const Config& node, const Type& type, const Parameter* limits) {
    const Choice choice = choose(node, type);
    Fit chosen = unwrap(choice.outcome);
    if (limits != nullptr && has_limits(*limits)) fit(node, type.parts()[choice.index], limits);
    if (!chosen.identity.empty()) chosen.identity = fmt::format("{}|{}", choice.index, chosen.identity);
    return chosen;
  }

  /// Only the target's interface counts. Its arguments are judged when it is checked or built.
  Fit fit_target(const Config& node, const Type& type) const {
    const Value value = node.value();
    if (!is_target(value)) throw node.error("expected a map with a _target_ of the kind " + type.name);
    if (!lookup_) return {};
    const bool is_named = type.is_open() || type.kind == Kind::record;
    if (lookup_(node) != (is_named ? type.name : plain_interface())) throw wrong_target(node, type);
    return {node.get("_partial_", false) == (type.kind == Kind::factory) ? 0U : 1U};
  }

  static Fit fit_scalar(const Config& node, const Type& type, const Parameter* limits) {
    const Value value = detail::read_scalar(node, type);
    if (limits != nullptr) check_limits(*limits, value, node);
    // Adding zero makes one number of 0.0 and -0.0.
    return {value.kind() == node.value().kind() ? 0U : 1U,
            python::repr(value.is_real() ? value.number() + 0.0 : value)};
  }

  Fit fit_collection(const Config& node, const Type& type, const Parameter* limits) {
    const Collection collection = open_collection(node, type);
    if (!collection.bad_keys.empty()) throw ConfigError(collection.bad_keys[0]);
    if (limits != nullptr && has_whole_choices(*limits)) {
      check_limits(*limits, node.resolved(), node);
      limits = nullptr;
    }
    Total total;
    SetElements elements;
    for (const auto& [key, child, child_type] : collection.children) {
      Fit next = fit(child, *child_type, limits);
      if (type.kind == Kind::set) elements.add(child, next);
      if (!key.is_null() && key.is_string() != written_key(child).is_string()) ++next.conversions;
      total.add(key, next);
    }
    return std::move(total).finish(type.is_sequence() && type.kind != Kind::set);
  }

  /// Records are the only types that nest without end. Remembering them keeps nested variants from taking exponential
  /// time.
  Fit fit_record(const Config& use, const Type& type) {
    const Config node = use.follow();
    const std::pair identity(node.key(), type.name);
    if (const auto known = records_.find(identity); known != records_.end()) return unwrap(known->second);
    try {
      return unwrap(records_.insert_or_assign(identity, fit_members(use, type)).first->second);
    } catch (const ConfigError& error) {
      records_.insert_or_assign(identity, error);
      throw;
    }
  }

  Fit fit_members(const Config& node, const Type& record) {
    if (!record.members) return fit_collection(node, Type::map_of({}), nullptr);
    const std::vector<Parameter> members = record.members();
    const Match match = match_arguments(addresses(members), node, {}, record.name);
    match.throw_first_fault();
    Total total;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const Config* child = std::get_if<Config>(&match.given[i]);
      if (child == nullptr) continue;
      if (members[i].type) {
        check_presence(members[i], *child);
        total.add(i, fit(*child, *members[i].type, &members[i]));
      } else if (has_limits(members[i])) {
        check_limits(members[i], child->resolved(), *child);
      }
    }
    return std::move(total).finish(true);
  }

  InterfaceLookup lookup_;
  std::map<std::pair<std::string, std::string>, std::variant<Fit, ConfigError>> records_;  // By key and type name.
  int depth_ = 0;
};

}  // namespace

std::size_t best_alternative(const Config& node, const Type& variant, const InterfaceLookup& lookup) {
  return Fitter(lookup).choose(node, variant).index;
}

std::vector<ConfigError> find_repeats(const Collection& set) {
  std::vector<ConfigError> repeats;
  Fitter fitter(nullptr);
  SetElements elements;
  for (const Collection::Child& child : set.children) {
    std::optional<Fit> fit;
    try {
      fit = fitter.fit(child.node, *child.type, nullptr);
      elements.add(child.node, *fit);
    } catch (const ConfigError& error) {
      if (fit) repeats.push_back(error);
    }
  }
  return repeats;
}

void check_fit(const Config& node, const Parameter& parameter, const InterfaceLookup& lookup) {
  Fitter(lookup).fit(node, *parameter.type, &parameter);
}

InterfaceLookup lookup_in(Builder* builder) {
  if (builder == nullptr) return nullptr;
  return [builder](const Config& node) { return builder->interface_of(node); };
}

const std::string& plain_interface() {
  static const std::string name = type_name(typeid(Value));
  return name;
}

}  // namespace ladon
