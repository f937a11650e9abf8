// --schema: a JSON Schema (draft 7) that fits any file of any tree.
//
// A file is only a part of a config, so no key is required, any value may be a ${...} or ???, and a map is checked
// only where it names its own _target_.

#include <algorithm>
#include <cmath>

#include <ladon/formats.h>
#include <ladon/job.h>

#include "apps/runner/inspect/inspect.h"
#include "core/config/typed/arguments.h"
#include "core/config/typed/fit.h"
#include "registry/catalog.h"

namespace ladon {
namespace {

using Kind = Type::Kind;

Value reference(const std::string& definition) { return Map{{"$ref", "#/definitions/" + definition}}; }
Value of_type(const char* name) { return Map{{"type", name}}; }
List to_list(const std::vector<std::string>& names) { return {names.begin(), names.end()}; }

class SchemaWriter {
 public:
  explicit SchemaWriter(std::vector<const Signature*> targets) : targets_(std::move(targets)) {}

  Value write() {
    List rules;
    for (const Signature* target : targets_) {
      const Map names_it{{"required", List{"_target_"}},
                         {"properties", Map{{"_target_", Map{{"enum", to_list(target->names)}}}}}};
      rules.emplace_back(Map{{"if", names_it}, {"then", arguments(target->parameters, target->help)}});
    }
    // A name that is not known here may be another plugin's or a Python class, so the known ones are only offered.
    const Map any_name{{"anyOf", List{Map{{"enum", names_of("")}}, of_type("string")}}};
    Map target{{"properties", Map{{"_target_", targets_.empty() ? of_type("string") : any_name}}}};
    if (!rules.empty()) target.set("allOf", std::move(rules));

    definitions_.set("unresolved", Map{{"type", "string"}, {"pattern", R"(\$\{|^\?\?\?$)"}});
    definitions_.set("target", std::move(target));
    definitions_.set("node", Map{{"if", of_type("object")},
                                 {"then", reference("target")},
                                 {"additionalProperties", reference("node")},
                                 {"items", reference("node")}});
    return Map{{"$schema", "http://json-schema.org/draft-07/schema#"},
               {"title", "A config file for ladon"},
               {"properties", Map{{"defaults", defaults_list()}, {"ladon", settings()}}},
               {"allOf", List{reference("node")}},
               {"definitions", definitions_}};
  }

 private:
  static Value defaults_list() {
    const Map choice{{"type", "object"}, {"minProperties", 1}, {"maxProperties", 1}};
    return Map{{"description", "The configs that this one is composed of, in order"},
               {"type", "array"},
               {"items", Map{{"anyOf", List{of_type("string"), choice}}}}};
  }

  Value settings() {
    Repository repository({});
    Value schema = settings(repository.ladon_settings());
    List apps = {of_type("string"), of_type("object"), of_type("null")};
    if (List names = names_of(type_name(typeid(App))); !names.empty())
      apps.insert(apps.begin(), Map{{"enum", std::move(names)}});
    schema.edit_map().find("properties")->edit_map().set("app", Map{{"anyOf", std::move(apps)}});
    return schema;
  }

  /// The schema of a node that carries its types, as the built-in configs do.
  Value settings(const Value& node) {
    if (!node.type()) return Map();
    if (node.type()->kind != Kind::record) return value(*node.type(), {});
    Map properties;
    for (const auto& [name, child] : node.map()) properties.set(name, settings(child));
    return Map{{"properties", std::move(properties)}, {"additionalProperties", false}};
  }

  List names_of(const std::string& interface, bool are_others = false) const {
    List names;
    for (const Signature* target : targets_) {
      if (interface.empty() || (target->interface == interface) != are_others)
        names.insert(names.end(), target->names.begin(), target->names.end());
    }
    return names;
  }

  Value arguments(const std::vector<Parameter>& parameters, const std::string& help) {
    Map name_schema;
    if (!help.empty()) name_schema.set("description", help);
    Map properties{{"_target_", name_schema}};
    for (const Parameter& parameter : parameters) {
      Value schema = value(parameter.type.value_or(Type()), parameter);
      if (!parameter.help.empty()) schema.edit_map().set("description", parameter.help);
      if (parameter.type && !parameter.is_required && !parameter.fallback.is_map())
        schema.edit_map().set("default", parameter.fallback);
      for (const std::string& name : parameter.names) properties.set(name, schema);
    }
    // `defaults` may stand beside the arguments at the top of a file.
    const Map directives{{"^(_(args|convert|delete|partial|recursive|replace|shared)_|defaults)$", Map()}};
    return Map{
        {"properties", std::move(properties)}, {"patternProperties", directives}, {"additionalProperties", false}};
  }

  /// A map that may name a target of this interface. The rules of "target" then apply to it, as to every map.
  Value object(const std::string& interface) const {
    List names = {of_type("string")};
    if (List known = names_of(interface); !known.empty()) names.insert(names.begin(), Map{{"enum", std::move(known)}});
    Map name{{"anyOf", std::move(names)}};
    if (List others = names_of(interface, true); !others.empty()) name.set("not", Map{{"enum", std::move(others)}});
    return Map{{"type", "object"}, {"properties", Map{{"_target_", std::move(name)}}}};
  }

