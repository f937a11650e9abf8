#pragma once

#include <string>
#include <string_view>
#include <vector>

// LongBench's English metrics, oddities included, so that scores compare with published ones. Each gives 0 to 1.
namespace ladon::memory::metrics {

/// The overlap of words, ignoring case, ASCII punctuation and articles.
double token_f1(std::string_view prediction, std::string_view answer);
/// ROUGE-L as the Python package `rouge` has it: by sentences, and counting distinct words.
double rouge_l(std::string_view prediction, std::string_view answer);
/// One over the number of classes that the prediction names, if the answer is among them.
double classification(std::string_view prediction, std::string_view answer, const std::vector<std::string>& classes);
/// The share of the prediction's numbers that are the answer.
double count(std::string_view prediction, std::string_view answer);
/// Like `count`, for the number in an answer "Paragraph N".
double retrieval(std::string_view prediction, std::string_view answer);
/// difflib's ratio, in hundredths, for the prediction's first line that is neither a comment nor a fence.
double code_similarity(std::string_view prediction, std::string_view answer);

/// RULER's metric: 1 if the prediction contains the answer, ignoring case. An empty answer is never contained.
double substring(std::string_view prediction, std::string_view answer);

}  // namespace ladon::memory::metrics
