#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include <ladon/object.h>
#include <ladon/type.h>

/// The rules for a target's arguments. Building an object and checking a config both go by these, so they agree.
namespace ladon {

/// Whether a node names a target.
inline bool is_target(const Value& node) { return node.is_map() && node.map().contains("_target_"); }

/// Whether a key is a directive to `instantiate`, such as `_args_`, and so is no argument.
bool is_reserved(std::string_view key);

/// Where a parameter's value comes from: nowhere, the config, or the call site.
using Given = std::variant<std::monostate, Config, const Argument*>;

struct Match {
  std::vector<Given> given;           ///< For each parameter.
  std::vector<Config> replaced;       ///< The nodes that call-site arguments stand in for.
  std::vector<ConfigError> strays;    ///< Unknown and repeated arguments.
  std::vector<ConfigError> absences;  ///< Required ones that are not given.

  void throw_first_fault() const;
};

std::vector<const Parameter*> addresses(const std::vector<Parameter>& parameters);

/// Pairs the keys of the map `node`, its `_args_` and the call-site `arguments` with parameters. `owner` names the
/// struct or the target in messages.
Match match_arguments(const std::vector<const Parameter*>& parameters, const Config& node, const Arguments& arguments,
                      std::string_view owner);

/// Throws ConfigError if `node` is null and may not be.
void check_presence(const Parameter& parameter, const Config& node);
bool has_limits(const Parameter& parameter);
/// Whether the choices are whole lists or maps, and not values for their elements.
bool has_whole_choices(const Parameter& parameter);
/// Throws ConfigError, pointing at `node`, if `value` is not among the choices or within the bounds. Text counts as a
/// duration if the parameter has a type that holds one.
void check_limits(const Parameter& parameter, const Value& value, const Config& node);

}  // namespace ladon
