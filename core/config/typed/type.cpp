#include <algorithm>

#include <fmt/format.h>

#include <ladon/type.h>

#include "core/text/text.h"

namespace ladon {
namespace {

using Kind = Type::Kind;

// Where the later kinds keep their details:
//
//   array            the length in `highest`
//   tuple, variant   the parts in `members`, as parameters that have only a type
//   integer_map      the range of the keys in `lowest` and `highest`
//   duration         the count's type in `element`, and the tick in `lowest` over `highest`
//   a unique type    the number of owners, 1, in `highest`

Type holding(Kind kind, Type element) { return {.kind = kind, .element = std::make_shared<Type>(std::move(element))}; }

Type made_of(Kind kind, const std::vector<Type>& parts) {
  auto parameters = std::make_shared<std::vector<Parameter>>();
  for (const Type& part : parts) parameters->push_back({.type = part});
  return {.kind = kind, .members = [parameters] { return *parameters; }};
}

std::string element_name(const Type& collection) {
  if (!collection.element) return "any";
  const std::string name = collection.element->str();
  return collection.element->kind == Kind::variant ? "(" + name + ")" : name;
}

/// The "or null" of a variant's alternatives is said once, by the variant.
std::string part_names(const Type& type, std::string_view separator) {
  std::vector<std::string> names;
  for (Type& part : type.parts()) {
    if (type.kind == Kind::variant) part.nullable = false;
    if (type.kind != Kind::variant || part.kind != Kind::null) names.push_back(part.str());
  }
  return text::join(names, separator);
}

std::string name_without_null(const Type& type) {
  if (!type.name.empty()) return type.kind == Kind::factory ? "factory of " + type.name : type.name;
  switch (type.kind) {
    case Kind::any:
    case Kind::object:
    case Kind::factory: return "any";
    case Kind::null: return "";
    case Kind::boolean: return "bool";
    case Kind::integer: return "integer";
    case Kind::real: return "number";
    case Kind::string: return "string";
    case Kind::duration: return "duration";
    case Kind::choice: return text::join(type.choices, " | ");
    case Kind::list: return type.element ? "list of " + element_name(type) : "list";
    case Kind::array: return fmt::format("list of {} x {}", type.length(), element_name(type));
    case Kind::set: return "set of " + element_name(type);
    case Kind::tuple: return "[" + part_names(type, ", ") + "]";
    case Kind::variant: return part_names(type, " or ");
    case Kind::integer_map: return "map from integer to " + element_name(type);
    case Kind::map:
    case Kind::record: break;
  }
  return type.element ? "map of " + element_name(type) : "map";
}

}  // namespace

Type Type::list_of(Type element) { return holding(Kind::list, std::move(element)); }
Type Type::set_of(Type element) { return holding(Kind::set, std::move(element)); }
Type Type::map_of(Type element) { return holding(Kind::map, std::move(element)); }
Type Type::tuple_of(const std::vector<Type>& elements) { return made_of(Kind::tuple, elements); }

Type Type::array_of(Type element, std::size_t length) {
  Type type = holding(Kind::array, std::move(element));
  type.highest = length;
  return type;
}

Type Type::keyed_map_of(const Type& key, Type element) {
  if (key.kind != Kind::integer) return map_of(std::move(element));
  Type type = holding(Kind::integer_map, std::move(element));
  type.lowest = key.lowest;
  type.highest = key.highest;
  return type;
}

Type Type::variant_of(const std::vector<Type>& alternatives) {
  Type type = made_of(Kind::variant, alternatives);
  type.nullable = std::ranges::any_of(alternatives, &Type::nullable);
  return type;
}

Type Type::duration_of(Type count, Tick tick) {
  Type type = holding(Kind::duration, std::move(count));
  type.lowest = tick.numerator;
  type.highest = static_cast<std::uint64_t>(tick.denominator);
  return type;
}

Type Type::or_null() const {
  Type type = *this;
  type.nullable = true;
  return type;
}

Type Type::unique() const {
  Type type = *this;
  type.highest = 1;
  return type;
}

std::size_t Type::length() const { return kind == Kind::array ? highest : parts().size(); }

std::vector<Type> Type::parts() const {
  std::vector<Type> types;
  if (kind != Kind::tuple && kind != Kind::variant) return types;
  for (Parameter& part : members()) types.push_back(std::move(*part.type));
  return types;
}

Type Type::key_type() const {
  if (kind != Kind::integer_map) return {.kind = Kind::string};
  return {.kind = Kind::integer, .lowest = lowest, .highest = highest};
}

Type::Tick Type::tick() const { return {lowest, static_cast<std::int64_t>(highest)}; }

bool Type::is_unique() const { return (kind == Kind::object || kind == Kind::record) && highest == 1; }

bool Type::is_scalar() const { return !is_open() && !is_collection() && kind != Kind::record && kind != Kind::variant; }

bool Type::is_sequence() const {
  return kind == Kind::list || kind == Kind::array || kind == Kind::set || kind == Kind::tuple;
}

bool Type::is_collection() const { return is_sequence() || kind == Kind::map || kind == Kind::integer_map; }

std::string Type::str() const {
  const std::string base = name_without_null(*this);
  return base.empty() ? "null" : nullable ? base + " or null" : base;
}

}  // namespace ladon
