#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/inspect/inspect.h"
#include "core/config/typed/collection.h"
#include "core/text/text.h"
#include "registry/catalog.h"

namespace ladon {
namespace {

/// A line for each target, under a heading for each interface.
std::string overview(const std::vector<const Signature*>& signatures) {
  std::size_t width = 0;
  for (const Signature* target : signatures) width = std::max(width, target->names[0].size());
  std::map<std::string, std::string> sections;
  for (const Signature* target : signatures) {
    sections[target->interface] +=
        fmt::format("  {:<{}}{}\n", target->names[0], target->help.empty() ? 0 : width + 2, target->help);
  }
  std::string out;
  for (const auto& [interface, lines] : sections)
    out += fmt::format("{}{}\n{}", out.empty() ? "" : "\n", interface, lines);
  return out.empty() ? "There are no targets. LADON_PLUGIN_PATH adds folders of plugins.\n" : out;
}

/// Such as "steps: integer = 100, at least 1".
std::string headline(const Parameter& parameter) {
  std::string line = parameter.names[0];
  if (parameter.type) {
    line += ": " + parameter.type->str();
    const bool shows_members = parameter.type->kind == Type::Kind::record && !parameter.fallback.is_null();
    line += parameter.is_required ? ", required" : shows_members ? "" : " = " + to_inline_yaml(parameter.fallback);
  }
  const char* unit = parameter.type && holds_kind(*parameter.type, Type::Kind::duration) ? "s" : "";
  if (const auto& bound = parameter.lower)
    line += fmt::format(", {} {}{}", bound->is_inclusive ? "at least" : "above", bound->value, unit);
  if (const auto& bound = parameter.upper)
    line += fmt::format(", {} {}{}", bound->is_inclusive ? "at most" : "below", bound->value, unit);
  if (!parameter.choices.empty()) line += ", only " + to_inline_yaml(parameter.choices);
  if (parameter.names.size() > 1) line += ", also called " + text::join(std::span(parameter.names).subspan(1), ", ");
  return line;
}

/// `records` are the structs that enclose the parameters. A struct that holds its own kind is spelled out once.
std::string argument_lines(const std::vector<Parameter>& parameters, const std::vector<std::string>& records,
                           const std::string& indent) {
  std::string out;
  for (const Parameter& parameter : parameters) {
    out += fmt::format("{}{}\n", indent, headline(parameter));
    if (!parameter.help.empty()) out += fmt::format("{}    {}\n", indent, parameter.help);
    if (!parameter.type) continue;
    std::vector<std::string> shown = records;
    for (const Type& type : nested_types(*parameter.type)) {
      if (type.kind != Type::Kind::record || !type.members || std::ranges::count(shown, type.name) > 0) continue;
      shown.push_back(type.name);
      if (parameter.type->innermost().kind == Type::Kind::record) {
        out += argument_lines(parameter.members(), shown, indent + "    ");
      } else {
        // A tuple or a variant may hold several structs, so each gets a heading.
        out += fmt::format("{}    {}\n{}", indent, type.name, argument_lines(type.members(), shown, indent + "      "));
      }
    }
  }
  return out;
}

std::string details(const Signature& target) {
  std::string out = fmt::format("{} ({})\n", target.names[0], target.interface);
  if (!target.help.empty()) out += fmt::format("  {}\n", target.help);
  if (target.names.size() > 1)
    out += fmt::format("  Also called {}\n", text::join(std::span(target.names).subspan(1), ", "));
  out += target.parameters.empty() ? "\nIt takes no arguments.\n" : "\nArguments\n";
  out += argument_lines(target.parameters, {}, "  ");
  if (!target.uses.empty()) out += "\nKeys that it uses\n";
  for (const Use& use : target.uses) {
    out += fmt::format("  {}: {}{}{}\n", use.key, use.type.str(), use.is_certain ? "" : ", optional",
                       use.passed.empty() ? "" : "; it passes " + text::join(use.passed, ", "));
  }
  return out;
}

}  // namespace

std::string show_targets(Registry& registry, const std::string& name, bool as_json) {
  Catalog& catalog = *Catalog::of(registry);
  if (name.empty()) {
    for (const std::string& fault : catalog.faults()) std::cerr << "warning: " << fault << '\n';
    return as_json ? to_json(catalog.listing()) : overview(catalog.signatures());
  }
  const Signature& target = catalog.signature({as_data(name)}, "");
  if (!as_json) return details(target);
  return to_json(Map{{target.names[0], target.write()}});
}

}  // namespace ladon
