// Writes YAML with the same bytes as OmegaConf.to_yaml, which is PyYAML's block style folded at 80 columns. No YAML
// library for C++ quotes and folds in the same places.

#include <algorithm>
#include <cmath>
#include <ostream>

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include <ladon/formats.h>

#include "core/config/formats/yaml_scalar.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr std::size_t fold_column = 80;
/// Longer keys are written as "? key" and ": value" on lines of their own.
constexpr std::size_t longest_inline_key = 122;

using Text = std::u32string_view;

bool is_break(char32_t c) { return c == '\n' || c == 0x85 || c == 0x2028 || c == 0x2029; }

bool needs_escape(char32_t c) {
  return (c < ' ' && c != '\n') || (c >= 0x7F && c < 0xA0 && c != 0x85) || c == 0xFEFF || c == 0xFFFE || c == 0xFFFF ||
         c == 0x10FFFF;
}

/// Single quotes cannot keep a space that touches a line break.
bool needs_double_quotes(Text text) {
  const auto touch = [](char32_t a, char32_t b) { return (a == ' ' && is_break(b)) || (is_break(a) && b == ' '); };
  return std::ranges::any_of(text, needs_escape) || std::ranges::adjacent_find(text, touch) != text.end();
}

/// Whether a reader would take some of this non-empty text for YAML's own syntax.
bool looks_like_syntax(Text text) {
  const bool lone_first = text.size() == 1 || text[1] == ' ';
  return Text(U" #,[]{}&*!|>'\"%@`").find(text[0]) != Text::npos ||
         (lone_first && Text(U"-?").find(text[0]) != Text::npos) || text.starts_with(U"---") ||
         text.starts_with(U"...") || text.ends_with(' ') || text.ends_with(':') || text.find(U": ") != Text::npos ||
         text.find(U" #") != Text::npos || std::ranges::any_of(text, is_break);
}

/// How double quotes spell a character, or "" for one that stands for itself.
std::string escape(char32_t c) {
  constexpr Text named(U"\0\a\b\t\n\v\f\r\x1B\"\\\x85\u2028\u2029", 14);
  constexpr std::string_view names = "0abtnvfre\"\\NLP";
  if (const std::size_t index = named.find(c); index != Text::npos) return {'\\', names[index]};
  if (!needs_escape(c) && c <= 0xFFFF) return "";
  const auto code = static_cast<unsigned>(c);
  return c <= 0xFF     ? fmt::format("\\x{:02X}", code)
         : c <= 0xFFFF ? fmt::format("\\u{:04X}", code)
                       : fmt::format("\\U{:08X}", code);
}

std::string spell_real(double number) {
  if (std::isnan(number)) return ".nan";
  if (std::isinf(number)) return number > 0 ? ".inf" : "-.inf";
  const std::string digits = python::str(number);
  return text::is_one_of('.', digits) ? digits : text::replace_all(digits, "e", ".0e");
}

bool is_block(const Value& value) { return value.is_container() && python::truthy(value); }

/// Most keys and values: ASCII that is no syntax and has no space to fold at. They skip the general rules' decoding.
bool is_simple(std::string_view text) {
  const auto is_inner = [](char c) { return c > ' ' && c < 0x7F; };
  return !text.empty() && (text::is_word(text[0]) || text[0] == '$') && !text.ends_with(':') &&
         std::ranges::all_of(text, is_inner);
}

bool fits_inline(const Value& key) {
  if (!key.is_string()) return key.kind() != Value::Kind::bytes && python::str(key).size() <= longest_inline_key;
  if (is_simple(key.string())) return key.string().size() <= longest_inline_key;
  const std::u32string text = text::code_points(key.string());
  return !text.empty() && text.size() <= longest_inline_key && std::ranges::none_of(text, is_break);
}

class Writer {
 public:
  std::string document(const Value& root) && {
    node(root, 0, 2);
    if (column_ > 0) out_ += '\n';
    return std::move(out_);
  }

 private:
  /// Writes from the present column. A block's later lines start at `indent`, and a scalar's at `scalar_indent`.
  void node(const Value& value, std::size_t indent, std::size_t scalar_indent) {
    if (!is_block(value)) return scalar(value, scalar_indent, true);
    if (value.is_list()) {
      for (const Value& element : value.list()) marked("- ", element, indent);
    } else {
      for (const auto& [key, child] : value.map()) entry(key, child, indent);
    }
  }

  void marked(std::string_view marker, const Value& value, std::size_t indent) {
    move_to(indent);
    put(marker);
    node(value, indent + 2, indent + 2);
  }

  void entry(const Value& key, const Value& value, std::size_t indent) {
    if (!fits_inline(key)) {
      marked("? ", key, indent);
      return marked(": ", value, indent);
    }
    move_to(indent);
    scalar(key, indent + 2, false);
    put(is_block(value) ? ":" : ": ");
    if (is_block(value)) new_line(0);
    node(value, value.is_list() ? indent : indent + 2, indent + 2);
  }

