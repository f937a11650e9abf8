#include "core/text/text.h"

#include <algorithm>

namespace ladon::text {

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\n\r\f\v";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

std::string replace_all(std::string_view text, std::string_view old, std::string_view replacement) {
  std::string out;
  for (std::size_t at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    out.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + old.size());
  }
  return out.append(text);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    pieces.emplace_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  pieces.emplace_back(text);
  return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  std::string out;
  for (const std::string& piece : pieces) out.append(&piece == pieces.data() ? "" : separator).append(piece);
  return out;
}

std::string shell_quote(const std::string& word) {
  const bool is_plain =
      !word.empty() && std::ranges::all_of(word, [](char c) { return is_word(c) || is_one_of(c, "@%+=:,./-"); });
  return is_plain ? word : "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string shell_words(std::span<const std::string> words) {
  std::vector<std::string> quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shell_quote);
  return join(quoted, " ");
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t state = 0xCBF29CE484222325;
  for (const char c : text) state = (state ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return state;
}

char32_t next_code_point(std::string_view text, std::size_t& at) {
  const auto lead = static_cast<unsigned char>(text[at++]);
  if (lead < 0x80) return lead;
  const std::size_t more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  if (lead < 0xC2 || lead > 0xF4 || text.size() - at < more) return invalid;

  char32_t point = lead & (0x3FU >> more);
  for (const char c : text.substr(at, more)) {
    if ((c & 0xC0) != 0x80) return invalid;
    point = point << 6 | (c & 0x3F);
  }
  const char32_t lowest = more == 3 ? 0x10000 : more == 2 ? 0x800 : 0x80;
  if (point < lowest || point >= invalid || (point >= 0xD800 && point <= 0xDFFF)) return invalid;
  at += more;
  return point;
}

std::size_t find_invalid_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if (next_code_point(text, at) == invalid) return at - 1;
  }
  return std::string_view::npos;
}

void append_utf8(std::string& out, char32_t code_point) {
  if (code_point < 0x80) return out.push_back(static_cast<char>(code_point));
  const int more = code_point >= 0x10000 ? 3 : code_point >= 0x800 ? 2 : 1;
  out.push_back(static_cast<char>(0xFF80U >> more | code_point >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) out.push_back(static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3F)));
}

std::u32string code_points(std::string_view text) {
  std::u32string points;
  points.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) {
    const char32_t point = next_code_point(text, at);
    points.push_back(point == invalid ? U'\uFFFD' : point);
  }
  return points;
}

std::string to_utf8(std::u32string_view code_points) {
  std::string out;
  for (const char32_t point : code_points) append_utf8(out, point);
  return out;
}

std::string shorten(std::string_view text, std::size_t longest) {
  std::size_t at = 0;
  for (; at < text.size() && longest > 0; --longest) next_code_point(text, at);
  return to_utf8(code_points(text.substr(0, at))) + (at < text.size() ? "..." : "");
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](char c) { return is_ascii(c) && (c < ' ' || c == '\x7F'); }, ' ');
  return text;
}

}  // namespace ladon::text
