#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>

#include <ladon/codec.h>

#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/place.h"
#include "core/config/typed/arguments.h"
#include "core/config/typed/conform.h"
#include "core/text/text.h"

namespace ladon {

std::string type_name(const std::type_info& type) {
  const auto release = [](char* name) { std::free(name); };
  const std::unique_ptr<char, decltype(release)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr));
  return name ? text::replace_all(name.get(), "(anonymous namespace)::", "") : type.name();
}

namespace detail {
namespace {

/// Text that a resolver gave, such as an environment variable, had no way to be a number or a bool, so it may spell
/// one.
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
  const auto fits = [&] {
    if (value.is_integer()) return value.integer() >= type.lowest && std::cmp_less_equal(value.integer(), type.highest);
    const std::string& digits = value.big_integer().digits;
    std::uint64_t number = 0;
    return std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc() &&
           number <= type.highest;
  };
  if (!fits())
    throw node.error(
        fmt::format("expected an integer from {} to {}, found {}", type.lowest, type.highest, found(value)));
  return value;
}

Value read_real(const Config& node, const Type& type) {
  const Value value = scalar(node);
  if (!value.is_number()) mismatch(node, type);
  const double number = value.number();
  const double highest =
      type.is_single_precision ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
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
  // An integer is a fine name. A float or a bool has lost its spelling: 1.10, on.
  if (value.is_string() || (value.is_number() && !value.is_real())) return python::str(value);
  mismatch(node, type, value.is_real() || value.is_bool() ? "put it in quotes" : "");
}

}  // namespace

Config computed(const Config& node, Builder* builder) {
  if (builder == nullptr || !is_target(node.value())) return node;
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
  if (type.kind == Type::Kind::integer) return read_integer(source, type);
  if (type.kind == Type::Kind::real) return read_real(source, type);
  if (type.kind != Type::Kind::boolean) return read_text(source, type);
  Value flag = scalar(source);
  if (!flag.is_bool()) mismatch(source, type);
  return flag;
}

std::string read_string(const Config& node, Builder* builder) {
  return read_scalar(node, {.kind = Type::Kind::string}, builder).string();
}

std::size_t read_choice(const Config& node, const std::vector<std::string>& names, Builder* builder) {
  const Value name = read_scalar(node, {.kind = Type::Kind::choice, .choices = names}, builder);
  return static_cast<std::size_t>(std::ranges::find(names, name.string()) - names.begin());
}

Builder& require_builder(const Config& node, Builder* builder) {
  if (builder == nullptr) throw node.error("Config::get builds no objects", {"use Job::get or instantiate"});
  return *builder;
}

Value write_object(const std::shared_ptr<const void>& object, const std::type_info& type, const Builder* builder) {
  if (!object || builder == nullptr) return nullptr;
  const Value recipe = builder->recipe(object);
  return recipe.is_null() ? fmt::format("<{} from the program>", type_name(type)) : recipe;
}

double widen(float number) { return python::parse_float(fmt::format("{}", number)).value_or(number); }

Value write_node(const Config& node, const Builder* builder) {
  try {
    return builder != nullptr ? node.resolved() : node.written();
  } catch (const ConfigError&) {
    return node.written();  // Its owner may never read the part that fails.
  }
}

}  // namespace detail
}  // namespace ladon
