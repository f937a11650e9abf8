#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace ladon::lm {

/// A regular expression over UTF-8, in the dialect of tokenizer.json. Copies share the compiled pattern.
class Regex {
 public:
  /// Throws Error if the pattern does not compile.
  explicit Regex(std::string_view pattern);
  /// A pattern that matches exactly `text`.
  static std::string escape(std::string_view text);

  /// Reports each match from `start` on that is not empty. Unless the text `is_whole`, the search stops where more text
  /// could change a match. Returns the offset at which it stopped.
  std::size_t find_all(std::string_view text, std::size_t start, bool is_whole,
                       const std::function<void(std::size_t begin, std::size_t end)>& on_match) const;
  /// How much of the text before `start` a search may look at.
  std::size_t context_bytes() const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace ladon::lm
