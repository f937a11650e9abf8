#include "core/text/text.h"

#include <algorithm>
#include <iterator>

#include <boost/locale/encoding_utf.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "core/text/stable_hash.h"

namespace ladon::text {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

/// Whether some character's encoding starts with these two or more bytes. Any continuation bytes complete such a start.
bool starts_character(std::string_view bytes) {
  std::size_t at = 0;
  return next_code_point(std::string(bytes) + "\x80\x80", at) != invalid;
}

}  // namespace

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
  StableHash hash;
  hash.add(text);
  return hash.value;
}

std::string stable_digest(std::string_view text) { return fmt::format("{:016x}", stable_hash(text)); }

char32_t next_code_point(std::string_view text, std::size_t& at) {
  const char* next = text.data() + at;
  const char32_t point = Utf8::decode(next, text.data() + text.size());
  const bool is_valid = point != boost::locale::utf::illegal && point != boost::locale::utf::incomplete;
  at = is_valid ? static_cast<std::size_t>(next - text.data()) : at + 1;
  return is_valid ? point : invalid;
}

std::size_t find_invalid_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if (is_ascii(text[at])) {
      ++at;
    } else if (next_code_point(text, at) == invalid) {
      return at - 1;
    }
  }
  return std::string_view::npos;
}

void append_utf8(std::string& out, char32_t code_point) { Utf8::encode(code_point, std::back_inserter(out)); }

std::u32string code_points(std::string_view text) {
  std::u32string points;
  points.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    const char32_t point = next_code_point(text, at);
    while (point == invalid && at < text.size() && starts_character(text.substr(start, at - start + 1))) ++at;
    points.push_back(point == invalid ? U'\uFFFD' : point);
  }
  return points;
}

std::string to_utf8(std::u32string_view code_points) {
  std::string out;
  for (const char32_t point : code_points) append_utf8(out, point);
  return out;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  while (text.starts_with(mark)) text.remove_prefix(mark.size());
  return text;
}

bool has_utf16_mark(std::string_view bytes) { return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"); }

std::optional<std::string> utf16_to_utf8(std::string_view bytes) {
  if (bytes.size() % 2 != 0) return std::nullopt;
  const std::size_t high = bytes.starts_with('\xFE') ? 0 : 1;
  std::u16string units;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    units.push_back(static_cast<char16_t>((bytes[at + high] & 0xFF) << 8 | (bytes[at + 1 - high] & 0xFF)));
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    return std::nullopt;
  }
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
