#include "core/config/eval/eval.h"

#include <algorithm>
#include <functional>
#include <map>
#include <span>

#include <fmt/format.h>

#include "core/config/eval/functions.h"
#include "core/config/eval/operators.h"
#include "core/config/eval/syntax.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"

namespace ladon::eval {
namespace {

using Kind = Node::Kind;

/// Runs nodes with the variables of one comprehension, or with none.
///
/// Outside a comprehension each node runs at most once, so the length of the text bounds the work. Inside one, every
/// turn of a loop, every node and every value that is read is charged to the budget, which then bounds time as well.
class Interpreter {
 public:
  explicit Interpreter(limits::Budget& budget, const Interpreter* outer = nullptr) : budget_(budget), outer_(outer) {}

  Value run(const Node& node) {
    if (is_stored(node)) return charged(stored(node));
    charge_step();
    switch (node.kind) {
      case Kind::arithmetic:
      case Kind::comparison:
      case Kind::logic: return run_chain(node);
      case Kind::conditional: return run(node.operands[python::truthy(run(node.operands[1])) ? 0 : 2]);
      case Kind::unary: return unary(node.operators[0], run(node.operands[0]));
      case Kind::index: return run_index(node.operands[0], node.operands[1]);
      case Kind::call: return run_call(node);
      case Kind::set: return distinct(items(node), budget_);
      case Kind::map: return make_map(items(node));
      case Kind::slice: {
        const List parts = items(node);
        return slice(parts[0], parts[1], parts[2], parts[3]);
      }
      default: return items(node);
    }
  }

 private:
  /// Takes one result of a comprehension, and says whether more are wanted.
  using Consumer = std::function<bool(Value)>;

  static bool is_stored(const Node& node) { return node.kind == Kind::constant || node.kind == Kind::name; }

  Value stored(const Node& node) const {
    if (node.kind == Kind::constant) return node.value;
    const std::string& name = node.operators[0];
    for (const Interpreter* scope = this; scope != nullptr; scope = scope->outer_) {
      if (const auto known = scope->variables_.find(name); known != scope->variables_.end()) return known->second;
    }
    return named_constant(name);
  }

  void charge_step() {
    if (outer_ != nullptr) budget_.charge(limits::value_bytes, {});
  }

  Value charged(Value value) {
    if (outer_ != nullptr) budget_.charge(value, 0, {});
    return value;
  }

  /// Operands with an operator between each two. It stops early where Python does.
  Value run_chain(const Node& node) {
    Value left = run(node.operands[0]);
    for (std::size_t i = 0; i < node.operators.size(); ++i) {
      const std::string& symbol = node.operators[i];
      if (node.kind == Kind::logic && python::truthy(left) == (symbol == "or")) return left;
      Value right = run(node.operands[i + 1]);
      if (node.kind == Kind::comparison && !comparison(symbol, left, right)) return false;
      left = node.kind == Kind::arithmetic ? arithmetic(symbol, left, right, budget_) : std::move(right);
    }
    return node.kind == Kind::comparison ? Value(true) : left;
  }

  /// Only the element is charged, so that a loop over the indices of a list is not quadratic.
  Value run_index(const Node& target, const Node& key) {
    const Value whole = is_stored(target) ? stored(target) : run(target);
    return charged(index(whole.is_container() ? whole : charged(whole), run(key)));
  }

  Value run_call(const Node& node) {
    const std::string& name = node.operators[0];
    const bool stops_early = name == "any" || name == "all";
    if (!stops_early || node.operands.size() != 1 || node.operands[0].kind != Kind::generator)
      return call(name, items(node), budget_);
    const bool decisive = name == "any";
    const bool is_undecided =
        comprehend(node.operands[0], [&](const Value& value) { return python::truthy(value) != decisive; });
    return is_undecided != decisive;
  }

  /// The values of a node's operands, for each turn of its loops if it has any.
  List items(const Node& node) {
    List values;
    const auto keep = [&](Value value) {
      values.push_back(std::move(value));
      return true;
    };
    if (node.clauses.empty()) {
      for (const Node& operand : node.operands) keep(run(operand));
    } else {
      comprehend(node, keep);
    }
    return values;
  }

  // These three return false once the consumer wants no more.
  bool comprehend(const Node& node, const Consumer& consume) {
    return Interpreter(budget_, this).run_clauses(node, node.clauses, consume);
  }

  bool run_clauses(const Node& node, std::span<const Node> clauses, const Consumer& consume) {
    if (clauses.empty())
      return std::ranges::all_of(node.operands, [&](const Node& operand) { return consume(run(operand)); });
    if (clauses[0].kind == Kind::loop) return run_loop(node, clauses, consume);
    return !python::truthy(run(clauses[0])) || run_clauses(node, clauses.subspan(1), consume);
  }

  bool run_loop(const Node& node, std::span<const Node> clauses, const Consumer& consume) {
    return std::ranges::all_of(elements(run(clauses[0].operands[1]), budget_), [&](const Value& element) {
      assign(clauses[0].operands[0], element);
      return run_clauses(node, clauses.subspan(1), consume);
    });
  }

  void assign(const Node& target, const Value& value) {
    charge_step();
    if (target.kind == Kind::name) {
      variables_[target.operators[0]] = value;
      return;
    }
    const List parts = elements(value, budget_);
    if (parts.size() != target.operands.size())
      fail({}, fmt::format("expected {} values to unpack, found {}", target.operands.size(), parts.size()));
    for (std::size_t i = 0; i < parts.size(); ++i) assign(target.operands[i], parts[i]);
  }

  limits::Budget& budget_;
  const Interpreter* outer_;
  std::map<std::string, Value> variables_;
};

}  // namespace

Value evaluate(std::string_view source, limits::Budget& budget) { return Interpreter(budget).run(parse(source)); }

}  // namespace ladon::eval
