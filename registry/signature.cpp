#include "registry/signature.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/config/tree/place.h"

namespace ladon {
namespace {

using Kind = Type::Kind;
using Strings = std::vector<std::string>;

/// In the order of Type::Kind.
constexpr auto kind_names = std::to_array<const char*>({"any", "object", "factory", "bool", "integer", "number",
                                                        "string", "choice", "list", "map", "record", "null", "duration",
                                                        "array", "set", "tuple", "integer_map", "variant"});

/// A record that holds its own kind is spelled out once. Further in, it has only its name.
class Writer {
 public:
  explicit Writer(Signature::Defaults defaults) : defaults_(defaults) {}

  Value write(const std::vector<Parameter>& parameters) {
    List list;
    for (const Parameter& parameter : parameters) list.push_back(write(parameter));
    return list;
  }

  Value write(const Type& type) {
    Map map{{"kind", kind_names.at(static_cast<std::size_t>(type.kind))}};
    if (!type.name.empty()) map.set("name", type.name);
    if (type.nullable) map.set("nullable", true);
    if (type.is_single_precision) map.set("single_precision", true);
    write_details(type, map);
    if (!type.choices.empty()) map.set("choices", List(type.choices.begin(), type.choices.end()));
    if (type.element) map.set("element", write(*type.element));
    if (type.kind == Kind::record && type.members &&
        std::ranges::find(open_records_, type.name) == open_records_.end()) {
      open_records_.push_back(type.name);
      map.set("members", write(type.members()));
      open_records_.pop_back();
    }
    return map;
  }

 private:
  void write_details(const Type& type, Map& map) {
    if (type.is_unique()) {
      map.set("unique", true);
    } else if (type.kind == Kind::array) {
      map.set("length", type.length());
    } else if (type.kind == Kind::integer_map) {
      map.set("key", write(type.key_type()));
    } else if (type.kind == Kind::duration) {
      map.set("tick", List{type.tick().numerator, type.tick().denominator});
    } else if (type.kind == Kind::tuple || type.kind == Kind::variant) {
      List parts;
      for (const Type& part : type.parts()) parts.push_back(write(part));
      map.set("parts", std::move(parts));
    } else {
      if (type.lowest != Type().lowest) map.set("lowest", type.lowest);
      if (type.highest != Type().highest) map.set("highest", type.highest);
    }
  }

  Value write(const Parameter& parameter) {
    Map map{{"name", parameter.names[0]}};
    if (parameter.names.size() > 1) map.set("aliases", List(parameter.names.begin() + 1, parameter.names.end()));
    if (parameter.type) map.set("type", write(*parameter.type));
    if (parameter.is_required) map.set("required", true);
    if (parameter.type && !parameter.is_required && defaults_ == Signature::Defaults::shown)
      map.set("default", parameter.fallback);
    if (const auto& bound = parameter.lower; bound && std::isfinite(bound->value))
      map.set(bound->is_inclusive ? "min" : "above", bound->value);
    if (const auto& bound = parameter.upper; bound && std::isfinite(bound->value))
      map.set(bound->is_inclusive ? "max" : "below", bound->value);
    if (!parameter.choices.empty()) map.set("choices", parameter.choices);
    if (!parameter.help.empty()) map.set("help", parameter.help);
    if (!parameter.refusal.empty()) map.set("refusal", parameter.refusal);
    return map;
  }

