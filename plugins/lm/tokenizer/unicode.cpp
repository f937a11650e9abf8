#include "plugins/lm/tokenizer/unicode.h"

#include <cstdlib>
#include <memory>

#include <utf8proc.h>

#include <ladon/error.h>

#include "core/text/text.h"

namespace ladon::lm {
namespace {

utf8proc_int32_t code(char32_t character) { return static_cast<utf8proc_int32_t>(character); }

bool in_categories(char32_t character, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(code(character));
  return first <= category && category <= last;
}

bool is_cased(char32_t character) { return in_categories(character, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LT); }

}  // namespace

std::string to_nfc(std::string_view text) {
  utf8proc_uint8_t* composed = nullptr;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &composed, options);
  if (length < 0) throw Error("the text is not valid UTF-8");
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(composed, std::free);
  return {composed, composed + length};
}

// No character below the combining marks, no ideograph, no punctuation and no separator joins what precedes it.
std::size_t last_nfc_boundary(std::string_view text) {
  for (std::size_t at = text.size(); at > 0;) {
    --at;
    std::size_t next = at;
    const char32_t character = text::next_code_point(text, next);
    if (character == text::invalid) continue;
    if (character < 0x300 || (character >= 0x4E00 && character <= 0x9FFF) ||
        in_categories(character, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO) ||
        in_categories(character, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP)) {
      return at;
    }
  }
  return 0;
}

std::u32string to_lower(std::u32string_view text) {
  std::u32string lower;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool ends_word = i > 0 && is_cased(text[i - 1]) && (i + 1 == text.size() || !is_cased(text[i + 1]));
    if (text[i] == U'Σ' && ends_word) {
      lower += U'ς';
    } else if (text[i] == U'İ') {
      lower += U"i\u0307";
    } else {
      lower += static_cast<char32_t>(utf8proc_tolower(code(text[i])));
    }
  }
  return lower;
}

bool is_space(char32_t character) {
  return (character >= 0x09 && character <= 0x0D) || (character >= 0x1C && character <= 0x1F) || character == 0x85 ||
         in_categories(character, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool is_word_character(char32_t character) {
  return character == U'_' || in_categories(character, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO) ||
         in_categories(character, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool is_decimal_digit(char32_t character) { return utf8proc_category(code(character)) == UTF8PROC_CATEGORY_ND; }

}  // namespace ladon::lm
