#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ladon::lm {

/// Normalisation form C. Text that is not UTF-8 is an Error.
std::string to_nfc(std::string_view text);
/// An offset near the end, or 0, where the text can be cut and each side normalised alone, whatever follows the text.
std::size_t last_nfc_boundary(std::string_view text);

// These agree with Python's str.lower, str.isspace, and the classes \w and \d of its regular expressions.
std::u32string to_lower(std::u32string_view text);
bool is_space(char32_t character);
bool is_word_character(char32_t character);
bool is_decimal_digit(char32_t character);

}  // namespace ladon::lm
