#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace ladon::lm {

/// A regular expression over UTF-8, in the dialect of tokenizer.json. Copies share the compiled pattern.
class Regex {
 public:
  /// Throws Error if the pattern does not compile.
  explicit Regex(std::string_view pattern);
  /// A pattern that matches exactly `text`.
  static std::string escape(std::string_view text);

  /// Cuts `text` at both ends of every match, and appends the pieces that are not empty.
  void split(std::string_view text, std::vector<std::string_view>& pieces) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace ladon::lm
