#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/formats/source.h"
#include "core/config/scanner.h"

namespace ladon {

struct YamlToken {
  /// The kinds from `anchor` on can start a key.
  enum class Kind : std::uint8_t {
    end,
    directive,
    document_marker,  ///< `---` or `...`.
    dash,
    question_mark,
    colon,
    comma,
    closing_bracket,
    block_scalar,
    anchor,
    tag,
    alias,
    opening_bracket,
    quoted_scalar,
    plain_scalar,
  };

  Kind kind = Kind::end;
  std::size_t offset = 0;
  std::size_t line_start = 0;
  std::string_view text;
  /// Outside brackets, where a key would start if a ':' followed this token on its line.
  std::optional<std::size_t> key_start;
  std::string block_content;  ///< What a block scalar says.
};

/// Finds where PyYAML's tokens start and end, so that a correction never mistakes text or a comment for syntax. It
/// builds no tree, and leaves the grammar to yaml-cpp.
class YamlTokenizer : Scanner {
 public:
  explicit YamlTokenizer(const SourcePtr& source) : Scanner(source->text), source_(source) {}

  /// Throws ConfigError for three faults that yaml-cpp misses at times: a tab in the indentation, a quote that is
  /// never closed, and a key without its colon.
  YamlToken next();

 private:
  struct PossibleKey {
    std::size_t offset;
    std::size_t line_start;
    bool is_required;  ///< It lines up with the entries before it, so it can be nothing else.
  };

  int column() const { return static_cast<int>(at_ - line_start_); }
  int indent() const { return indents_.empty() ? -1 : indents_.back(); }
  bool ends_word(std::size_t ahead) const {
    return peek(ahead) == '\0' || peek(ahead) == '\n' || text::is_blank(peek(ahead));
  }
  bool at_document_marker() const;
  bool ends_plain_scalar() const;

  void move_to(std::size_t offset);
  void skip_white_space();
  void skip_rest_of_line();
  void skip_to_token();
  void refuse_tab_indentation() const;
  YamlToken::Kind kind_here() const;
  void follow_indentation(YamlToken::Kind kind);
  void drop_key();
  void skip_quoted_scalar();
  void skip_plain_scalar();

  SourcePtr source_;
  std::size_t line_start_ = 0;
  int open_brackets_ = 0;
  std::vector<int> indents_;  // The columns of the open lists and maps.
  std::optional<PossibleKey> key_;
};

/// The characters of an anchor's or a directive's name.
constexpr bool is_yaml_name(char c) { return text::is_word(c) || c == '-'; }

}  // namespace ladon
