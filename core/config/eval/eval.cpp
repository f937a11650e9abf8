#include "core/config/eval/eval.h"

#include "core/config/eval/functions.h"
#include "core/config/eval/operators.h"
#include "core/config/eval/syntax.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"

namespace ladon::eval {
namespace {

using Kind = Node::Kind;

Value run(const Node& node, limits::Budget& budget);

/// Operands with an operator between each two. It stops early where Python does.
Value run_chain(const Node& node, limits::Budget& budget) {
  Value left = run(node.operands[0], budget);
  for (std::size_t i = 0; i < node.operators.size(); ++i) {
    const std::string& symbol = node.operators[i];
    if (node.kind == Kind::logic && python::truthy(left) == (symbol == "or")) return left;
    Value right = run(node.operands[i + 1], budget);
    if (node.kind == Kind::comparison && !comparison(symbol, left, right)) return false;
    left = node.kind == Kind::arithmetic ? arithmetic(symbol, left, right, budget) : std::move(right);
  }
  return node.kind == Kind::comparison ? Value(true) : left;
}

Map make_map(List keys_and_values) {
  Map map;
  for (std::size_t i = 0; i < keys_and_values.size(); i += 2) {
    Value& key = keys_and_values[i];
    if (key.is_null() || key.is_container()) fail({}, "expected a key, found " + found(key));
    map.set(std::move(key), std::move(keys_and_values[i + 1]));
  }
  return map;
}

Value run(const Node& node, limits::Budget& budget) {
  if (node.kind == Kind::constant) return node.value;
  if (node.kind == Kind::arithmetic || node.kind == Kind::comparison || node.kind == Kind::logic)
    return run_chain(node, budget);
  if (node.kind == Kind::conditional)
    return run(node.operands[python::truthy(run(node.operands[1], budget)) ? 0 : 2], budget);

  List values;
  for (const Node& operand : node.operands) values.push_back(run(operand, budget));
  switch (node.kind) {
    case Kind::map: return make_map(std::move(values));
    case Kind::unary: return unary(node.operators[0], values[0]);
    case Kind::index: return index(values[0], values[1]);
    case Kind::slice: return slice(values[0], values[1], values[2], values[3]);
    case Kind::call: return call(node.operators[0], values, budget);
    default: return values;
  }
}

}  // namespace

Value evaluate(std::string_view source, limits::Budget& budget) { return run(parse(source), budget); }

}  // namespace ladon::eval
