#include "plugins/memory/tasks/metrics.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>
#include <map>
#include <set>

#include "core/text/text.h"
#include "plugins/lm/tokenizer/unicode.h"

namespace ladon::memory::metrics {
namespace {

using Text = std::u32string;
using TextView = std::u32string_view;
using Words = std::vector<Text>;

double ratio(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// The maximal runs of characters for which `belongs` holds.
template <class Predicate>
std::vector<TextView> runs(TextView text, Predicate belongs) {
  std::vector<TextView> found;
  for (auto end = text.begin(); end != text.end();) {
    const auto begin = std::find_if(end, text.end(), belongs);
    end = std::find_if_not(begin, text.end(), belongs);
    if (begin != end) found.emplace_back(begin, end);
  }
  return found;
}

std::vector<TextView> pieces_between(TextView text, char32_t separator) {
  return runs(text, [separator](char32_t character) { return character != separator; });
}

Words words_of(TextView text) {
  const auto found = runs(text, [](char32_t character) { return !lm::is_space(character); });
  return {found.begin(), found.end()};
}

Words sorted_plain_words(std::string_view utf8) {
  Text text = lm::to_lower(text::code_points(utf8));
  std::erase_if(text, [](char32_t c) { return c < 0x80 && std::ispunct(static_cast<int>(c)) != 0; });
  for (const TextView word : runs(text, lm::is_word_character)) {
    if (word == U"a" || word == U"an" || word == U"the") {
      std::fill_n(text.begin() + (word.data() - text.data()), word.size(), U' ');
    }
  }
  Words words = words_of(text);
  std::ranges::sort(words);
  return words;
}

std::vector<Words> sentences_of(std::string_view utf8) {
  const Text text = text::code_points(utf8);
  std::vector<Words> sentences;
  for (const TextView piece : pieces_between(text, U'.')) {
    sentences.push_back(words_of(piece));
    if (sentences.back().empty()) sentences.back().emplace_back();  // A blank sentence counts as one empty word.
  }
  return sentences;
}

std::size_t distinct_words(const std::vector<Words>& sentences) {
  std::set<Text> words;
  for (const Words& sentence : sentences) words.insert(sentence.begin(), sentence.end());
  return words.size();
}

// Which of several longest subsequences is traced decides the score, so ties must go this way.
void add_common_subsequence(const Words& answer, const Words& prediction, std::set<Text>& common) {
  std::vector<std::vector<int>> length(answer.size() + 1, std::vector<int>(prediction.size() + 1));
  for (std::size_t i = 0; i < answer.size(); ++i) {
    for (std::size_t j = 0; j < prediction.size(); ++j) {
      length[i + 1][j + 1] =
          answer[i] == prediction[j] ? length[i][j] + 1 : std::max(length[i][j + 1], length[i + 1][j]);
    }
  }
  for (std::size_t i = answer.size(), j = prediction.size(); i > 0 && j > 0;) {
    if (answer[i - 1] == prediction[j - 1]) {
      common.insert(answer[--i]);
      --j;
    } else if (length[i - 1][j] > length[i][j - 1]) {
      --i;
    } else {
      --j;
    }
  }
}

double share_of_numbers(std::string_view prediction, TextView wanted) {
  const Text text = text::code_points(prediction);
  const std::vector<TextView> numbers = runs(text, lm::is_decimal_digit);
  return ratio(static_cast<std::size_t>(std::ranges::count(numbers, wanted)), numbers.size());
}

// In a text of 200 characters or more, difflib starts no match from a character that makes up over 1% of it.
std::set<char32_t> popular_characters(TextView text) {
  std::set<char32_t> popular;
  if (text.size() < 200) return popular;
  std::map<char32_t, std::size_t> counts;
  for (const char32_t character : text) {
    if (++counts[character] > text.size() / 100 + 1) popular.insert(character);
  }
  return popular;
}

struct Match {
  std::size_t left = 0;
  std::size_t right = 0;
  std::size_t size = 0;
};

// Finds the longest match. A tie goes to the earliest in `left`, then in `right`. The match is then extended over the
// popular characters at its ends.
Match longest_match(TextView left, TextView right, const std::set<char32_t>& popular) {
  Match best;
  std::vector<std::size_t> before(right.size() + 1);
  std::vector<std::size_t> now(right.size() + 1);
  for (std::size_t i = 0; i < left.size(); ++i, before.swap(now)) {
    const bool may_match = !popular.contains(left[i]);
    for (std::size_t j = 0; j < right.size(); ++j) {
      const std::size_t size = now[j + 1] = may_match && left[i] == right[j] ? before[j] + 1 : 0;
      if (size > best.size) best = {i + 1 - size, j + 1 - size, size};
    }
  }
  while (best.left > 0 && best.right > 0 && left[best.left - 1] == right[best.right - 1]) {
    best = {best.left - 1, best.right - 1, best.size + 1};
  }
  const TextView left_rest = left.substr(best.left);
  best.size =
      static_cast<std::size_t>(std::ranges::mismatch(left_rest, right.substr(best.right)).in1 - left_rest.begin());
  return best;
}

// Ratcliff and Obershelp's count: the longest match, and the same on either side of it.
std::size_t matching_characters(TextView prediction, TextView answer) {
  const std::set<char32_t> popular = popular_characters(answer);
  std::size_t total = 0;
  for (std::vector<std::pair<TextView, TextView>> open{{prediction, answer}}; !open.empty();) {
    const auto [left, right] = open.back();
    open.pop_back();
    const Match match = longest_match(left, right, popular);
    if (match.size == 0) continue;
    total += match.size;
    open.emplace_back(left.substr(0, match.left), right.substr(0, match.right));
    open.emplace_back(left.substr(match.left + match.size), right.substr(match.right + match.size));
  }
  return total;
}

std::string_view first_code_line(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\n'), text.size()));
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (line.find_first_of("`#") == std::string_view::npos && line.find("//") == std::string_view::npos) return line;
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return {};
}

}  // namespace

double token_f1(std::string_view prediction, std::string_view answer) {
  const Words predicted = sorted_plain_words(prediction);
  const Words expected = sorted_plain_words(answer);
  Words common;
  std::ranges::set_intersection(predicted, expected, std::back_inserter(common));
  return ratio(2 * common.size(), predicted.size() + expected.size());
}

double rouge_l(std::string_view prediction, std::string_view answer) {
  const std::vector<Words> predicted = sentences_of(prediction);
  const std::vector<Words> expected = sentences_of(answer);
  std::set<Text> common;
  for (const Words& expected_sentence : expected) {
    for (const Words& predicted_sentence : predicted)
      add_common_subsequence(expected_sentence, predicted_sentence, common);
  }
  const double precision = ratio(common.size(), distinct_words(predicted));
  const double recall = ratio(common.size(), distinct_words(expected));
  return 2 * precision * recall / (precision + recall + 1e-8);
}

double classification(std::string_view prediction, std::string_view answer, const std::vector<std::string>& classes) {
  const auto within = [](std::string_view text, std::string_view part) { return text.find(part) != text.npos; };
  std::vector<std::string_view> named;
  bool spared = false;  // LongBench removes from the list that it walks, and so never looks at the entry after.
  for (const std::string& name : classes) {
    if (!within(prediction, name)) continue;
    const bool removed = !spared && name != answer && within(answer, name);
    if (!removed) named.push_back(name);
    spared = removed;
  }
  return std::ranges::count(named, answer) > 0 ? ratio(1, named.size()) : 0;
}

double count(std::string_view prediction, std::string_view answer) {
  return share_of_numbers(prediction, text::code_points(answer));
}

double retrieval(std::string_view prediction, std::string_view answer) {
  const Text text = text::code_points(answer);
  for (const TextView number : runs(text, lm::is_decimal_digit)) {
    const TextView before = TextView(text).substr(0, static_cast<std::size_t>(number.data() - text.data()));
    if (before.ends_with(U"Paragraph ") || before.ends_with(U"段落")) return share_of_numbers(prediction, number);
  }
  return 0;
}

double code_similarity(std::string_view prediction, std::string_view answer) {
  const Text predicted = text::code_points(first_code_line(prediction));
  const Text expected = text::code_points(answer);
  if (predicted == expected) return 1;
  const double similarity = ratio(2 * matching_characters(predicted, expected), predicted.size() + expected.size());
  return std::nearbyint(100 * similarity) / 100;  // Halves go to even, as in Python.
}

double substring(std::string_view prediction, std::string_view answer) {
  const auto lowered = [](std::string_view utf8) { return lm::to_lower(text::code_points(utf8)); };
  return !answer.empty() && lowered(prediction).find(lowered(answer)) != Text::npos ? 1 : 0;
}

}  // namespace ladon::memory::metrics
