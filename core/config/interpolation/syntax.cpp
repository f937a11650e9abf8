#include "core/config/interpolation/syntax.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/config/scanner.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon::interpolation {
namespace {

using Kind = Expression::Kind;

constexpr std::string_view unquoted_marks = "/-\\+.$%*@?|";
constexpr std::string_view ends_key_step = "\\{}()[]:. \t'\"";
constexpr std::string_view escapable = "\\()[]{}:=, \t";

Expression constant(Value value) { return {Kind::constant, std::move(value)}; }

/// Collects literal text and interpolations into the parts of one expression.
class Pieces {
 public:
  void add(std::string_view literal) { literal_ += literal; }
  void add(Expression interpolation) {
    flush();
    parts_.push_back(std::move(interpolation));
  }
  bool is_literal() const { return parts_.empty(); }

  Expression as(Kind kind) && {
    flush();
    return {kind, {}, std::move(parts_)};
  }
  /// Text, unless it is nothing but one interpolation.
  Expression as_value() && {
    if (is_literal()) return constant(std::move(literal_));
    return parts_.size() == 1 && literal_.empty() ? std::move(parts_[0]) : std::move(*this).as(Kind::text);
  }

 private:
  void flush() {
    if (!literal_.empty()) parts_.push_back(constant(std::exchange(literal_, {})));
  }

  std::string literal_;
  std::vector<Expression> parts_;
};

class Parser : Scanner {
 public:
  Parser(std::string_view input, const Origin& origin) : Scanner(input), origin_(origin) {}

  Expression whole_text() { return text_until(std::nullopt).as_value(); }

  Expression whole_argument() {
    Expression argument = element();
    if (!at_end()) expected("the end");
    return argument;
  }

 private:
  bool at_interpolation() const { return peek() == '$' && peek(1) == '{'; }

  /// Backslashes are literal, except in front of "${" or the closing quote, where each pair stands for one and an
  /// odd one takes the meaning from what follows.
  Pieces text_until(std::optional<char> quote) {
    Pieces pieces;
    while (!at_end()) {
      pieces.add(take_while([quote](char c) { return c != '\\' && c != '$' && c != quote; }));
      const std::string_view slashes = take_while([](char c) { return c == '\\'; });
      const bool special = at_interpolation() || (!at_end() && peek() == quote);
      pieces.add(special ? slashes.substr(0, slashes.size() / 2) : slashes);
      if (special && slashes.size() % 2 == 0) {
        if (!at_interpolation()) break;
        pieces.add(interpolation());
      } else if (!at_end()) {
        pieces.add(input_.substr(at_++, 1));
      }
    }
    return pieces;
  }

  Expression interpolation() {
    const limits::Level level(depth_, limits::nesting, "interpolations", origin_);
    take("${");
    skip_blanks();
    Pieces key;
    const std::string_view dots = take_while([](char c) { return c == '.'; });
    key.add(dots);
    bool names_resolver = dots.empty();
    for (bool first = true; first || peek() == '.' || peek() == '['; first = false) {
      const bool bracketed = take("[");
      if (bracketed || !first) key.add(bracketed ? "[" : input_.substr(at_++, 1));
      if (bracketed) skip_blanks();
      names_resolver = key_step(key) && names_resolver && !bracketed;
      if (bracketed) {
        close("]", "']'");
        key.add("]");
      }
    }
    skip_blanks();
    if (take("}")) return std::move(key).as(Kind::reference);
    if (!names_resolver || !take(":")) expected("'}'");

    Expression call{Kind::call};
    call.parts.push_back(std::move(key).as(Kind::text));
    sequence(call.parts, "}");
    return call;
  }

  /// Returns whether this step could also be part of a resolver's name.
  bool key_step(Pieces& key) {
    if (at_interpolation()) {
      key.add(interpolation());
      return true;
    }
    const std::string_view name =
        take_while([](char c) { return text::is_word(c) || !text::is_one_of(c, ends_key_step); });
    if (name.empty()) expected("a key");
    key.add(name);
    return !text::is_digit(name[0]) && name[0] != '-' &&
           std::ranges::all_of(name, [](char c) { return text::is_word(c) || c == '-'; });
  }

