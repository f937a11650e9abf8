#include "core/sweep/sources/axis.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/integer.h"
#include "core/config/python/spelling.h"

namespace ladon {
namespace {

/// Equal for two positions that have equal values, however these are spelled.
std::string identity_at(const Axis& axis, std::uint64_t position) {
  List values;
  for (const Override& override : parse_overrides(axis.at(position))) {
    const Value value = override.value() != nullptr ? *override.value() : override.line();
    const bool is_whole =
        value.is_real() && std::abs(value.number()) < 0x1p63 && std::trunc(value.number()) == value.number();
    values.push_back(is_whole ? Value(std::llround(value.number())) : value);
  }
  return Element::exactly(values).text;
}

/// Turns the sweep of one override into an axis.
class AxisMaker {
 public:
  AxisMaker(std::string target, Origin origin, Repository& repository, std::mt19937_64& random)
      : target_(std::move(target)), origin_(std::move(origin)), repository_(repository), random_(random) {}

  Axis make(const Sweep& sweep) const {
    Axis axis = std::visit(*this, sweep.values);
    if (const auto* range = std::get_if<Sweep::Range>(&sweep.values); range != nullptr && range->backwards) {
      axis.at = [last = axis.size - 1, at = axis.at](std::uint64_t position) { return at(last - position); };
    }
    if (!sweep.shuffled) return axis;
    if (axis.size > Axis::most_listed) refuse_size(origin_, Axis::most_listed, "values to shuffle");
    std::vector<std::uint64_t> order(axis.size);
    std::iota(order.begin(), order.end(), 0);
    // std::shuffle's order depends on the standard library, and a resumed sweep must find the same order.
    for (std::size_t left = order.size(); left > 1; --left) std::swap(order[left - 1], order[random_() % left]);
    return {axis.size,
            [order = std::move(order), at = axis.at](std::uint64_t position) { return at(order[position]); }};
  }

  Axis listed(std::vector<std::string> values) const {
    const std::size_t size = values.size();
    return {size, [target = target_, values = std::move(values)](std::uint64_t position) {
              return std::vector{target + "=" + values[position]};
            }};
  }

  Axis operator()(const Sweep::Choice& choice) const {
    std::vector<std::string> values;
    for (const Element& element : choice.elements) values.push_back(element.text);
    return listed(std::move(values));
  }

  Axis operator()(const Sweep::Range& range) const {
    const auto& [start, stop, step, backwards] = range;
    if (step.number() == 0) fail(origin_, "the step of a range cannot be zero");
    if (!std::isfinite(start.number()) || !std::isfinite(stop.number()) || !std::isfinite(step.number())) {
      fail(origin_, "a range needs finite numbers");
    }
    if (start.is_real() || stop.is_real() || step.is_real()) {
      if ((stop.number() - start.number()) / step.number() > Axis::most_listed)
        refuse_size(origin_, Axis::most_listed, "floats");
      std::vector<std::string> values;
      for (const double number :
           integer::decimal_range(start.number(), stop.number(), step.number(), Axis::most_listed)) {
        values.push_back(python::str(number));
      }
      return listed(std::move(values));
    }

    using enum integer::Operation;
    const std::optional<Value> length = integer::apply(subtract, start, stop);
    const double size = length ? -integer::apply(floor_divide, *length, step)->number() : HUGE_VAL;
    if (size > Axis::most_values) refuse_size(origin_, Axis::most_values, "jobs");
    return {static_cast<std::uint64_t>(std::max(size, 0.0)), [target = target_, range](std::uint64_t position) {
              return std::vector{
                  target + "=" +
                  python::str(*integer::apply(add, range.start, *integer::apply(multiply, range.step, position)))};
            }};
  }

  Axis operator()(const Sweep::Interval&) const {
    fail(origin_, "a grid cannot list the values of an interval",
         {"use range(START,STOP,STEP), or search it with hydra/sweeper=optuna"});
  }

  Axis operator()(const Sweep::Glob& glob) const {
    const std::size_t start = target_.find_first_not_of("+~");
    std::vector<std::string> values;
    for (const std::string& option : repository_.options(target_.substr(start, target_.find('@') - start))) {
      const auto matches = [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), option.c_str(), FNM_NOESCAPE) == 0;
      };
      if (std::ranges::any_of(glob.include, matches) && std::ranges::none_of(glob.exclude, matches)) {
        values.push_back(Element::exactly(option).text);
      }
    }
    if (values.empty()) repository_.warn({"no option of a config group matches, so the sweep has no jobs", origin_});
    return listed(std::move(values));
  }

  Axis operator()(const Sweep::Zip& zip) const {
    std::vector<Axis> parts;
    for (std::size_t i = 0; i < zip.keys.size(); ++i) {
      parts.push_back(AxisMaker(zip.keys[i], origin_, repository_, random_).make(zip.sweeps[i]));
      if (parts[i].size == parts[0].size) continue;
      fail(origin_, fmt::format("zip needs sweeps of one length, but '{}' has {} values and '{}' has {}", zip.keys[0],
                                parts[0].size, zip.keys[i], parts[i].size));
    }
    const std::uint64_t size = parts[0].size;
    return {size, [parts = std::move(parts)](std::uint64_t position) {
              std::vector<std::string> overrides;
              for (const Axis& part : parts) std::ranges::move(part.at(position), std::back_inserter(overrides));
              return overrides;
            }};
  }

 private:
  std::string target_;
  Origin origin_;
  Repository& repository_;
  std::mt19937_64& random_;
};

}  // namespace

Axis make_axis(const Override& override, Repository& repository, std::mt19937_64& random) {
  const AxisMaker maker(override.prefix() + override.target(), override.origin, repository, random);
  if (const Sweep* sweep = override.sweep()) return maker.make(*sweep);
  const auto* extension = std::get_if<Extension>(&override.term);
  return maker.listed({(extension != nullptr ? extension->items : std::get<Element>(override.term)).text});
}

std::vector<std::vector<std::string>> missing_values(const Axis& axis, const Axis& wanted, const Origin& blamed) {
  if (std::max(axis.size, wanted.size) > Axis::most_listed) refuse_size(blamed, Axis::most_listed, "values to compare");
  std::set<std::string> known;
  for (std::uint64_t position = 0; position < axis.size; ++position) known.insert(identity_at(axis, position));
  std::vector<std::vector<std::string>> missing;
  for (std::uint64_t position = 0; position < wanted.size; ++position) {
    if (known.insert(identity_at(wanted, position)).second) missing.push_back(wanted.at(position));
  }
  return missing;
}

void refuse_size(const Origin& origin, std::uint64_t limit, std::string_view what) {
  fail(origin, fmt::format("this makes more than {} {}, which is ladon's limit", limit, what));
}

}  // namespace ladon
