#include "core/config/eval/syntax.h"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "core/config/eval/check.h"
#include "core/config/eval/functions.h"
#include "core/config/eval/operators.h"
#include "core/config/fail.h"
#include "core/config/python/integer.h"
#include "core/config/python/spelling.h"
#include "core/config/scanner.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon::eval {
namespace {

using Kind = Node::Kind;

/// The infix operators, loosest first. Within a level, one that starts another comes after it.
struct Precedence {
  Kind kind;
  std::vector<std::string_view> operators;
};
const std::array<Precedence, 9> precedences = {{
    {Kind::logic, {"or"}},
    {Kind::logic, {"and"}},
    {Kind::comparison, {"==", "!=", "<=", ">=", "<", ">", "not in", "in", "is not", "is"}},
    {Kind::arithmetic, {"|"}},
    {Kind::arithmetic, {"^"}},
    {Kind::arithmetic, {"&"}},
    {Kind::arithmetic, {"<<", ">>"}},
    {Kind::arithmetic, {"+", "-"}},
    {Kind::arithmetic, {"*", "//", "/", "%"}},
}};

/// Brackets cost a stack frame for each level of precedence, so they get less room than limits::nesting.
constexpr int deepest = 64;

constexpr auto keywords =
    std::to_array<std::string_view>({"False", "None", "True", "and", "else", "for", "if", "in", "is", "not", "or"});

Node constant(Value value) { return {Kind::constant, std::move(value)}; }

template <class... Operands>
Node node(Kind kind, std::vector<std::string> operators, Operands... operands) {
  Node made{kind, {}, std::move(operators)};
  (made.operands.push_back(std::move(operands)), ...);
  return made;
}

class Parser : Scanner {
 public:
  explicit Parser(std::string_view source) : Scanner(source) {}

  Node whole() {
    Node root = tuple("");
    check(root);
    if (!at_end()) expected("an operator or the end");
    return root;
  }

 private:
  void skip_space() {
    take_while([](char c) { return text::is_blank(c) || c == '\n'; });
  }

  /// Takes a symbol, or whole words with any space between them.
  bool accept(std::string_view token) {
    skip_space();
    if (!text::is_letter(token[0])) return take(token);
    const std::size_t start = at_;
    const std::size_t gap = token.find(' ');
    if (take_while(text::is_word) == token.substr(0, gap) && (gap == token.npos || accept(token.substr(gap + 1))))
      return true;
    at_ = start;
    return false;
  }

  bool at_closer(std::string_view closer) {
    skip_space();
    return closer.empty() ? at_end() : rest().starts_with(closer);
  }

  void require(std::string_view token) {
    if (!accept(token)) expected(fmt::format("'{}'", token));
  }

  /// An expression, or several with commas, which make a list.
  Node tuple(std::string_view closer) {
    Node first = expression();
    if (closer == ")" && accept("for")) return comprehension(node(Kind::generator, {}, std::move(first)));
    if (!accept(",")) return first;
    Node list = node(Kind::list, {}, std::move(first));
    items(list, closer);
    return list;
  }

  void items(Node& into, std::string_view closer) {
    while (!at_closer(closer)) {
      into.operands.push_back(expression());
      if (into.kind == Kind::map) {
        require(":");
        into.operands.push_back(expression());
      }
      if (!accept(",")) break;
    }
  }

  /// What follows a `[` or a `{`. The first item decides between a map and a set, and starts any comprehension.
  Node display(Kind kind, std::string_view closer) {
    Node container{kind};
    if (accept(closer)) return container;
    container.operands.push_back(expression());
    if (kind == Kind::map && accept(":")) {
      container.operands.push_back(expression());
    } else if (kind == Kind::map) {
      container.kind = Kind::set;
    }
    if (accept("for")) {
      container = comprehension(std::move(container));
    } else if (accept(",")) {
      items(container, closer);
    }
    require(closer);
    return folded(std::move(container));
  }

  /// A list or a map of constants, such as one that an interpolation has pasted in, need not be built in each turn of a
  /// loop.
  static Node folded(Node container) {
    if (container.kind == Kind::set || !container.clauses.empty()) return container;
    List values;
    for (const Node& operand : container.operands) {
      const bool is_key = container.kind == Kind::map && values.size() % 2 == 0;
      if (operand.kind != Kind::constant || (is_key && !is_valid_key(operand.value))) return container;
      values.push_back(operand.value);
    }
    return constant(container.kind == Kind::map ? Value(make_map(std::move(values))) : Value(std::move(values)));
  }

