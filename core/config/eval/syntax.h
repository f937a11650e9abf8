#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/value.h>

namespace ladon::eval {

struct Node {
  enum class Kind : std::uint8_t {
    constant,
    name,  ///< The variable or constant operators[0].
    list,
    set,
    generator,
    map,          ///< Keys and values in turn.
    unary,        ///< operators[0] and one operand.
    arithmetic,   ///< operands[0] operators[0] operands[1] ..., from the left.
    comparison,   ///< The same, as a chain: a < b <= c.
    logic,        ///< The same, with `and` or `or`.
    conditional,  ///< operands[0] if operands[1] else operands[2].
    index,        ///< operands[0][operands[1]].
    slice,        ///< operands[0][operands[1]:operands[2]:operands[3]].
    call,         ///< Of the function operators[0]. A method's name starts with a dot, and its object is operands[0].
    loop,         ///< The clause `for operands[0] in operands[1]`. Its target is a name or a list of targets.
  };

  Kind kind = Kind::constant;
  Value value;
  std::vector<std::string> operators;
  std::vector<Node> operands;
  /// The loops and conditions of a comprehension, whose operands are evaluated in each turn.
  std::vector<Node> clauses;
};

/// Throws ConfigError for what is not Python, and for the parts of Python that are left out.
Node parse(std::string_view source);

}  // namespace ladon::eval