  /// A reference to a definition that is written once, so that long lists are not repeated and a struct can hold its
  /// own kind.
  template <class Write>
  Value define(const std::string& identity, const Write& write) {
    const auto [known, is_new] = names_.emplace(identity, "type" + std::to_string(names_.size()));
    const std::string name = known->second;
    if (is_new) definitions_.set(name, write());
    return reference(name);
  }

  static Value number(const Type& type, const Parameter& limits) {
    Map schema{{"type", type.kind == Kind::integer ? "integer" : "number"}};
    if (type.kind == Kind::integer && type.lowest != Type().lowest) schema.set("minimum", type.lowest);
    if (type.kind == Kind::integer && type.highest < Type().highest) schema.set("maximum", type.highest);
    if (const auto& bound = limits.lower; bound && std::isfinite(bound->value))
      schema.set(bound->is_inclusive ? "minimum" : "exclusiveMinimum", bound->value);
    if (const auto& bound = limits.upper; bound && std::isfinite(bound->value))
      schema.set(bound->is_inclusive ? "maximum" : "exclusiveMaximum", bound->value);
    return schema;
  }

  static Value duration(const Type& type) {
    const Map text{{"type", "string"},
                   {"pattern", R"(^[-+]?[0-9_]*\.?[0-9]+([eE][-+]?[0-9]+)?(/[0-9]+)? *(ns|us|µs|ms|s|min|h|d)$)"}};
    if (type.element->kind == Kind::integer) return text;
    // JSON has no infinity, so this takes the numbers that no finite double reaches.
    constexpr double largest = std::numeric_limits<double>::max();
    const Map infinite{{"type", "number"}, {"not", Map{{"minimum", -largest}, {"maximum", largest}}}};
    return Map{{"anyOf", List{text, infinite}}};
  }

  List parts(const Type& type, const Parameter& limits) {
    List schemas;
    for (const Type& part : type.parts()) schemas.push_back(value(part, limits));
    return schemas;
  }

  static Value of_length(const Type& type, Value items) {
    Map schema{{"type", "array"}, {"minItems", type.length()}, {"maxItems", type.length()}};
    if (type.length() > 0) schema.set("items", std::move(items));
    return schema;
  }

  Value literal(const Type& type, const Parameter& limits) {
    // The choices of a duration have many spellings, so its schema leaves them to --check.
    const bool has_own_choices =
        type.is_collection() ? has_whole_choices(limits) : type.kind != Kind::variant && type.kind != Kind::duration;
    if (!limits.choices.empty() && has_own_choices) return Map{{"enum", limits.choices}};
    const auto element = [&] { return type.element ? value(*type.element, limits) : Value(Map()); };
    switch (type.kind) {
      case Kind::any: return Map();
      case Kind::object:
      case Kind::factory: return define("object " + type.name, [&] { return object(type.name); });
      case Kind::boolean: return of_type("boolean");
      case Kind::integer:
      case Kind::real: return number(type, limits);
      case Kind::string: return Map{{"type", List{"string", "integer"}}};
      case Kind::choice: return Map{{"enum", to_list(type.choices)}};
      case Kind::list: return Map{{"type", "array"}, {"items", element()}};
      case Kind::map: return Map{{"type", "object"}, {"additionalProperties", element()}};
      case Kind::null: return of_type("null");
      case Kind::duration: return duration(type);
      case Kind::array: return of_length(type, element());
      case Kind::tuple: return of_length(type, parts(type, limits));
      case Kind::set:
        // Equal nodes that name a target give different objects.
        return Map{{"type", "array"},
                   {"items", element()},
                   {"uniqueItems", !holds_kind(type, Kind::object) && !holds_kind(type, Kind::factory)}};
      case Kind::integer_map:
        // A YAML reader gives a key as an integer or as text.
        return Map{{"type", "object"},
                   {"propertyNames", Map{{"type", List{"integer", "string"}}, {"pattern", "^[-+]?[0-9][0-9_]*$"}}},
                   {"additionalProperties", element()}};
      case Kind::variant: return Map{{"anyOf", parts(type, limits)}};
      case Kind::record: break;
    }
    if (!type.members) return of_type("object");
    return define("record " + type.name,
                  [&] { return Map{{"allOf", List{object(type.name), arguments(type.members(), "")}}}; });
  }

  Value value(const Type& type, const Parameter& limits) {
    List forms = {literal(type, limits), reference("unresolved")};
    if (!limits.is_required && (type.nullable || (type.is_open() && limits.choices.empty())))
      forms.push_back(of_type("null"));
    if (!type.is_open() && type.kind != Kind::variant) {
      const std::string& interface = type.kind == Kind::record ? type.name : plain_interface();
      forms.push_back(define("call " + interface, [&] {
        return Map{{"allOf", List{object(interface), Map{{"required", List{"_target_"}}}}}};
      }));
    }
    return Map{{"anyOf", std::move(forms)}};
  }

  std::vector<const Signature*> targets_;
  Map definitions_;
  std::map<std::string, std::string> names_;
};

}  // namespace

std::string json_schema(const Registry& registry) {
  return to_json(SchemaWriter(Catalog::of(registry)->signatures()).write());
}

}  // namespace ladon