  void scalar(const Value& value, std::size_t indent, bool may_fold) {
    switch (value.kind()) {
      case Value::Kind::null: return put("null");
      case Value::Kind::boolean: return put(value.boolean() ? "true" : "false");
      case Value::Kind::real: return put(spell_real(value.number()));
      case Value::Kind::bytes: return binary(value.bytes().data, indent);
      case Value::Kind::string: break;
      default: return put(python::str(value));
    }
    if (is_simple(value.string()) && !yaml_scalar::is_ambiguous(value.string())) return put(value.string());
    const std::u32string text = text::code_points(value.string());
    if (needs_double_quotes(text)) return double_quoted(text, indent, may_fold);
    const bool quoted = yaml_scalar::is_ambiguous(value.string()) || looks_like_syntax(text);
    if (quoted) put("'");
    folded(text, indent, may_fold, quoted);
    if (quoted) put("'");
  }

  /// Plain or single-quoted text. Past the fold column, a lone space inside it becomes a line break.
  void folded(Text text, std::size_t indent, bool may_fold, bool quoted) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char32_t c = text[i];
      const bool inside = i > 0 && i + 1 < text.size();
      if (c == ' ' && may_fold && column_ > fold_column && inside && text[i - 1] != ' ' && text[i + 1] != ' ') {
        new_line(indent);
      } else if (is_break(c)) {
        // A reader folds the first newline of a run into a space, so the run gets one more.
        if (c == '\n' && (i == 0 || !is_break(text[i - 1]))) out_ += '\n';
        text::append_utf8(out_, c);
        column_ = 0;
        if (i + 1 == text.size() || !is_break(text[i + 1])) move_to(indent);
      } else {
        if (c == '\'' && quoted) put(c);
        put(c);
      }
    }
  }

  /// Past the fold column, the line ends with a backslash at a space or next to an escape.
  void double_quoted(Text text, std::size_t indent, bool may_fold) {
    std::size_t last_fold = 0;
    const auto fold_before = [&](std::size_t next) {
      // Indented past the fold column, PyYAML folds twice before one space, and so turns its escape into text.
      if (std::exchange(last_fold, next) == next && text[next] == ' ') return;
      put("\\");
      new_line(indent);
      if (text[next] == ' ') put("\\");
    };
    put("\"");
    bool after_escape = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const bool inside = may_fold && i > 0 && i + 1 < text.size();
      const std::string escaped = escape(text[i]);
      if (escaped.empty()) {
        if (inside && (text[i] == ' ' || after_escape) && column_ > fold_column) fold_before(i);
        put(text[i]);
      } else {
        put(escaped);
        if (inside && column_ > fold_column + 1) fold_before(i + 1);
      }
      after_escape = !escaped.empty();
    }
    put("\"");
  }

  void binary(const std::string& bytes, std::size_t indent) {
    constexpr std::size_t line_length = 76;
    if (bytes.empty()) return put("!!binary \"\"");
    put("!!binary |");
    const std::string encoded = YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    for (std::size_t at = 0; at < encoded.size(); at += line_length) {
      new_line(indent);
      put(std::string_view(encoded).substr(at, line_length));
    }
  }

  /// Stays on this line if it holds nothing but markers so far.
  void move_to(std::size_t indent) {
    if (column_ > indent) return new_line(indent);
    out_.append(indent - column_, ' ');
    column_ = indent;
  }
  void new_line(std::size_t indent) {
    out_ += '\n';
    column_ = 0;
    move_to(indent);
  }
  void put(std::string_view ascii) {
    out_ += ascii;
    column_ += ascii.size();
  }
  void put(char32_t c) {
    text::append_utf8(out_, c);
    ++column_;
  }

  std::string out_;
  std::size_t column_ = 0;  // In code points.
};

}  // namespace

std::string to_yaml(const Value& value) { return Writer().document(value); }

std::ostream& operator<<(std::ostream& out, const Value& value) { return out << to_inline_yaml(value); }

std::string to_inline_yaml(const Value& value) {
  std::vector<std::string> parts;
  if (value.is_list()) {
    for (const Value& element : value.list()) parts.push_back(to_inline_yaml(element));
    return "[" + text::join(parts, ", ") + "]";
  }
  if (value.is_map()) {
    for (const auto& [key, child] : value.map()) parts.push_back(to_inline_yaml(key) + ": " + to_inline_yaml(child));
    return "{" + text::join(parts, ", ") + "}";
  }
  const std::string spelled(text::trim(to_yaml(value)));
  return text::is_one_of('\n', spelled) ? python::repr(value) : spelled;
}

}  // namespace ladon