  /// Elements up to and including `closer`. One that is left out between commas is the empty string.
  void sequence(std::vector<Expression>& elements, std::string_view closer) {
    skip_blanks();
    if (take(closer)) return;
    do {
      skip_blanks();
      elements.push_back(peek() == ',' || peek() == closer[0] ? constant("") : element());
      skip_blanks();
    } while (take(","));
    close(closer, fmt::format("',' or '{}'", closer));
  }

  Expression element() {
    if (const char quote = peek(); quote == '\'' || quote == '"') {
      ++at_;
      Pieces pieces = text_until(quote);
      if (!take({&quote, 1})) expected("the closing quote");
      return std::move(pieces).as(Kind::text);
    }
    if (peek() != '[' && peek() != '{') return primitive(false);

    const limits::Level level(depth_, limits::nesting, "lists and maps", origin_);
    if (take("{")) return map();
    take("[");
    Expression list{Kind::list};
    sequence(list.parts, "]");
    return list;
  }

  Expression map() {
    Expression map{Kind::map};
    skip_blanks();
    if (take("}")) return map;
    do {
      skip_blanks();
      map.parts.push_back(primitive(true));
      close(":", "':'");
      skip_blanks();
      map.parts.push_back(element());
      skip_blanks();
    } while (take(","));
    close("}", "',' or '}'");
    return map;
  }

  Expression primitive(bool is_key) {
    const std::size_t start = at_;
    Pieces pieces;
    bool escaped = false;
    while (!at_end()) {
      const std::size_t before = at_;
      if (at_interpolation()) {
        if (is_key) break;
        pieces.add(interpolation());
        continue;
      }
      if (peek() == '\\' && text::is_one_of(peek(1), escapable)) {
        pieces.add(input_.substr(at_ + 1, 1));
        at_ += 2;
        escaped = true;
        continue;
      }
      if (!skip_blanks().empty()) {
        if (text::is_one_of(peek(), is_key ? ",]}:" : ",]}")) at_ = before;  // These blanks belong to the separator.
      } else if (!is_key && take(":")) {
        skip_blanks();
      } else if (text::is_word(peek()) || text::is_one_of(peek(), unquoted_marks)) {
        ++at_;
      }
      if (at_ == before) break;
      pieces.add(input_.substr(before, at_ - before));
    }
    if (at_ == start) expected(is_key ? "a key" : "a value");
    if (pieces.is_literal() && !escaped) return constant(python::read_word(input_.substr(start, at_ - start)));
    return std::move(pieces).as_value();
  }

  void close(std::string_view token, std::string_view description) {
    skip_blanks();
    if (!take(token)) expected(description);
  }

  [[noreturn]] void expected(std::string_view what) const {
    constexpr std::size_t context = 30;
    const std::size_t from = at_ > context ? at_ - context : 0;
    const std::string before = text::printable(text::shorten(input_.substr(from, at_ - from), context));
    fail(origin_,
         fmt::format("malformed interpolation: expected {} after '{}', found {}", what, before, next_for_message()),
         {at_end() ? "" : "an argument with such a character needs quotes, as in ${name:'a=(b)'}",
          "write \\${ for a literal ${"});
  }

  const Origin& origin_;
  int depth_ = 0;
};

}  // namespace

Expression parse(std::string_view text, const Origin& origin) { return Parser(text, origin).whole_text(); }
Expression parse_argument(std::string_view text, const Origin& origin) { return Parser(text, origin).whole_argument(); }

void check_syntax(const Value& tree) {
  if (tree.is_interpolation()) {
    parse(tree.string(), tree.origin());
  } else if (tree.is_list()) {
    for (const Value& element : tree.list()) check_syntax(element);
  } else if (tree.is_map()) {
    for (const auto& [key, child] : tree.map()) check_syntax(child);
  }
}

}  // namespace ladon::interpolation
