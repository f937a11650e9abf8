#include "core/config/formats/yaml_block_scalar.h"

#include <algorithm>

#include "core/config/fail.h"
#include "core/config/scanner.h"

namespace ladon {
namespace {

class BlockScalarReader : Scanner {
 public:
  BlockScalarReader(const SourcePtr& source, std::size_t offset) : Scanner(source->text), source_(source) {
    at_ = offset;
  }

  YamlBlockScalar read(int parent_indent) && {
    read_header();
    const auto least = static_cast<std::size_t>(std::max(parent_indent, 0));
    const std::size_t indent = stated_indent_ > 0 ? least + stated_indent_ : std::max(least + 1, first_indent());

    std::string content;
    std::string_view previous;  // The last line that had text.
    std::size_t breaks = 0;     // Since that line.
    while (!at_end()) {
      const std::string_view whole = rest().substr(0, rest().find('\n'));
      if (whole.find_first_not_of(' ') < indent) break;
      at_ += whole.size();
      if (whole.size() > indent) {
        const std::string_view line = whole.substr(indent);
        const bool folds = is_folded_ && !previous.empty() && !text::is_blank(previous[0]) && !text::is_blank(line[0]);
        content += folds && breaks == 1 ? " " : std::string(breaks - (folds ? 1 : 0), '\n');
        content += line;
        previous = line;
        breaks = 0;
      }
      if (take("\n")) ++breaks;
    }
    const std::size_t most_kept = chomping_ == '+' ? breaks : chomping_ == '-' || content.empty() ? 0 : 1;
    return {content + std::string(std::min(breaks, most_kept), '\n'), at_};
  }

 private:
  void read_header() {
    const std::size_t start = at_;
    is_folded_ = input_[at_++] == '>';
    for (;; ++at_) {
      if (chomping_ == '\0' && text::is_one_of(peek(), "+-")) {
        chomping_ = peek();
      } else if (stated_indent_ == 0 && text::is_one_of(peek(), "123456789")) {
        stated_indent_ = static_cast<std::size_t>(peek() - '0');
      } else {
        break;
      }
    }
    if (!skip_blanks().empty() && peek() == '#') take_while([](char c) { return c != '\n'; });
    if (at_end() || take("\n")) return;
    fail(Locator(source_).at(start), "this character starts a block of text, which must begin on the next line",
         {"if it is part of the value, put the value in quotes"});
  }

  /// The most spaces that start a line, up to the first line that has text.
  std::size_t first_indent() const {
    std::size_t most = 0;
    std::size_t spaces = 0;
    for (const char c : rest().substr(0, rest().find_first_not_of(" \n"))) {
      spaces = c == ' ' ? spaces + 1 : 0;
      most = std::max(most, spaces);
    }
    return most;
  }

  SourcePtr source_;
  bool is_folded_ = false;
  char chomping_ = '\0';
  std::size_t stated_indent_ = 0;
};

}  // namespace

YamlBlockScalar read_block_scalar(const SourcePtr& source, std::size_t offset, int parent_indent) {
  return BlockScalarReader(source, offset).read(parent_indent);
}

}  // namespace ladon
