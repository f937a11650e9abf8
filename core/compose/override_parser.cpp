#include <algorithm>

#include <fmt/format.h>

#include "core/compose/override.h"
#include "core/compose/override_functions.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/config/scanner.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr std::string_view escapable = "\\()[]{}:=, \t";

bool is_key_character(char c) { return text::is_word(c) || c == '-' || c == '$' || !text::is_ascii(c); }

bool is_unquoted_character(char c) {
  return text::is_word(c) || text::is_one_of(c, "/-\\+.$%*@?|") || !text::is_ascii(c);
}

/// Backslashes are special only in front of the quote.
std::string quote(std::string_view content, char mark) {
  std::string out(1, mark);
  std::size_t slashes = 0;
  for (const char c : content) {
    if (c == mark) out.append(slashes + 1, '\\');
    slashes = c == '\\' ? slashes + 1 : 0;
    out += c;
  }
  return out.append(slashes, '\\') + mark;
}

std::string spell(const Value& value, bool exactly) {
  std::vector<std::string> parts;
  if (value.is_list()) {
    for (const Value& element : value.list()) parts.push_back(spell(element, exactly));
    return "[" + text::join(parts, ",") + "]";
  }
  if (value.is_map()) {
    for (const auto& [key, child] : value.map()) parts.push_back(spell(key, exactly) + ":" + spell(child, exactly));
    return "{" + text::join(parts, ",") + "}";
  }
  if (!value.is_string()) return value.is_null() ? "null" : python::str(value);
  if (exactly && (value.string().empty() || !python::read_word(value.string()).is_string()))
    return quote(value.string(), '\'');

  std::string out;
  for (const char c : value.string()) {
    if (text::is_one_of(c, escapable)) {
      out += '\\';
    } else if (!is_unquoted_character(c)) {
      return quote(value.string(), '\'');
    }
    out += c;
  }
  return out;
}

class Parser : Scanner {
 public:
  explicit Parser(const std::shared_ptr<const Source>& source) : Scanner(source->text), source_(source) {}

  Override parse() {
    using Action = Override::Action;
    if (const std::size_t at = text::find_invalid_utf8(input_); at != input_.npos)
      fail(origin_at(at), "this is not valid UTF-8");
    Override parsed;
    parsed.action = take("++")  ? Action::force_add
                    : take("+") ? Action::add
                    : take("~") ? Action::remove
                                : Action::change;
    parsed.origin = here();
    parsed.key = key("./");
    if (take("@")) parsed.package = at_end() || peek() == '=' ? "" : key(".");
    if (at_end() && parsed.action == Action::remove) return parsed;
    if (!take("=")) {
      expected("'='", at_end()        ? "an override is KEY=VALUE, +KEY=VALUE to add a key, or ~KEY to delete one"
                      : peek() == '[' ? "write a list's index after a dot, as in layers.0"
                                      : "");
    }
    skip_blanks();
    parsed.term = at_end() ? located(Element::of(""), here()) : value();
    if (!at_end()) expected("the end of the value", quoting_advice());
    return parsed;
  }

 private:
  Origin origin_at(std::size_t offset) const { return {source_, 1, static_cast<int>(offset + 1)}; }
  Origin here() const { return origin_at(at_); }

  static Element located(Element element, Origin origin) {
    element.value.set_origin(std::move(origin));
    return element;
  }

  /// Names with one of `separators` between them: the same one throughout.
  std::string key(std::string_view separators) {
    const std::size_t start = at_;
    while (true) {
      if (peek() == '-' || take_while(is_key_character).empty()) expected("a key");
      if (!text::is_one_of(peek(), separators)) return std::string(input_.substr(start, at_ - start));
      separators = input_.substr(at_++, 1);
    }
  }

  /// Between brackets a line break is space too, as in pasted JSON.
  void skip_space() {
    take_while([this](char c) { return text::is_blank(c) || (c == '\n' && depth_ > 0); });
  }

  /// Takes a separator with the space around it.
  bool separator(std::string_view token) {
    const std::size_t start = at_;
    skip_space();
    if (!take(token)) {
      at_ = start;
      return false;
    }
    if (!text::is_one_of(token[0], ")]}")) skip_space();
    return true;
  }

  Term value() {
    const Origin start = here();
    Term first = term();
    if (!separator(",")) return first;
    Sweep::Choice choice{{as_element(std::move(first), start)}, true};
    do {
      choice.elements.push_back(element());
    } while (separator(","));
    return Sweep{std::move(choice)};
  }

  static Element as_element(Term term, const Origin& origin) {
    if (auto* element = std::get_if<Element>(&term)) return std::move(*element);
    fail(origin, "expected a value, found a function that must be the whole of an override");
  }

  Element element() {
    const Origin start = here();
    return as_element(term(), start);
  }

  Term term() {
    const Origin start = here();
    if (peek() == '\'' || peek() == '"') return located(quoted(), start);
    if (peek() == '[' || peek() == '{') {
      const limits::Level level(depth_, limits::nesting, "lists and maps", start);
      return located(separator("[") ? list() : map(), start);
    }
    const std::size_t before = at_;
    const std::string name(take_while([](char c) { return text::is_word(c) || c == '-'; }));
    if (!name.empty() && !text::is_digit(name[0]) && separator("(")) return call(name, start);
    at_ = before;
    return located(unquoted(false), start);
  }

