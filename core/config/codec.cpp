#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>

#include <ladon/codec.h>

#include "core/config/conform.h"
#include "core/config/fail.h"
#include "core/config/place.h"
#include "core/config/python.h"
#include "core/config/text.h"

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
template <class Integer>
Integer read_integer(const Config& node, Integer lowest, Integer highest) {
  Value value = scalar(node);
  if (value.is_real() && std::isfinite(value.number()) && value.number() == std::trunc(value.number())) {
    value = python::truncate(value.number());
  }
  if (!value.is_number() || value.is_real()) mismatch(node, {.kind = Type::Kind::integer});
  const std::string digits = python::str(value);
  Integer number = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc() || number < lowest ||
      number > highest) {
    throw node.error(fmt::format("expected an integer from {} to {}, found {}", lowest, highest, found(value)));
  }
  return number;
}

}  // namespace

bool read_bool(const Config& node) {
  const Value value = scalar(node);
  if (!value.is_bool()) mismatch(node, {.kind = Type::Kind::boolean});
  return value.boolean();
}

std::int64_t read_signed(const Config& node, std::int64_t lowest, std::int64_t highest) {
  return read_integer(node, lowest, highest);
}

std::uint64_t read_unsigned(const Config& node, std::uint64_t highest) {
  return read_integer<std::uint64_t>(node, 0, highest);
}

double read_real(const Config& node, double highest) {
  const Value value = scalar(node);
  if (!value.is_number()) mismatch(node, {.kind = Type::Kind::real});
  const double number = value.number();
  if (std::abs(number) > highest && (std::isfinite(number) || !value.is_real())) {
    throw node.error(fmt::format("expected a number of magnitude at most {:.3}, found {}", highest, found(value)));
  }
  return number;
}

std::string read_string(const Config& node) {
  const Value value = node.value();
  // An integer is a fine name. A float or a bool has lost its spelling: 1.10, on.
  if (value.is_string() || (value.is_number() && !value.is_real())) return python::str(value);
  mismatch(node, {.kind = Type::Kind::string}, value.is_real() || value.is_bool() ? "put it in quotes" : "");
}

std::size_t read_choice(const Config& node, const std::vector<std::string>& names) {
  const Value value = node.value();
  const auto match = std::ranges::find(names, python::str(value));
  if (match != names.end() && !value.is_null()) return static_cast<std::size_t>(match - names.begin());
  mismatch(node, {.kind = Type::Kind::choice, .choices = names}, did_you_mean(python::str(value), names));
}

Builder& require_builder(const Config& node, Builder* builder) {
  if (builder == nullptr) throw node.error("Config::get builds no objects", {"use instantiate"});
  return *builder;
}

}  // namespace detail
}  // namespace ladon
