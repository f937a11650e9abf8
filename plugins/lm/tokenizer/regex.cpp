#include "plugins/lm/tokenizer/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <array>
#include <cctype>

#include <fmt/format.h>
#include <pcre2.h>

#include <ladon/error.h>

namespace ladon::lm {
namespace {

std::string error_text(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

// The patterns are written for Oniguruma, whose \s is Unicode's White_Space. PCRE2's also takes U+180E.
std::string to_pcre2(std::string_view pattern) {
  std::string translated;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::string_view unit = pattern.substr(i, pattern[i] == '\\' ? 2 : 1);
    translated += unit == "\\s" ? "\\p{White_Space}" : unit == "\\S" ? "\\P{White_Space}" : unit;
    i += unit.size() - 1;
  }
  return translated;
}

}  // namespace

Regex::Regex(std::string_view pattern) {
  const std::string translated = to_pcre2(pattern);
  int failure = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translated.data()), translated.size(),
                            PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE, &failure, &offset, nullptr),
              pcre2_code_free);
  if (!code_) throw Error(fmt::format("the pattern '{}' does not compile: {}", pattern, error_text(failure)));
  // Where this fails, PCRE2 interprets the pattern.
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD);
}

std::string Regex::escape(std::string_view text) {
  std::string pattern;
  for (const char byte : text) {
    if (byte > 0 && std::ispunct(byte) != 0) pattern += '\\';
    pattern += byte;
  }
  return pattern;
}

std::size_t Regex::find_all(std::string_view text, std::size_t start, bool is_whole,
                            const std::function<void(std::size_t begin, std::size_t end)>& on_match) const {
  if (start == text.size()) return start;
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create_from_pattern(code_.get(), nullptr), pcre2_match_data_free);
  std::uint32_t options = PCRE2_NOTEMPTY | (is_whole ? 0 : PCRE2_PARTIAL_HARD);
  for (std::size_t done = start; done < text.size();) {
    const int result = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), done, options,
                                   match.get(), nullptr);
    const PCRE2_SIZE* span = pcre2_get_ovector_pointer(match.get());
    if (result == PCRE2_ERROR_NOMATCH) break;
    if (result == PCRE2_ERROR_PARTIAL) return span[0];
    if (result < 0) throw Error(fmt::format("cannot split the text: {}", error_text(result)));
    options |= PCRE2_NO_UTF_CHECK;  // The first call checked all of it; each further check would too.
    on_match(span[0], span[1]);
    done = span[1];
  }
  return text.size();
}

// PCRE2 tells the longest single lookbehind, in characters. The margin is for nested ones, and for what ^ looks at.
std::size_t Regex::context_bytes() const {
  std::uint32_t characters = 0;
  pcre2_pattern_info(code_.get(), PCRE2_INFO_MAXLOOKBEHIND, &characters);
  return 64 * (std::size_t{characters} + 1);
}

}  // namespace ladon::lm
