#include "core/config/typed/collection.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/place.h"
#include "core/config/typed/conform.h"

namespace ladon {
namespace {

using Kind = Type::Kind;

/// JSON and overrides have only text for keys, so a key may also spell its integer.
Value integer_key(const Config& child, const Type& key_type, Map& earlier) {
  const Value& written = written_key(child);
  const auto refuse = [&](std::string message) {
    fail_at_key(written.origin().source ? written.origin() : child.origin(), child.key(), std::move(message));
  };
  Value key = written.is_string() ? python::parse_int(written.string()).value_or(Value()) : written;
  if (!key.is_number() || key.is_real()) refuse("expected an integer as the key, found " + found(written));
  if (!is_in_range(key, key_type))
    refuse(fmt::format("expected a key from {} to {}, found {}", key_type.lowest, key_type.highest, found(key)));
  if (earlier.contains(key)) refuse(fmt::format("the key {} is given twice", python::str(key)));
  earlier.set(key, nullptr);
  return key;
}

}  // namespace

Collection open_collection(const Config& node, const Type& type) {
  Collection collection;
  const std::shared_ptr<const Type> element = type.element ? type.element : std::make_shared<Type>();
  if (type.is_sequence()) {
    const std::vector<Config> elements = node.elements();
    if (std::string fault = length_fault(type, elements.size()); !fault.empty()) throw node.error(std::move(fault));
    const std::vector<Type> parts = type.parts();
    collection.children.reserve(elements.size());
    for (std::size_t i = 0; i < elements.size(); ++i)
      collection.children.push_back({{}, elements[i], parts.empty() ? element : std::make_shared<Type>(parts[i])});
    return collection;
  }
  Map keys;
  for (const auto& [name, child] : node.items()) {
    try {
      collection.children.push_back(
          {type.kind == Kind::integer_map ? integer_key(child, type.key_type(), keys) : name, child, element});
    } catch (const ConfigError& error) {
      collection.bad_keys.push_back(error);
    }
  }
  return collection;
}

const Value& written_key(const Config& child) { return detail::Place::of(child)->key; }

std::string length_fault(const Type& type, std::size_t length) {
  if ((type.kind != Kind::array && type.kind != Kind::tuple) || length == type.length()) return "";
  return fmt::format("expected a list of {} element{}, found {}", type.length(), type.length() == 1 ? "" : "s", length);
}

std::vector<Type> nested_types(const Type& type) {
  std::vector<Type> all = {type};
  for (const Type& inner : type.element ? std::vector{*type.element} : type.parts())
    std::ranges::move(nested_types(inner), std::back_inserter(all));
  return all;
}

bool holds_kind(const Type& type, Kind kind) { return std::ranges::count(nested_types(type), kind, &Type::kind) > 0; }

}  // namespace ladon