  /// What follows the `(` of a call. A generator needs no brackets of its own when it is the only argument.
  Node arguments(Node into) {
    if (!at_closer(")")) {
      Node first = expression();
      const bool is_generator = accept("for");
      into.operands.push_back(is_generator ? comprehension(node(Kind::generator, {}, std::move(first)))
                                           : std::move(first));
      if (!is_generator && accept(",")) items(into, ")");
    }
    require(")");
    return into;
  }

  /// Adds the clauses that follow a `for`. Each clause is one more level of recursion when it runs.
  Node comprehension(Node into, bool is_loop = true) {
    const limits::Level level(depth_, deepest, "expressions", {});
    if (is_loop) {
      Node assigned = targets("in");
      into.clauses.push_back(node(Kind::loop, {}, std::move(assigned), infix(0)));
    } else {
      into.clauses.push_back(infix(0));
    }
    if (accept("for")) return comprehension(std::move(into));
    if (accept("if")) return comprehension(std::move(into), false);
    return into;
  }

  /// The `i, (a, b)` of a loop, and the `closer` after it.
  Node targets(std::string_view closer) {
    const limits::Level level(depth_, deepest, "expressions", {});
    Node list{Kind::list};
    do {
      list.operands.push_back(target());
      if (accept(",")) continue;
      require(closer);
      return list.operands.size() == 1 && closer != "]" ? std::move(list.operands[0]) : std::move(list);
    } while (!accept(closer));
    return list;
  }

  Node target() {
    if (accept("(")) return targets(")");
    if (accept("[")) return targets("]");
    const std::size_t start = at_;
    const std::string name(take_while(text::is_word));
    if (name.empty() || text::is_digit(name[0]) || std::ranges::count(keywords, name) > 0) {
      at_ = start;
      expected("the name of a variable");
    }
    return node(Kind::name, {name});
  }

  Node expression() {
    const limits::Level level(depth_, deepest, "expressions", {});
    Node value = infix(0);
    if (!accept("if")) return value;
    Node condition = infix(0);
    require("else");
    return node(Kind::conditional, {}, std::move(value), std::move(condition), expression());
  }

  Node infix(std::size_t rank) {
    if (rank == precedences.size()) return factor();
    const auto& [kind, operators] = precedences[rank];
    if (kind == Kind::comparison && accept("not")) {
      const limits::Level level(depth_, deepest, "expressions", {});
      return node(Kind::unary, {"not"}, infix(rank));
    }
    Node chain = node(kind, {}, infix(rank + 1));
    while (true) {
      const auto taken = std::ranges::find_if(operators, [this](std::string_view symbol) { return accept(symbol); });
      if (taken == operators.end()) return chain.operators.empty() ? std::move(chain.operands[0]) : std::move(chain);
      chain.operators.emplace_back(*taken);
      chain.operands.push_back(infix(rank + 1));
    }
  }

  Node factor() {
    for (const char* sign : {"-", "+", "~"}) {
      if (!accept(sign)) continue;
      const limits::Level level(depth_, deepest, "expressions", {});
      Node operand = factor();
      // A negative number is a constant too, so that a list of numbers is one.
      if (operand.value.is_number() && *sign == '-') return constant(unary(sign, operand.value));
      return node(Kind::unary, {sign}, std::move(operand));
    }
    Node base = subscripts(atom());
    if (!accept("**")) return base;
    const limits::Level level(depth_, deepest, "expressions", {});
    return node(Kind::arithmetic, {"**"}, std::move(base), factor());
  }

  Node subscripts(Node object) {
    const bool is_method = accept(".");
    if (!is_method && !accept("[")) return object;
    const limits::Level level(depth_, deepest, "expressions", {});
    if (is_method) return subscripts(call("." + std::string(take_while(text::is_word)), std::move(object)));
    const auto bound = [this] { return at_closer(":") || at_closer("]") ? constant(nullptr) : expression(); };
    Node start = at_closer(":") ? constant(nullptr) : expression();
    Node subscript = node(Kind::index, {}, std::move(object), std::move(start));
    if (accept(":")) {
      subscript.kind = Kind::slice;
      subscript.operands.push_back(bound());
      subscript.operands.push_back(accept(":") ? bound() : constant(nullptr));
    }
    require("]");
    return subscripts(std::move(subscript));
  }

