#include "plugins/memory/tasks/template_fields.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::memory {
namespace {

/// A pair of braces that is meant as a field, as in {input}, { input }, {answers[0]} or {input!r}.
struct BracedWord {
  std::size_t open = 0;
  std::string_view inside;
  bool is_doubled = false;
};

/// Those that are not exactly a known field.
std::vector<BracedWord> find_other_words(std::string_view text, const std::vector<std::string>& known) {
  const auto is_in_name = [](char c) { return text::is_word(c) || !text::is_ascii(c) || text::is_one_of(c, ".[]-"); };
  std::vector<BracedWord> words;
  for (std::size_t open = text.find('{'); open != text.npos; open = text.find('{', open + 1)) {
    const std::size_t close = text.find_first_of("{}", open + 1);
    if (close == text.npos || text[close] == '{') continue;
    const std::string_view inside = text.substr(open + 1, close - open - 1);
    const std::string_view name = text::trim(inside);
    const bool is_name = std::ranges::all_of(name, is_in_name) && name.find_first_not_of(".[]-") != name.npos;
    const bool has_format = std::ranges::count(known, name.substr(0, name.find_first_of("!:"))) > 0;
    if ((!is_name && !has_format) || std::ranges::count(known, inside) > 0) continue;
    words.push_back({open, inside, open > 0 && text[open - 1] == '{' && text.substr(close).starts_with("}}")});
  }
  return words;
}

}  // namespace

std::optional<Diagnostic> find_unknown_field(std::string_view text, const std::vector<std::string>& known) {
  for (const BracedWord& word : find_other_words(text, known)) {
    if (word.is_doubled) continue;
    return Diagnostic{.message = fmt::format("there is no field {{{}}}", word.inside),
                      .notes = {suggest(text::trim(word.inside), known, "fields"),
                                fmt::format("write {{{{{0}}}}} for the text {{{0}}}", word.inside)}};
  }
  return std::nullopt;
}

std::string unescape_braces(std::string_view text, const std::vector<std::string>& known) {
  std::string plain;
  std::size_t copied = 0;
  for (const BracedWord& word : find_other_words(text, known)) {
    if (!word.is_doubled) continue;
    plain.append(text.substr(copied, word.open - copied)).append(word.inside);
    copied = word.open + word.inside.size() + 2;
  }
  return plain.append(text.substr(copied));
}

std::vector<std::string> prompt_fields() { return {"context", "input"}; }

}  // namespace ladon::memory
