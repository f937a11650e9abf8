#pragma once

#include <optional>

#include <ladon/config.h>
#include <ladon/type.h>

/// Durations as text: a number and a unit, such as 250ms, 1.5h, 1e3s or 1/60s.
namespace ladon::duration {

/// The number of ticks of `type` that the node spells. Throws ConfigError if it spells no duration, if the count's type
/// cannot hold that number, or if the count is an integer and the number is not.
Value read(const Config& node, const Type& type);

/// The text that reads back as exactly this number of ticks.
Value write(const Value& ticks, const Type& type);

/// Empty for a value that spells no duration.
std::optional<double> seconds(const Value& value);

/// The note that says how to write `value`, which spells no duration.
std::string advice(const Value& value);

}  // namespace ladon::duration