  Node atom() {
    if (accept("[")) return display(Kind::list, "]");
    if (accept("{")) return display(Kind::map, "}");
    if (accept("(")) {
      Node inner = at_closer(")") ? Node{Kind::list} : tuple(")");
      require(")");
      return inner;
    }
    if (peek() == '\'' || peek() == '"') return constant(string());
    if (text::is_digit(peek()) || (peek() == '.' && text::is_digit(peek(1)))) return constant(number());

    std::string name(take_while(text::is_word));
    if (name.empty()) expected("a value");
    if (name == "math" && take(".")) name += "." + std::string(take_while(text::is_word));
    if (name == "None" || name == "True" || name == "False") return constant(named_constant(name));
    return at_closer("(") ? call(name) : node(Kind::name, {name});
  }

  template <class... Object>
  Node call(const std::string& name, Object... object) {
    check_function(name);
    require("(");
    return arguments(node(Kind::call, {name}, std::move(object)...));
  }

  Value number() {
    const std::size_t start = at_;
    const std::size_t radix = peek() == '0' ? std::string_view("bBoOxX").find(peek(1)) : std::string_view::npos;
    std::optional<Value> value;
    if (radix != std::string_view::npos) {
      at_ += 2;
      value = integer::parse(text::replace_all(take_while(text::is_word), "_", ""), std::array{2, 8, 16}[radix / 2]);
    } else {
      const auto is_digit = [](char c) { return text::is_digit(c) || c == '_' || c == '.'; };
      take_while(is_digit);
      const std::size_t sign = text::is_one_of(peek(1), "+-") ? 1 : 0;
      if (text::is_one_of(peek(), "eE") && text::is_digit(peek(1 + sign))) {
        at_ += 1 + sign;
        take_while(is_digit);
      }
      const std::string_view spelled = input_.substr(start, at_ - start);
      if (spelled.find_first_of(".eE") != spelled.npos) {
        value = python::parse_float(spelled);
      } else if (spelled[0] != '0' || spelled.find_first_not_of("0_") == spelled.npos) {
        value = python::parse_int(spelled);
      }
    }
    if (!value)
      fail({}, fmt::format("'{}' is not a valid number", text::shorten(input_.substr(start, at_ - start), 30)));
    return std::move(*value);
  }

  /// With any that follow it, as in 'a' 'b'.
  std::string string() {
    std::string content;
    for (; peek() == '\'' || peek() == '"'; skip_space()) {
      const char quote = input_[at_++];
      while (!at_end() && peek() != quote) {
        if (take("\\")) {
          escape(content);
        } else {
          content += input_[at_++];
        }
      }
      if (!take({&quote, 1})) expected("the closing quote");
    }
    return content;
  }

  void escape(std::string& content) {
    constexpr std::string_view names = "\\'\"abfnrtv";
    constexpr std::string_view named = "\\'\"\a\b\f\n\r\t\v";
    if (const std::size_t index = names.find(peek()); index != names.npos) {
      content += named[index];
      ++at_;
    } else if (const std::size_t form = std::string_view("xuU").find(peek()); form != names.npos) {
      const std::size_t length = std::size_t{2} << form;
      const std::optional<Value> code =
          rest().size() > length ? integer::parse(rest().substr(1, length), 16) : std::nullopt;
      if (!code || code->integer() >= text::invalid || (code->integer() & ~0x7FF) == 0xD800) expected("a valid escape");
      text::append_utf8(content, static_cast<char32_t>(code->integer()));
      at_ += 1 + length;
    } else {
      content += '\\';
    }
  }

  [[noreturn]] void expected(std::string_view what) const {
    fail({}, fmt::format("expected {} at position {}, found {}", what, at_ + 1, next_for_message()));
  }

  int depth_ = 0;
};

}  // namespace

Node parse(std::string_view source) {
  constexpr std::size_t longest = std::size_t{1} << 20;
  if (source.size() > longest) fail({}, "the expression is longer than 1 MiB, which is ladon's limit");
  return Parser(source).whole();
}

}  // namespace ladon::eval
