#include "core/config/typed/conform.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/edit.h"
#include "core/config/typed/collection.h"
#include "core/config/typed/duration.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using Kind = Type::Kind;

std::optional<Value> to_bool(const Value& value) {
  if (value.is_bool()) return value;
  if (value.is_integer()) return value.integer() != 0;
  if (!value.is_string()) return std::nullopt;
  if (const auto number = python::parse_int(value.string())) return python::truthy(*number);
  const std::string word = text::lower(value.string());
  if (word == "true" || word == "yes" || word == "y" || word == "on") return true;
  if (word == "false" || word == "no" || word == "n" || word == "off") return false;
  return std::nullopt;
}

std::optional<Value> to_choice(const Value& value, const Type& type) {
  if (!value.is_string()) return std::nullopt;
  // Python's enums are also written with their class in front, as in RunMode.RUN.
  for (const std::string& name : {value.string(), value.string().substr(value.string().find('.') + 1)}) {
    if (std::ranges::find(type.choices, name) != type.choices.end()) return name;
  }
  return std::nullopt;
}

Value to_list(const Value& value, const Type& type, const std::string& key) {
  if (std::string fault = length_fault(type, value.list().size()); !fault.empty())
    fail_at_key(value.origin(), key, std::move(fault));
  const std::vector<Type> parts = type.parts();
  List list;
  for (const Value& element : value.list()) {
    list.push_back(conform(element, parts.empty() ? type.element : std::make_shared<Type>(parts[list.size()]),
                           child_key(key, list.size(), true)));
  }
  return list;
}

std::optional<Value> convert(const Value& value, const Type& type, const std::string& key) {
  switch (type.kind) {
    case Kind::any:
    case Kind::object:
    case Kind::factory:
    case Kind::variant: return value;  // Its alternative is chosen when it is read.
    case Kind::null: return std::nullopt;
    case Kind::duration: return duration::seconds(value) ? std::optional(value) : std::nullopt;
    case Kind::boolean: return to_bool(value);
    case Kind::choice: return to_choice(value, type);
    case Kind::integer:
      if (value.is_string()) return python::parse_int(value.string());
      return value.is_number() && !value.is_real() ? std::optional(value) : std::nullopt;
    case Kind::real:
      if (value.is_string()) return python::parse_float(value.string());
      return value.is_number() ? std::optional(value.number()) : std::nullopt;
    case Kind::string: return value.is_container() ? std::nullopt : std::optional(python::str(value));
    case Kind::list:
    case Kind::array:
    case Kind::set:
    case Kind::tuple: return value.is_list() ? std::optional(to_list(value, type, key)) : std::nullopt;
    case Kind::map:
    case Kind::integer_map:
    case Kind::record: break;
  }
  if (!value.is_map()) return std::nullopt;
  Map map;
  for (const auto& [name, child] : value.map())
    map.set(name, conform(child, type.element, child_key(key, name, false)));
  return map;
}

}  // namespace

std::string expectation(const Type& type) {
  switch (type.kind) {
    case Kind::boolean: return "true or false";
    case Kind::integer: return "an integer";
    case Kind::real: return "a number";
    case Kind::string: return "a string";
    case Kind::choice: return "one of " + text::join(type.choices, ", ");
    case Kind::null: return "null";
    case Kind::duration: return "a duration";
    case Kind::variant: return type.str();
    default: return type.is_sequence() ? "a list" : "a map";
  }
}

bool is_in_range(const Value& integer, const Type& type) {
  if (integer.is_integer())
    return integer.integer() >= type.lowest && std::cmp_less_equal(integer.integer(), type.highest);
  const auto number = text::parse<std::uint64_t>(integer.big_integer().digits);
  return number && *number <= type.highest;
}

double largest_real(const Type& type) {
  return type.is_single_precision ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

Value conform(Value value, const std::shared_ptr<const Type>& type, const std::string& key) {
  if (!type || type == value.type()) return value;
  const bool takes_null = type->nullable || type->is_open() || type->kind == Kind::variant;
  const bool always_fits = value.is_missing() || value.is_interpolation() || (value.is_null() && takes_null);
  if (value.is_map() && type->defaults != nullptr) {
    Value record = type->defaults();
    record.set_type(type);
    record.set_origin(value.origin());
    merge_below(record, value, key);
    return record;
  }
  std::optional<Value> converted = always_fits ? value : value.is_null() ? std::nullopt : convert(value, *type, key);
  if (!converted) {
    fail_at_key(value.origin(), key, fmt::format("expected {}, found {}", expectation(*type), found(value)),
                {value.is_string() ? did_you_mean(value.string(), type->choices) : "",
                 type->kind == Kind::duration ? duration::advice(value) : ""});
  }
  converted->set_origin(value.origin());
  converted->set_type(type->is_open() && value.type() ? value.type() : type);
  return std::move(*converted);
}

}  // namespace ladon
