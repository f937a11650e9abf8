#include "core/config/interpolation/variables.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "core/config/interpolation/evaluator.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/any_node.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// The second is the name under Hydra 1.1.
constexpr std::array<std::string_view, 2> environment_resolvers = {"oc.env", "env"};

/// Empty if the expression cannot be evaluated.
std::string spell_expression(const interpolation::Expression& expression, const Config& at) try {
  interpolation::Evaluator evaluator;
  return python::str(evaluator.resolve(evaluator.evaluate(expression, evaluator.enter(detail::Place::of(at)))));
} catch (const ConfigError&) {
  return "";
}

void collect_variables(const interpolation::Expression& expression, const Config& at, std::set<std::string>& names) {
  for (const interpolation::Expression& part : expression.parts) collect_variables(part, at, names);
  if (expression.kind != interpolation::Expression::Kind::call || expression.parts.size() < 2 ||
      std::ranges::count(environment_resolvers, spell_expression(expression.parts[0], at)) == 0)
    return;
  if (std::string name = spell_expression(expression.parts[1], at); !name.empty()) names.insert(std::move(name));
}

Value default_of_unset_variable(const List& arguments) {
  if (arguments.size() != 2 || std::getenv(arguments[0].string().c_str()) != nullptr)
    throw std::runtime_error("the value would come from the environment");
  return arguments[1].is_null() ? Value() : python::str(arguments[1]);
}

}  // namespace

bool mentions_environment(const Value& value) { return has_interpolation_with(value, "env"); }

std::set<std::string> named_variables(const Config& node) {
  std::set<std::string> names;
  const Value& written = node.written();
  if (!mentions_environment(written)) return names;
  if (written.is_list()) {
    for (const Config& element : node.elements()) names.merge(named_variables(element));
  } else if (written.is_map()) {
    for (const auto& [name, child] : node.items()) names.merge(named_variables(child));
  } else {
    try {
      collect_variables(interpolation::parse(written.string(), written.origin()), node, names);
    } catch (const ConfigError&) {
      return {};  // Malformed text reads no variable.
    }
  }
  return names;
}

detail::Scope without_environment(detail::Scope scope) {
  scope.foreign = nullptr;  // Another program's resolver may read any variable.
  for (const std::string_view name : environment_resolvers)
    scope.resolvers[std::string(name)] = default_of_unset_variable;
  return scope;
}

std::string hide_variables(const std::string& message, const std::set<std::string>& names) {
  constexpr std::size_t shortest_hidden = 4;
  constexpr std::size_t telling_length = 12;  // This much of a value is not in a message by chance.
  std::vector<std::pair<std::string, std::string>> variables;
  for (const std::string& name : names) {
    const char* value = std::getenv(name.c_str());
    if (value != nullptr && std::string_view(value).size() >= shortest_hidden) variables.emplace_back(value, name);
  }

  std::string hidden;
  for (std::size_t at = 0; at < message.size();) {
    const std::string_view rest = std::string_view(message).substr(at);
    std::size_t longest = 0;
    std::string_view found_name;
    for (const auto& [value, name] : variables) {
      const auto length = static_cast<std::size_t>(std::ranges::mismatch(value, rest).in1 - value.begin());
      const bool is_whole_word = length == value.size() && (at == 0 || !text::is_word(message[at - 1])) &&
                                 (length == rest.size() || !text::is_word(rest[length]));
      if (length <= longest || (length < telling_length && !is_whole_word)) continue;
      longest = length;
      found_name = name;
    }
    hidden += longest > 0 ? "${oc.env:" + std::string(found_name) + "}" : std::string(1, rest[0]);
    at += std::max<std::size_t>(longest, 1);
  }
  return hidden;
}

}  // namespace ladon
