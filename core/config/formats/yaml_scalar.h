#pragma once

#include <optional>
#include <string_view>

#include <ladon/value.h>

/// What unquoted YAML text means: YAML 1.1 as PyYAML reads it, with OmegaConf's wider floats (1e3) and no dates.
namespace ladon::yaml_scalar {

/// yaml-cpp's tags for a scalar without one.
inline constexpr std::string_view plain_tag = "?";
inline constexpr std::string_view quoted_tag = "!";

/// Null, a bool, a number or the text itself. Empty for text that has a number's shape and no value, such as "0x_".
std::optional<Value> read(std::string_view text);

// For the tags !!bool, !!int and !!float, which accept more.
std::optional<Value> read_bool(std::string_view text);
std::optional<Value> read_int(std::string_view text);
std::optional<Value> read_float(std::string_view text);

/// Whether OmegaConf quotes this string because some reader could take it for another kind of value.
bool is_ambiguous(std::string_view text);

}  // namespace ladon::yaml_scalar
