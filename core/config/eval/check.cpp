#include "core/config/eval/check.h"

#include <algorithm>
#include <cstdint>
#include <set>

#include "core/config/eval/functions.h"
#include "core/config/fail.h"

namespace ladon::eval {
namespace {

/// What a node's parent does with it.
enum class Use : std::uint8_t {
  value,
  count,         ///< Takes its length.
  in_order,      ///< Goes through its elements.
  in_any_order,  ///< The same, with a result that does not depend on their order.
};

Use use_of_operand(const Node& parent, std::size_t position) {
  if (parent.kind == Node::Kind::comparison) {
    const bool is_searched = position == parent.operators.size() && parent.operators.back().ends_with("in");
    return is_searched ? Use::in_any_order : Use::value;
  }
  if (parent.kind != Node::Kind::call) return Use::value;
  const std::string& name = parent.operators[0];
  const auto is_any = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  if (name == "zip" || (name == ".join" && position == 1)) return Use::in_order;
  if (position > 0) return Use::value;
  if (name == "len") return Use::count;
  if (is_any({"dict", "enumerate", "list", "tuple"})) return Use::in_order;
  if (is_any({"max", "min"}) && parent.operands.size() == 1) return Use::in_any_order;
  return is_any({"all", "any", "math.prod", "set", "sorted", "sum"}) ? Use::in_any_order : Use::value;
}

class NodeChecker {
 public:
  void check(const Node& node, Use use) {
    const bool is_set = node.kind == Node::Kind::set || (node.kind == Node::Kind::call && node.operators[0] == "set");
    if (is_set && (use == Use::value || use == Use::in_order))
      fail({}, "a set has no order, so it cannot stand here", {"put sorted(...) around it"});
    if (node.kind == Node::Kind::generator && (use == Use::value || use == Use::count))
      fail({}, "a generator cannot stand here", {"write a list: [... for ...]"});
    if (node.kind == Node::Kind::name && !is_variable(node.operators[0])) named_constant(node.operators[0]);

    // The order of the loops is lost in a set, and in a generator whose own order is lost.
    const bool loses_order = is_set || (node.kind == Node::Kind::generator && use == Use::in_any_order);
    scopes_.emplace_back();
    for (const Node& clause : node.clauses) {
      if (clause.kind == Node::Kind::loop) {
        check(clause.operands[1], loses_order ? Use::in_any_order : Use::in_order);
        declare(clause.operands[0]);
      } else {
        check(clause, Use::value);
      }
    }
    for (std::size_t i = 0; i < node.operands.size(); ++i) check(node.operands[i], use_of_operand(node, i));
    scopes_.pop_back();
  }

 private:
  bool is_variable(const std::string& name) const {
    return std::ranges::any_of(scopes_, [&](const std::set<std::string>& scope) { return scope.contains(name); });
  }

  void declare(const Node& target) {
    if (target.kind == Node::Kind::name) scopes_.back().insert(target.operators[0]);
    for (const Node& part : target.operands) declare(part);
  }

  std::vector<std::set<std::string>> scopes_;
};

}  // namespace

void check(const Node& root) { NodeChecker().check(root, Use::value); }

}  // namespace ladon::eval