  Element quoted() {
    const char mark = input_[at_++];
    std::string content;
    while (true) {
      const std::size_t slashes = take_while([](char c) { return c == '\\'; }).size();
      if (at_end()) expected(fmt::format("the closing {}", mark));
      const char next = input_[at_++];
      content.append(next == mark ? slashes / 2 : slashes, '\\');
      if (next == mark && slashes % 2 == 0) return {content, quote(content, mark)};
      content += next;
    }
  }

  Element unquoted(bool is_key) {
    std::string content;
    std::size_t kept = 0;  // Blanks at the end are not part of the value, unless they are escaped.
    bool is_word = true;
    const std::size_t start = at_;
    while (!at_end()) {
      const std::size_t close = rest().starts_with("${") && !is_key ? rest().find('}') : input_.npos;
      const char c = peek();
      if (close != input_.npos && close > 2) {
        content += rest().substr(0, close + 1);
        at_ += close + 1;
      } else if (c == '\\' && text::is_one_of(peek(1), escapable)) {
        content += peek(1);
        at_ += 2;
        is_word = false;
      } else if (!is_key && c == ':') {
        content += input_[at_++];
        content += skip_blanks();
      } else if (is_unquoted_character(c) || text::is_blank(c) || (!is_key && c == '=')) {
        content += input_[at_++];
        if (text::is_blank(c)) continue;
      } else {
        break;
      }
      kept = content.size();
    }
    if (at_ == start)
      expected(is_key ? "a key" : "a value",
               at_end() ? "a value with spaces needs the shell's quotes around the override" : quoting_advice());
    content.resize(kept);
    return Element::of(is_word ? python::read_word(content) : content);
  }

  Element list() {
    List values;
    std::vector<std::string> texts;
    while (!separator("]")) {
      if (!values.empty() && !separator(",")) expected("',' or ']'", quoting_advice());
      Element item = element();
      values.push_back(std::move(item.value));
      texts.push_back(std::move(item.text));
    }
    return {std::move(values), "[" + text::join(texts, ",") + "]"};
  }

  Element map() {
    separator("{");
    Map values;
    Map texts;
    while (!separator("}")) {
      if (!texts.empty() && !separator(",")) expected("',' or '}'", quoting_advice());
      const Origin start = here();
      Element name = located(peek() == '"' || peek() == '\'' ? quoted() : unquoted(true), start);
      if (name.value.is_null()) fail(start, "null cannot be a key", {"put it in quotes"});
      if (!separator(":")) expected("':'");
      Element item = element();
      texts.set(name.value, name.text + ":" + item.text);
      values.set(std::move(name.value), std::move(item.value));
    }
    std::vector<std::string> entries;
    for (const auto& [name, entry] : texts) entries.push_back(entry.string());
    return {std::move(values), "{" + text::join(entries, ",") + "}"};
  }

  Term call(const std::string& name, const Origin& origin) {
    const limits::Level level(depth_, limits::nesting, "functions", origin);
    FunctionCall function{name, origin};
    while (!separator(")")) {
      if (!(function.positional.empty() && function.named.empty()) && !separator(",")) expected("',' or ')'");
      // zip's arguments are named by whole keys, such as +optim.lr.
      const std::size_t start = at_;
      const std::string keyword(take_while([](char c) { return is_key_character(c) || text::is_one_of(c, "+./@"); }));
      const bool is_named =
          !keyword.empty() && (name == "zip" || std::ranges::all_of(keyword, text::is_word)) && separator("=");
      if (is_named) {
        function.named.emplace_back(keyword, term());
        continue;
      }
      at_ = start;
      if (!function.named.empty()) expected("NAME=VALUE, since an earlier argument has a name");
      function.positional.push_back(term());
    }
    return evaluate(std::move(function));
  }

  std::string quoting_advice() const {
    return at_end() ? "" : "to make it text, quote the value for the shell and again for ladon: \"KEY='a (b)'\"";
  }

  [[noreturn]] void expected(std::string_view what, std::string note = "") const {
    fail(here(), fmt::format("expected {}, found {}", what, next_for_message()), {std::move(note)});
  }

  std::shared_ptr<const Source> source_;
  int depth_ = 0;
};

}  // namespace

Element Element::of(Value value) {
  std::string text = spell(value, false);
  return {std::move(value), std::move(text)};
}

Element Element::exactly(Value value) {
  std::string text = spell(value, true);
  return {std::move(value), std::move(text)};
}

std::string Override::prefix() const {
  return action == Action::add ? "+" : action == Action::force_add ? "++" : action == Action::remove ? "~" : "";
}

const Value* Override::value() const {
  const auto* element = std::get_if<Element>(&term);
  return element != nullptr ? &element->value : nullptr;
}

Override parse_override(const std::string& line) {
  return Parser(std::make_shared<Source>(Source{.kind = Source::Kind::command_line, .text = line})).parse();
}

std::vector<Override> parse_overrides(const std::vector<std::string>& lines) {
  std::vector<Override> overrides;
  overrides.reserve(lines.size());
  for (const std::string& line : lines) overrides.push_back(parse_override(line));
  return overrides;
}

}  // namespace ladon
