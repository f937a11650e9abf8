#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// String helpers, which the shipped plugins use too. None depends on the locale.
namespace ladon::text {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view old, std::string_view replacement);
/// Keeps empty pieces.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);

/// The whole of `text` as a decimal number that fits, or nothing.
template <std::integral Number>
std::optional<Number> parse(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Quotes `word`, if needed, so that a POSIX shell reads it as one word.
std::string shell_quote(const std::string& word);
/// Quotes each word in that way, and joins them into a command line.
std::string shell_words(std::span<const std::string> words);
/// FNV-1a, which unlike std::hash is the same on every machine.
std::uint64_t stable_hash(std::string_view text);
/// That hash as 16 hexadecimal digits. It notices a change, and is not cryptographic.
std::string stable_digest(std::string_view text);

/// Stands for a byte that starts no valid UTF-8 sequence.
inline constexpr char32_t invalid = 0x110000;
/// Decodes the code point at `at` and moves past it. An invalid one is one byte long.
char32_t next_code_point(std::string_view text, std::size_t& at);
/// The offset of the first byte that is not valid UTF-8, or npos.
std::size_t find_invalid_utf8(std::string_view text);
void append_utf8(std::string& out, char32_t code_point);
/// Each broken sequence becomes one U+FFFD, as with Python's errors="replace".
std::u32string code_points(std::string_view text);
std::string to_utf8(std::u32string_view code_points);

/// Drops UTF-8's byte order mark from the start of `text`, as often as it is there: some editors add a second one.
std::string_view without_byte_order_mark(std::string_view text);
bool has_utf16_mark(std::string_view bytes);
/// Converts UTF-16 that starts with its byte order mark, and keeps the mark. Nothing if the bytes are not valid UTF-16.
std::optional<std::string> utf16_to_utf8(std::string_view bytes);

/// At most `longest` code points, and "..." if there were more.
std::string shorten(std::string_view text, std::size_t longest);
/// Replaces each control character with a space, so that a message cannot steer the terminal.
std::string printable(std::string text);

}  // namespace ladon::text
