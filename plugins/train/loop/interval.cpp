#include "plugins/train/loop/interval.h"

#include <string>
#include <variant>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon {

using train::Interval;
using StepsOrText = std::variant<std::int64_t, std::string>;

Type Codec<Interval>::type() { return Codec<StepsOrText>::type(); }

Interval Codec<Interval>::read(const Config& node, Builder* builder) {
  const StepsOrText given = Codec<StepsOrText>::read(node, builder);
  if (const auto* steps = std::get_if<std::int64_t>(&given)) return *steps;
  const std::string_view words = std::get<std::string>(given);
  const std::size_t digits = std::min(words.find_first_not_of("0123456789"), words.size());
  const std::string_view unit = text::trim(words.substr(digits));
  const std::optional<std::int64_t> count = digits == 0 ? 1 : text::parse<std::int64_t>(words.substr(0, digits));
  if (count > 0 && (unit == "epoch" || unit == "epochs")) return {*count, Interval::Unit::epochs};
  if (count > 0 && digits == words.size() && digits > 0) return *count;
  throw node.error(
      fmt::format("expected a number of steps, epoch, or a number of epochs such as 2epochs, found '{}'", words));
}

Value Codec<Interval>::write(const Interval& interval) {
  if (interval.unit == Interval::Unit::steps) return interval.count;
  return interval.count == 1 ? "epoch" : fmt::format("{}epochs", interval.count);
}

}  // namespace ladon
