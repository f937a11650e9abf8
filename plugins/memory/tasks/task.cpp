#include <algorithm>

#include <ladon/memory/task.h>

#include "core/text/text.h"
#include "plugins/lm/tokenizer/unicode.h"
#include "plugins/memory/tasks/metrics.h"

namespace ladon::memory {
namespace {

double measure(Metric metric, std::string_view prediction, std::string_view answer, const Record& record) {
  switch (metric) {
    case Metric::token_f1: return metrics::token_f1(prediction, answer);
    case Metric::rouge_l: return metrics::rouge_l(prediction, answer);
    case Metric::classification: return metrics::classification(prediction, answer, record.all_classes);
    case Metric::retrieval: return metrics::retrieval(prediction, answer);
    case Metric::count: return metrics::count(prediction, answer);
    case Metric::code_similarity: return metrics::code_similarity(prediction, answer);
    case Metric::substring:
    case Metric::all_substrings: return metrics::substring(prediction, answer);
  }
  return 0;
}

std::string spaced_out(std::string_view utf8) {
  constexpr char32_t first_wide = 0x2E80;  // Chinese and its own punctuation lie above this.
  std::u32string text;
  for (const char32_t character : text::code_points(utf8)) {
    const bool is_punctuation = character >= 0x80 && !lm::is_word_character(character);
    if (is_punctuation) {
      text += U' ';
    } else if (character >= first_wide) {
      text += {U' ', character, U' '};
    } else {
      text += character;
    }
  }
  return text::to_utf8(text);
}

}  // namespace

// One pass over the template, so that braces in a record are only text.
std::string Task::prompt(const Record& record) const {
  std::string text;
  std::string_view rest = prompt_template;
  const auto fill = [&](std::string_view mark, std::string_view content) {
    if (!rest.starts_with(mark)) return false;
    text += content;
    rest.remove_prefix(mark.size());
    return true;
  };
  while (!rest.empty()) {
    if (fill("{context}", record.context) || fill("{input}", record.input)) continue;
    text += rest.front();
    rest.remove_prefix(1);
  }
  return text;
}

double Task::score(std::string_view prediction, const Record& record) const {
  if (first_line) {
    prediction.remove_prefix(std::min(prediction.find_first_not_of('\n'), prediction.size()));
    prediction = prediction.substr(0, prediction.find('\n'));
  }
  double best = 0;
  double sum = 0;
  for (const std::string& answer : record.answers) {
    const double own = by_characters ? measure(metric, spaced_out(prediction), spaced_out(answer), record)
                                     : measure(metric, prediction, answer, record);
    best = std::max(best, own);
    sum += own;
  }
  return metric == Metric::all_substrings && sum > 0 ? sum / static_cast<double>(record.answers.size()) : best;
}

}  // namespace ladon::memory
