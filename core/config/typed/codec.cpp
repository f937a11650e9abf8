#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <ladon/codec.h>

#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/place.h"
#include "core/config/typed/arguments.h"
#include "core/config/typed/collection.h"
#include "core/config/typed/conform.h"
#include "core/config/typed/duration.h"
#include "core/config/typed/fit.h"

namespace ladon {
namespace detail {
namespace {

/// The node's value. A resolver such as `oc.env` can give only text, so its text may spell a number or a bool.
Value scalar(const Config& node) {
  const Config target = node.follow();
  const Value& value = target.written();
  return value.is_string() && Place::of(target)->is_final ? python::read_word(value.string()) : value;
}

[[noreturn]] void mismatch(const Config& node, const Type& type, std::string note = "") {
  const Value value = node.value();
  if (note.empty() && value.is_string() && !python::read_word(value.string()).is_string()) note = "remove its quotes";
  throw node.error(fmt::format("expected {}, found {}", expectation(type), found(value)), {std::move(note)});
}

/// 1e6 is a float in YAML, and a common way to write a count.
Value read_integer(const Config& node, const Type& type) {
  Value value = scalar(node);
  if (value.is_real() && std::isfinite(value.number()) && value.number() == std::trunc(value.number())) {
    value = python::truncate(value.number());
  }
  if (!value.is_number() || value.is_real()) mismatch(node, type);
  if (!is_in_range(value, type))
    throw node.error(
        fmt::format("expected an integer from {} to {}, found {}", type.lowest, type.highest, found(value)));
  return value;
}

Value read_real(const Config& node, const Type& type) {
  const Value value = scalar(node);
  if (!value.is_number()) mismatch(node, type);
  const double number = value.number();
  const double highest = largest_real(type);
  if (std::abs(number) > highest && (std::isfinite(number) || !value.is_real())) {
    throw node.error(fmt::format("expected a number of magnitude at most {:.3}, found {}", highest, found(value)));
  }
  return type.is_single_precision ? widen(static_cast<float>(number)) : number;
}

Value read_text(const Config& node, const Type& type) {
  const Value value = node.value();
  if (type.kind == Type::Kind::choice) {
    std::string name = python::str(value);
    if (std::ranges::find(type.choices, name) != type.choices.end() && !value.is_null()) return name;
    mismatch(node, type, did_you_mean(name, type.choices));
  }
  // An integer can serve as text. A float or a bool cannot, since its spelling (1.10, on) is lost.
  if (value.is_string() || (value.is_number() && !value.is_real())) return python::str(value);
  mismatch(node, type, value.is_real() || value.is_bool() ? "put it in quotes" : "");
}

/// An order for any two values: numbers by size, then lists element by element, then the rest by their text.
bool is_before(const Value& left, const Value& right) {
  const auto rank = [](const Value& value) { return value.is_number() ? 0 : value.is_list() ? 1 : 2; };
  if (rank(left) != rank(right)) return rank(left) < rank(right);
  if (left.is_list()) return std::ranges::lexicographical_compare(left.list(), right.list(), is_before);
  if (left.is_number()) {
    if (const auto order = std::strong_order(left.number(), right.number()); order != 0) return order < 0;
    // Large integers that differ can be one double.
    if (const auto order = python::compare(left, right).value(); order < 0 || order > 0) return order < 0;
  }
  return std::pair(python::str(left), left.kind()) < std::pair(python::str(right), right.kind());
}

}  // namespace

Config computed(const Config& node, Builder* builder) {
  if (builder == nullptr || !is_target(node.follow().written())) return node;
  const std::shared_ptr<Value> result = builder->instantiate<Value>(node);
  Place place = *Place::of(node);
  place.value = result ? *result : Value();
  set_origins(place.value, node.origin());
  place.slot = nullptr;
  place.is_final = true;
  return Place::config(std::make_shared<Place>(std::move(place)));
}

Value read_scalar(const Config& node, const Type& type, Builder* builder) {
  const Config source = computed(node, builder);
  switch (type.kind) {
    case Type::Kind::integer: return read_integer(source, type);
    case Type::Kind::real: return read_real(source, type);
    case Type::Kind::duration: return duration::write(duration::read(source, type), type);
    case Type::Kind::null:
    case Type::Kind::boolean: break;
    default: return read_text(source, type);
  }
  Value word = scalar(source);
  if (type.kind == Type::Kind::null ? !word.is_null() : !word.is_bool()) mismatch(source, type);
  return word;
}

std::string read_string(const Config& node, Builder* builder) {
  if (const Config target = node.follow(); target.written().is_string()) return target.written().string();
  return read_scalar(node, {.kind = Type::Kind::string}, builder).string();
}

std::size_t read_choice(const Config& node, const std::vector<std::string>& names, Builder* builder) {
  const Value name = read_scalar(node, {.kind = Type::Kind::choice, .choices = names}, builder);
  return static_cast<std::size_t>(std::ranges::find(names, name.string()) - names.begin());
}

Value read_ticks(const Config& node, const Type& type, Builder* builder) {
  return duration::read(computed(node, builder), type);
}

std::vector<Config> read_elements(const Config& node, const Type& type, Builder* builder) {
  const Collection collection = open_collection(computed(node, builder), type);
  if (type.kind == Type::Kind::set) {
    if (const std::vector<ConfigError> repeats = find_repeats(collection); !repeats.empty())
      throw ConfigError(repeats[0]);
  }
  std::vector<Config> elements;
  elements.reserve(collection.children.size());
  for (const Collection::Child& child : collection.children) elements.push_back(child.node);
  return elements;
}

ConfigError repeated_element(const Config& element) { return element.error("the set has this element already"); }

std::vector<Entry> read_entries(const Config& node, const Type& key_type, Builder* builder) {
  const Collection collection = open_collection(computed(node, builder), Type::keyed_map_of(key_type, {}));
  if (!collection.bad_keys.empty()) throw ConfigError(collection.bad_keys[0]);
  std::vector<Entry> entries;
  for (const Collection::Child& child : collection.children) entries.push_back({child.key, child.node});
  return entries;
}

Alternative choose_alternative(const Config& node, const Type& variant, Builder* builder) {
  const std::size_t index = best_alternative(node, variant, lookup_in(builder));
  const bool is_computed = builder != nullptr && is_target(node.value()) && !variant.parts()[index].is_open() &&
                           builder->interface_of(node) == plain_interface();
  if (!is_computed) return {index, node};
  // What a function gives is known only once it has been called.
  const Config result = computed(node, builder);
  return {best_alternative(result, variant, lookup_in(builder)), result};
}

Builder& require_builder(const Config& node, Builder* builder) {
  if (builder == nullptr) throw node.error("Config::get builds no objects", {"use Job::get or instantiate"});
  return *builder;
}

Value write_object(const std::shared_ptr<const void>& object, const std::type_info& type, const Builder* builder) {
  if (!object || builder == nullptr) return nullptr;
  Value recipe = builder->recipe(object);
  if (recipe.is_null()) recipe = fmt::format("<{} from the program>", type_name(type));
  return recipe;
}

Value write_duration(const Value& ticks, const Type& type) { return duration::write(ticks, type); }

Value sorted(const Value& collection) {
  if (collection.is_list()) {
    List list = collection.list();
    std::ranges::sort(list, is_before);
    return list;
  }
  std::vector<Map::Entry> entries(collection.map().begin(), collection.map().end());
  std::ranges::sort(entries, is_before, &Map::Entry::key);
  Map map;
  for (const auto& [key, value] : entries) map.set(key, value);
  return map;
}

double widen(float number) { return python::parse_float(fmt::format("{}", number)).value_or(number); }

Value write_node(const Config& node, const Builder* builder) {
  try {
    return builder != nullptr ? node.resolved() : node.written();
  } catch (const ConfigError&) {
    return node.written();  // Its owner may never read the part that fails.
  }
}

Type StandardCodec<std::monostate>::type() { return {.kind = Type::Kind::null, .nullable = true}; }
std::monostate StandardCodec<std::monostate>::read(const Config& node, Builder* builder) {
  read_scalar(node, type(), builder);
  return {};
}
Value StandardCodec<std::monostate>::write(std::monostate /*nothing*/) { return nullptr; }

}  // namespace detail

// These are not inline, so that a file which includes the header does not pay for compiling them.

Type Codec<bool>::type() { return {.kind = Type::Kind::boolean}; }
bool Codec<bool>::read(const Config& node, Builder* builder) {
  return detail::read_scalar(node, type(), builder).boolean();
}
Value Codec<bool>::write(bool flag) { return flag; }

Type Codec<std::string>::type() { return {.kind = Type::Kind::string}; }
std::string Codec<std::string>::read(const Config& node, Builder* builder) {
  return detail::read_string(node, builder);
}
Value Codec<std::string>::write(const std::string& text) { return text; }

Type Codec<std::filesystem::path>::type() { return {.kind = Type::Kind::string, .name = "path"}; }
std::filesystem::path Codec<std::filesystem::path>::read(const Config& node, Builder* builder) {
  return detail::read_string(node, builder);
}
Value Codec<std::filesystem::path>::write(const std::filesystem::path& path) { return path.string(); }

Type Codec<Config>::type() { return {}; }
Config Codec<Config>::read(const Config& node, Builder* /*builder*/) { return node; }
Value Codec<Config>::write(const Config& node, const Builder* builder) { return detail::write_node(node, builder); }

Type Codec<Value>::type() { return {.name = "value"}; }
Value Codec<Value>::read(const Config& node, Builder* /*builder*/) { return node.resolved(); }
Value Codec<Value>::write(const Value& value) { return value; }

}  // namespace ladon
