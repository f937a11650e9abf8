#include "core/sweep/report/condition.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "core/compose/override.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// Text that is no value of an override, such as one with brackets, stands for itself.
List read_wanted(const std::string& written) try {
  const Override parsed = parse_override("key=" + written);
  if (parsed.value() != nullptr) return {*parsed.value()};
  const auto* choice = parsed.sweep() != nullptr ? std::get_if<Sweep::Choice>(&parsed.sweep()->values) : nullptr;
  if (choice == nullptr) return {written};
  List values;
  for (const Element& element : choice->elements) values.push_back(element.value);
  return values;
} catch (const ConfigError&) {
  return {written};
}

bool is_nan(const Value& value) { return value.is_real() && std::isnan(value.number()); }

}  // namespace

Condition::Condition(std::string text) : text_(std::move(text)) {
  constexpr auto signs = std::to_array<std::pair<std::string_view, Relation>>({{"!=", Relation::unequal},
                                                                               {"<=", Relation::at_most},
                                                                               {">=", Relation::at_least},
                                                                               {"==", Relation::equal},
                                                                               {"=", Relation::equal},
                                                                               {"<", Relation::less},
                                                                               {">", Relation::greater}});
  const std::string_view whole = text_;
  const std::size_t at = std::min(whole.find_first_of("!<>="), whole.size());
  const auto sign =
      std::ranges::find_if(signs, [&](const auto& each) { return whole.substr(at).starts_with(each.first); });
  key_ = text::trim(whole.substr(0, at));
  if (sign == signs.end() || key_.empty()) {
    fail({}, fmt::format("expected KEY=VALUE or KEY<NUMBER after --where, found '{}'", text::printable(text_)),
         {"the signs are =, !=, <, <=, > and >=; a shell needs quotes around them, as in --where 'loss<0.5'"});
  }
  relation_ = sign->second;
  written_ = text::trim(whole.substr(at + sign->first.size()));
  wanted_ = read_wanted(written_);
  const bool is_number = wanted_.size() == 1 && wanted_[0].is_number() && !is_nan(wanted_[0]);
  if (is_bound() ? !is_number : text::is_one_of(written_[0], "<>")) {
    fail({}, fmt::format("--where '{}': expected a {} after {}, found '{}'", text::printable(text_),
                         is_bound() ? "number" : "value", sign->first, text::printable(written_)));
  }
}

bool Condition::holds_for(const Value& value) const {
  if (!is_bound()) {
    const auto is_wanted = [&](const Value& wanted) {
      return python::equal(value, wanted) || (is_nan(value) && is_nan(wanted));
    };
    // The text comes too, since a group's option or a quoted string may look like a number.
    const bool is_equal = std::ranges::any_of(wanted_, is_wanted) ||
                          (value.is_string() && (value.string() == written_ ||
                                                 std::ranges::count(wanted_, value.string(), python::str) > 0));
    return is_equal == (relation_ == Relation::equal);
  }
  if (!value.is_number()) return false;
  const std::partial_ordering order = *python::compare(value, wanted_[0]);
  if (relation_ == Relation::less) return std::is_lt(order);
  if (relation_ == Relation::at_most) return std::is_lteq(order);
  return relation_ == Relation::greater ? std::is_gt(order) : std::is_gteq(order);
}

}  // namespace ladon
