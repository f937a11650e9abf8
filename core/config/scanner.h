#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "core/text/text.h"

namespace ladon {

/// A position in a text, with the steps that the recursive-descent parsers share.
class Scanner {
 protected:
  explicit Scanner(std::string_view input) : input_(input) {}

  bool at_end() const { return at_ >= input_.size(); }
  /// '\0' past the end.
  char peek(std::size_t ahead = 0) const { return at_ + ahead < input_.size() ? input_[at_ + ahead] : '\0'; }
  std::string_view rest() const { return input_.substr(std::min(at_, input_.size())); }

  bool take(std::string_view token) {
    if (!rest().starts_with(token)) return false;
    at_ += token.size();
    return true;
  }
  template <class Predicate>
  std::string_view take_while(Predicate accept) {
    const std::size_t start = at_;
    while (!at_end() && accept(peek())) ++at_;
    return input_.substr(start, at_ - start);
  }
  std::string_view skip_blanks() { return take_while(text::is_blank); }

  /// The next character, as the end of "expected ..., found".
  std::string next_for_message() const {
    if (at_end()) return "the end";
    if (peek() == '\n') return "a line break";
    std::size_t end = at_;
    text::next_code_point(input_, end);
    return "'" + text::printable(text::shorten(input_.substr(at_, end - at_), 1)) + "'";
  }

  std::string_view input_;
  std::size_t at_ = 0;
};

}  // namespace ladon
