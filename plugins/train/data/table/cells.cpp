#include "plugins/train/data/table/cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <new>

#include <utf8proc.h>

#include "core/text/text.h"

namespace ladon::train::table {
namespace {

using Pieces = std::initializer_list<std::string_view>;

/// Removes the first of `pieces` that `text` starts with, and returns whether there was one.
bool drop_prefix(std::string_view& text, Pieces pieces) {
  const auto* found = std::ranges::find_if(pieces, [&](std::string_view piece) { return text.starts_with(piece); });
  if (found != pieces.end()) text.remove_prefix(found->size());
  return found != pieces.end();
}

bool drop_suffix(std::string_view& text, Pieces pieces) {
  const auto* found = std::ranges::find_if(pieces, [&](std::string_view piece) { return text.ends_with(piece); });
  if (found != pieces.end()) text.remove_suffix(found->size());
  return found != pieces.end();
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, text::is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

std::string normalized(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  if (length < 0) throw std::bad_alloc();
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
  return {mapped, mapped + length};
}

std::optional<double> parse_boolean(std::string_view cell) {
  if (cell.size() != 4 && cell.size() != 5) return std::nullopt;
  const std::string word = text::lower(cell);
  return word == "true" || word == "false" ? std::optional<double>(word == "true") : std::nullopt;
}

/// A number as C writes it.
std::optional<double> parse_plain(std::string_view cell) {
  double value = 0;
  const auto [end, fault] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return fault == std::errc() && end == cell.data() + cell.size() ? std::optional(value) : std::nullopt;
}

/// The spelling that all the spellings of a truth value or of a whole number share. Any other cell stays as it is, and
/// so does a code such as 007, or one with more digits than a double holds.
std::string usual_spelling(const std::string& cell) {
  if (parse_boolean(cell)) return text::lower(cell);
  if (cell.size() > 1 && cell[0] == '0' && text::is_digit(cell[1])) return cell;
  const std::optional<double> number = parse_number(cell, '.') ? parse_number(cell, '.') : parse_number(cell, ',');
  const bool is_whole = number && std::abs(*number) < 1e15 && *number == std::trunc(*number);
  return is_whole ? std::to_string(static_cast<long long>(*number)) : cell;
}

}  // namespace

void clean(std::string& cell) {
  if (std::ranges::all_of(cell, [](char c) { return text::is_ascii(c) && !text::is_blank(c); })) return;
  const Pieces blanks{" ", "\t", "\u00A0", "\uFEFF"};
  std::string_view content = cell;
  while (drop_prefix(content, blanks) || drop_suffix(content, blanks)) {
  }
  cell = std::ranges::all_of(content, text::is_ascii) ? std::string(content) : normalized(content, 0);
}

std::string folded(std::string_view cell) {
  if (cell.size() > 1 && cell.ends_with('.')) cell.remove_suffix(1);
  return normalized(cell, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
}

std::string shown(std::string_view cell) { return "'" + text::printable(text::shorten(cell, 40)) + "'"; }

std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
  if (const auto value = parse_plain(cell); value && (decimal_mark == '.' || !text::is_one_of('.', cell))) return value;
  if (const auto truth = parse_boolean(cell)) return truth;

  std::string plain = drop_prefix(cell, {"-", "\u2212"}) ? "-" : "";
  if (plain.empty()) drop_prefix(cell, {"+"});
  const std::string_view lead = take_digits(cell);
  plain += lead;
  const bool may_group = !lead.empty() && lead.size() <= 3 && lead[0] != '0';
  while (may_group && drop_prefix(cell, {decimal_mark == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'", "\u2019"})) {
    const std::string_view group = take_digits(cell);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (cell.starts_with(decimal_mark)) return parse_plain(plain.append(".").append(cell.substr(1)));
  if (cell.starts_with('.') || cell.starts_with('-')) return std::nullopt;
  return parse_plain(plain.append(cell));
}

bool resembles_number(std::string_view cell) {
  if (parse_number(cell, '.') || parse_number(cell, ',')) return true;
  constexpr std::string_view digits = "0123456789";
  const std::size_t first = cell.find_first_of(digits);
  if (first == std::string_view::npos) return false;
  const std::size_t end = cell.find_last_of(digits) + 1;
  const std::string_view number = cell.substr(first, end - first);
  if (!parse_number(number, '.') && !parse_number(number, ',')) return false;
  if (number.find_first_of(".,") != std::string_view::npos) return true;

  // A whole number is often part of a name, as in "Q1" or "2nd".
  std::string_view before = cell.substr(0, first);
  while (drop_prefix(before, {"$", "€", "£", "¥", "₹", "(", "-", "\u2212", "+", "'", " ", "\u00A0"})) {
  }
  constexpr std::array<std::string_view, 4> ordinals{"st", "nd", "rd", "th"};
  return before.empty() && std::ranges::count(ordinals, cell.substr(end, 2)) == 0;
}

Labels::Labels(const Names& names) {
  for (const std::string& name : names) add(name);
}

std::optional<std::size_t> Labels::find(const std::string& cell) const {
  auto found = numbers_.find(cell);
  if (found == numbers_.end()) found = numbers_.find(usual_spelling(cell));
  if (found == numbers_.end()) found = numbers_.find('"' + cell + '"');  // Release 0.1 kept quotes after a blank.
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

void Labels::add(std::string name) {
  clean(name);
  numbers_.insert_or_assign(name, names_.size());
  numbers_.emplace(usual_spelling(name), names_.size());
  names_.push_back(std::move(name));
}

}  // namespace ladon::train::table