  Signature::Defaults defaults_;
  Strings open_records_;
};

/// The stored members of the records that enclose a type, by their names.
using OpenRecords = std::map<std::string, Config>;

std::vector<Parameter> read_parameters(const Config& stored, const OpenRecords& records);

Type read_type(const Config& stored, OpenRecords records);

Type read_duration(const Config& stored) {
  const auto [numerator, denominator] = stored.get<std::pair<std::int64_t, std::int64_t>>("tick");
  if (numerator <= 0 || denominator <= 0) throw stored["tick"].error("expected two positive integers");
  return Type::duration_of(read_type(stored["element"], {}), {numerator, denominator});
}

/// The type's kind, with the types within it and the details that only this kind has.
Type read_kind(const Config& stored, const OpenRecords& records) {
  const auto kind = static_cast<Kind>(detail::read_choice(stored["kind"], {kind_names.begin(), kind_names.end()}));
  const auto element = [&] { return stored.contains("element") ? read_type(stored["element"], records) : Type(); };
  const auto parts = [&] {
    std::vector<Type> types;
    for (const Config& part : stored["parts"].elements()) types.push_back(read_type(part, records));
    return types;
  };
  switch (kind) {
    case Kind::array: return Type::array_of(element(), stored.get<std::size_t>("length"));
    case Kind::integer_map: return Type::keyed_map_of(read_type(stored["key"], {}), element());
    case Kind::tuple: return Type::tuple_of(parts());
    case Kind::variant: return Type::variant_of(parts());
    case Kind::duration: return read_duration(stored);
    default: return {.kind = kind, .element = stored.contains("element") ? std::make_shared<Type>(element()) : nullptr};
  }
}

Type read_type(const Config& stored, OpenRecords records) {
  Type type = read_kind(stored, records);
  type.name = stored.get<std::string>("name", "");
  type.nullable = stored.get("nullable", false);
  type.is_single_precision = stored.get("single_precision", false);
  type.lowest = stored.get("lowest", type.lowest);
  type.highest = stored.get("highest", type.highest);
  type.choices = stored.get<Strings>("choices", {});
  if (const auto members = stored.find("members")) records.insert_or_assign(type.name, *members);
  if (type.kind == Kind::record && records.contains(type.name))
    type.members = [records, name = type.name] { return read_parameters(records.at(name), records); };
  return stored.get("unique", false) ? type.unique() : type;
}

std::optional<Parameter::Bound> read_bound(const Config& stored, const char* inclusive, const char* exclusive) {
  if (const auto bound = stored.find(inclusive)) return {{bound->as<double>(), true}};
  if (const auto bound = stored.find(exclusive)) return {{bound->as<double>(), false}};
  return std::nullopt;
}

Strings read_names(std::string name, const Config& stored) {
  auto names = stored.get<Strings>("aliases", {});
  names.insert(names.begin(), std::move(name));
  return names;
}

std::vector<Parameter> read_parameters(const Config& stored, const OpenRecords& records) {
  std::vector<Parameter> parameters;
  for (const Config& entry : stored.elements()) {
    Parameter& parameter = parameters.emplace_back();
    parameter.names = read_names(entry.get<std::string>("name"), entry);
    parameter.help = entry.get<std::string>("help", "");
    if (const auto type = entry.find("type")) parameter.type = read_type(*type, records);
    if (const auto fallback = entry.find("default")) parameter.fallback = fallback->written();
    parameter.is_required = entry.get("required", false);
    parameter.lower = read_bound(entry, "min", "above");
    parameter.upper = read_bound(entry, "max", "below");
    parameter.choices = entry.get<List>("choices", {});
    parameter.refusal = entry.get<std::string>("refusal", "");
  }
  return parameters;
}

}  // namespace

Value Signature::write(Defaults defaults) const {
  Writer writer(defaults);
  Map map{{"aliases", List(names.begin() + 1, names.end())},
          {"interface", interface},
          {"help", help},
          {"arguments", writer.write(parameters)}};
  if (is_shared_only) map.set("shared_only", true);
  List keys;
  for (const Use& use : uses) {
    keys.emplace_back(Map{{"key", use.key},
                          {"type", writer.write(use.type)},
                          {"passed", List(use.passed.begin(), use.passed.end())},
                          {"optional", !use.is_certain}});
  }
  if (!keys.empty()) map.set("uses", std::move(keys));
  return map;
}

Signature Signature::read(const std::string& name, const Config& stored) {
  Signature signature;
  signature.names = read_names(name, stored);
  signature.interface = stored.get<std::string>("interface");
  signature.help = stored.get<std::string>("help");
  signature.is_shared_only = stored.get("shared_only", false);
  signature.parameters = read_parameters(stored["arguments"], {});
  for (const Config& entry : stored.get<std::vector<Config>>("uses", {})) {
    Use& use = signature.uses.emplace_back();
    use.key = entry.get<std::string>("key");
    use.type = read_type(entry["type"], {});
    use.passed = entry.get<Strings>("passed");
    use.is_certain = !entry.get<bool>("optional");
  }
  return signature;
}

Config as_data(Value stored) {
  detail::Place root = *detail::Place::root(std::move(stored), {});
  root.is_final = true;
  return detail::Place::config(std::make_shared<detail::Place>(std::move(root)));
}

}  // namespace ladon
