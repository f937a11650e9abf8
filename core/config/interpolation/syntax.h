#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <ladon/value.h>

/// OmegaConf's grammar of `${...}`.
namespace ladon::interpolation {

struct Expression {
  enum class Kind : std::uint8_t {
    constant,   ///< `value`.
    text,       ///< The parts, joined as text.
    reference,  ///< `${a.b}`: the parts, joined, are a key.
    call,       ///< `${name:x,y}`: the first part is the name, the others are the arguments.
    list,       ///< Of the parts.
    map,        ///< The parts are keys and values in turn.
  };

  Kind kind = Kind::constant;
  Value value;
  std::vector<Expression> parts;
};

// Both throw ConfigError at `origin`.

/// A string in a config. One that is a single `${...}` gives that reference or call, whose value keeps its kind.
Expression parse(std::string_view text, const Origin& origin);
/// One argument of a resolver, as `oc.decode` takes it.
Expression parse_argument(std::string_view text, const Origin& origin);

/// Parses every `${...}` in a tree. Hydra refuses a malformed one even where nothing reads it.
void check_syntax(const Value& tree);

}  // namespace ladon::interpolation
