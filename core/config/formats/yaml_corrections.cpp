#include "core/config/formats/yaml_corrections.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon::yaml_corrections {

void refuse_control_characters(const SourcePtr& source) {
  for (std::size_t at = 0; at < source->text.size();) {
    const std::size_t start = at;
    const char32_t c = text::next_code_point(source->text, at);
    if ((c < ' ' && c != '\t' && c != '\n') || (c >= 0x7F && c < 0xA0 && c != 0x85) || c == 0xFFFE || c == 0xFFFF) {
      fail(Locator(source).at(start),
           fmt::format("YAML does not allow the character U+{:04X}", static_cast<unsigned>(c)),
           {"write it as an escape between double quotes"});
    }
  }
}

void refuse_endless_brackets(const SourcePtr& source) {
  // Brackets in strings and comments count here too, so this is far above the limit on nesting.
  constexpr int most_open_brackets = 100'000;
  int open_brackets = 0;
  for (std::size_t at = 0; at < source->text.size(); ++at) {
    const char c = source->text[at];
    if (c == ']' || c == '}') open_brackets = std::max(open_brackets - 1, 0);
    if ((c == '[' || c == '{') && ++open_brackets > most_open_brackets)
      limits::refuse_depth(limits::nesting, "lists and maps", Locator(source).at(at));
  }
}

std::string with_closing_comment(std::string text) {
  const std::size_t last = text.find_last_not_of(" \t");
  if (last != std::string::npos && text[last] == '\n') text.replace(last + 1, std::string::npos, "#");
  return text;
}

void refuse_tab_indentation(const Origin& origin, std::size_t offset) {
  const std::string_view text = origin.source->text;
  if (offset > text.size()) return;
  const std::size_t start = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  const std::size_t tab = text.find_first_not_of(' ', start);
  if (tab == text.npos || text[tab] != '\t' || text.find_first_not_of(" \t", tab) == text.npos) return;
  fail({origin.source, origin.line, static_cast<int>(tab - start + 1)}, "this line is indented with a tab",
       {"YAML needs spaces for indentation"});
}

void refuse_key_without_colon(const Origin& key, std::size_t key_offset, std::size_t null_offset) {
  if (null_offset == key_offset) fail(key, "expected 'KEY: VALUE', found a line without ': '");
}

std::string repair_escapes(const std::string& scalar) {
  if (text::find_invalid_utf8(scalar) == std::string::npos) return scalar;
  std::string out;
  for (std::size_t at = 0; at < scalar.size();) {
    const char32_t point = text::next_code_point(scalar, at);
    text::append_utf8(out, point == text::invalid ? scalar[at - 1] & 0xFF : point);
  }
  return out;
}

std::string lost_line_breaks(std::string_view text, std::size_t at, const std::string& content) {
  constexpr std::string_view space = " \t\n";
  if (!content.empty() && !content.ends_with('\n')) return "";
  while (at < text.size() && text::is_one_of(text[at], "&!"))
    at = text.find_first_not_of(space, text.find_first_of(space, at));
  if (at >= text.size() || !text::is_one_of(text[at], "'\"")) return "";

  const char quote = text[at++];
  // The first line break only folds. yaml-cpp keeps one more after text, and two more after an escape.
  int lost = -1;
  while (at < text.size()) {
    const bool is_escape = text.substr(at).starts_with(quote == '"' ? "\\" : "''");
    if (!is_escape && text[at] == quote) break;
    if (!text::is_one_of(text[at], space)) lost = is_escape ? -3 : -2;
    if (text[at] == '\n') ++lost;
    at += is_escape ? 2 : 1;
  }
  return std::string(static_cast<std::size_t>(std::max(lost, 0)), '\n');
}

void refuse_dropped_directive(const SourcePtr& source, std::size_t last_node) {
  if (const std::size_t at = source->text.find("\n%", last_node); at != std::string::npos)
    fail(Locator(source).at(at + 1), "a line cannot start with '%'", {"put the key in quotes"});
}

}  // namespace ladon::yaml_corrections
