#include "core/config/formats/yaml_corrections.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/formats/yaml_errors.h"
#include "core/config/formats/yaml_tokens.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// yaml-cpp lets control characters through, although YAML forbids them.
void refuse_control_characters(const SourcePtr& source) {
  const std::string_view content = source->text;
  for (std::size_t at = 0; at < content.size();) {
    const std::size_t start = at;
    const char32_t c = text::is_ascii(content[at]) ? content[at++] : text::next_code_point(content, at);
    if ((c < ' ' && c != '\t' && c != '\n') || (c >= 0x7F && c < 0xA0 && c != 0x85) || c == 0xFFFE || c == 0xFFFF) {
      fail(Locator(source).at(start),
           fmt::format("YAML does not allow the character U+{:04X}", static_cast<unsigned>(c)),
           {"write it as an escape between double quotes"});
    }
  }
}

/// yaml-cpp writes the escapes \N and \_ as single Latin-1 bytes. Returns the scalar in UTF-8.
std::string repair_escapes(const std::string& scalar) {
  if (text::find_invalid_utf8(scalar) == std::string::npos) return scalar;
  std::string out;
  for (std::size_t at = 0; at < scalar.size();) {
    const char32_t point = text::next_code_point(scalar, at);
    text::append_utf8(out, point == text::invalid ? scalar[at - 1] & 0xFF : point);
  }
  return out;
}

class Corrector {
 public:
  explicit Corrector(const SourcePtr& source) : source_(source), result_{.text = source->text} {}

  CorrectedYaml run() && {
    YamlTokenizer tokenizer(source_);
    do {
      previous_ = std::exchange(token_, tokenizer.next());
      if (previous_.kind != Kind::anchor && previous_.kind != Kind::tag) {
        node_offset_ = token_.offset;
        dash_column_ = previous_.kind == Kind::dash ? previous_.offset - previous_.line_start : std::string::npos;
      }
      shorten_comments();
      check_directives();
      if (!brackets_.empty()) correct_flow_entry(brackets_.back());
      correct_token();
    } while (token_.kind != Kind::end);
    apply_edits();
    return std::move(result_);
  }

 private:
  using Kind = YamlToken::Kind;

  /// An open `[` or `{`, with what has been seen of its current entry.
  struct Bracket {
    std::size_t offset;
    std::optional<std::size_t> entry_offset;
    bool has_question_mark = false;
    bool has_colon = false;
  };

  struct Edit {
    std::size_t offset;
    std::size_t removed;
    std::string_view inserted;
  };

  void correct_token() {
    switch (token_.kind) {
      case Kind::opening_bracket: return open_bracket();
      case Kind::closing_bracket:
        if (!brackets_.empty()) brackets_.pop_back();
        return;
      case Kind::anchor:
      case Kind::alias: return end_name();
      case Kind::tag: return correct_tag();
      case Kind::quoted_scalar: return correct_quoted_scalar();
      case Kind::block_scalar: return correct_block_scalar();
      case Kind::plain_scalar: return text::is_one_of('\n', token_.text) ? rule_out_key() : shorten_scalar();
      case Kind::document_marker:
      case Kind::end: return end_document();
      default: return;
    }
  }

  /// yaml-cpp drops any line that starts with '%' as a directive, even if no document follows it.
  void check_directives() const {
    const bool follows_directive = previous_.kind == Kind::directive;
    if (token_.kind == Kind::directive) {
      const std::string_view name = token_.text.substr(1, token_.text.find(' ') - 1);
      const bool is_at_top = follows_directive || previous_.kind == Kind::end;
      if (!is_at_top || name.empty() || !std::ranges::all_of(name, is_yaml_name)) refuse_directive(token_);
      if (name == "YAML" && !text::trim(token_.text.substr(name.size() + 1)).starts_with("1."))
        fail(origin(token_.offset), "expected a version such as 1.1 after %YAML");
    } else if (follows_directive && (token_.kind != Kind::document_marker || token_.text != "---")) {
      refuse_directive(previous_);
    }
  }

  [[noreturn]] void refuse_directive(const YamlToken& directive) const {
    fail(origin(directive.offset), "a line cannot start with '%'",
         {"put a key in quotes; a directive belongs at the top, above a line '---'"});
  }

  /// yaml-cpp ends a document that has not started, and drops a tag that is the last token of the file.
  void end_document() {
    if (previous_.kind == Kind::end && token_.text == "...") fail(origin(token_.offset), "no document ends here");
    if (previous_.kind == Kind::tag) insert(previous_.offset + previous_.text.size(), " ''");
  }

  /// yaml-cpp reads a flow collection to its end before it reports any of it, so the limit on nesting would come too
  /// late.
  void open_bracket() {
    if (std::ssize(brackets_) == limits::nesting)
      limits::refuse_depth(limits::nesting, "lists and maps", origin(token_.offset));
    brackets_.push_back({token_.offset});
  }

  /// Between brackets, yaml-cpp reads an empty entry as null, and takes '?' and ':' for text unless a space follows.
  void correct_flow_entry(Bracket& bracket) {
    if (token_.kind == Kind::comma || token_.kind == Kind::closing_bracket) return end_flow_entry(bracket);
    if (token_.kind == Kind::document_marker || token_.kind == Kind::end)
      fail(origin(bracket.offset), fmt::format("this '{}' is never closed", source_->text[bracket.offset]));
    if (token_.kind == Kind::question_mark) {
      if (bracket.entry_offset) refuse_unquoted_indicator();
      bracket.has_question_mark = true;
      insert(token_end(), " ");
    } else if (token_.kind == Kind::colon) {
      check_flow_colon(bracket);
      bracket.has_colon = true;
      insert(token_end(), " ");
    }
    if (!bracket.entry_offset) bracket.entry_offset = token_.offset;
  }

  void end_flow_entry(Bracket& bracket) {
    if (!bracket.entry_offset && token_.kind == Kind::comma) {
      fail(origin(token_.offset), "expected an entry before this ','", {"remove the comma, or write null before it"});
    }
    // yaml-cpp finds a key without a value only if its entry ends on the same line, or if a '?' announces it.
    const bool is_lone_key = source_->text[bracket.offset] == '{' && !bracket.has_colon && !bracket.has_question_mark;
    if (is_lone_key && bracket.entry_offset) insert(*bracket.entry_offset, "? ");
    bracket = {bracket.offset};
  }

  void check_flow_colon(const Bracket& bracket) const {
    const bool is_first = bracket.entry_offset && !bracket.has_colon;
    if (is_first && (bracket.has_question_mark || bracket.entry_offset >= token_.line_start)) return;
    if (!bracket.entry_offset || bracket.entry_offset >= token_.line_start) refuse_unquoted_indicator();
    fail(origin(token_.offset), "found a ':' where no key can start",
         {fmt::format("a ',' may be missing before this line, or the '{}' in line {} is never closed",
                      source_->text[bracket.offset], origin(bracket.offset).line)});
  }

  [[noreturn]] void refuse_unquoted_indicator() const {
    fail(origin(token_.offset), fmt::format("found a '{}' where no key can start", token_.text),
         {fmt::format("between brackets, text with a '{}' needs quotes, and a ',' must end each entry", token_.text)});
  }

  /// yaml-cpp allows almost any character in a name, so it would take the colon of `*name: 1` for a part of it.
  void end_name() {
    const std::string_view rest = std::string_view(source_->text).substr(token_end());
    const std::string_view surplus = rest.substr(0, rest.find_first_of(" \t\n,]}"));
    if (token_.text.size() == 1 || (!surplus.empty() && !text::is_one_of(surplus[0], ":?"))) {
      fail(origin(token_.offset),
           fmt::format("'{}{}' is not a valid {}", token_.text, text::shorten(surplus, 40),
                       token_.kind == Kind::alias ? "alias" : "anchor"),
           {"a name has only letters, digits, '-' and '_'; if this is text, put it in quotes"});
    }
    if (!surplus.empty()) insert(token_end(), " ");
  }

  /// yaml-cpp needs no space after a tag. It reads a lone '!' as the tag of strings, and PyYAML as no tag at all.
  void correct_tag() {
    const bool is_verbatim = token_.text.starts_with("!<");
    const bool is_valid =
        is_verbatim ? token_.text.find('>') == token_.text.size() - 1 : std::ranges::all_of(token_.text, [](char c) {
          return is_yaml_name(c) || text::is_one_of(c, "!;/?:@&=+$.~*'()%");
        });
    if (!is_valid) {
      fail(origin(token_.offset), fmt::format("'{}' is not a valid tag", text::shorten(token_.text, 40)),
           {"a space must follow a tag; if this is text, put it in quotes"});
    }
    if (token_.text == "!") insert(token_end(), "<?>");
  }

  /// yaml-cpp knows the escape \', which YAML lacks. It also drops some of the blank lines before a closing quote.
  void correct_quoted_scalar() {
    const std::string_view quoted = token_.text;
    // The first line break only folds, unless it is escaped. yaml-cpp keeps one more after text, and two more after an
    // escape.
    int lost = -1;
    for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
      const bool is_escape = quoted[at] == (quoted[0] == '"' ? '\\' : '\'');
      if (!text::is_one_of(quoted[at], " \t\n")) lost = is_escape && quoted[at + 1] != '\n' ? -3 : -2;
      if (quoted[at] == '\n') ++lost;
      if (is_escape && quoted[++at] == '\'' && quoted[0] == '"') refuse_yaml_escape(origin(token_.offset + at - 1));
    }
    if (lost > 0) result_.lost_line_breaks[node_offset_] = static_cast<std::size_t>(lost);
  }

  /// A `|` or `>` may stand directly below its dash, where yaml-cpp would end the list.
  void correct_block_scalar() {
    result_.block_scalars[node_offset_] = token_.block_content;
    if (token_.offset - token_.line_start == dash_column_) insert(token_.offset, " ");
    rule_out_key();
  }

  /// In `- &name |`, yaml-cpp expects that the anchor starts a key, and measures the indentation of the scalar's other
  /// lines from there. After a tab it expects no key.
  void rule_out_key() {
    if (token_.key_start.value_or(token_.offset) == token_.offset || !text::is_one_of('\n', token_.text)) return;
    if (token_.key_start == token_.line_start) return insert(token_.line_start, "\t");
    if (char& before = result_.text[*token_.key_start - 1]; before == ' ') before = '\t';
  }

  /// Those between the last two tokens. The '#' stays, since it ends a scalar that the next line would continue.
  void shorten_comments() {
    const std::string_view before = std::string_view(source_->text).substr(0, token_.offset);
    for (std::size_t at = before.find('#', previous_.offset + previous_.text.size()); at != std::string_view::npos;) {
      const std::size_t end = std::min(before.find('\n', at), before.size());
      keep_first_character(at, end);
      at = before.find('#', end);
    }
  }

  /// A scalar stays whole if yaml-cpp may have to refuse it, for its first character or as too long a key, or if its
  /// node starts earlier, at an anchor or a tag.
  void shorten_scalar() {
    constexpr std::size_t longest = 512;
    const bool starts_plainly = text::is_word(token_.text[0]) || text::is_one_of(token_.text[0], "$./");
    if (!starts_plainly || token_.text.size() > longest || node_offset_ != token_.offset) return;
    result_.shortened.push_back({token_.offset, token_.text});
    keep_first_character(token_.offset, token_end());
  }

  void insert(std::size_t offset, std::string_view characters) { edits_.push_back({offset, 0, characters}); }
  void keep_first_character(std::size_t start, std::size_t end) { edits_.push_back({start + 1, end - start - 1, ""}); }

  void apply_edits() {
    // Only a few corrections look back.
    if (!std::ranges::is_sorted(edits_, {}, &Edit::offset)) std::ranges::stable_sort(edits_, {}, &Edit::offset);
    std::string text;
    std::size_t copied = 0;
    for (const auto& [offset, removed, inserted] : edits_) {
      text.append(result_.text, copied, offset - copied).append(inserted);
      copied = offset + removed;
      result_.seams.push_back({copied, text.size()});
    }
    result_.text.replace(0, copied, text);
  }

  std::size_t token_end() const { return token_.offset + token_.text.size(); }
  Origin origin(std::size_t offset) const { return Locator(source_).at(offset); }

  SourcePtr source_;
  CorrectedYaml result_;
  YamlToken token_;
  YamlToken previous_;  // Of the kind `end` at the start.
  std::size_t node_offset_ = 0;
  std::size_t dash_column_ = std::string::npos;  // Of the dash before that node, if there is one.
  std::vector<Bracket> brackets_;
  std::vector<Edit> edits_;
};

}  // namespace

std::size_t CorrectedYaml::source_offset(std::size_t offset) const {
  const auto next = std::ranges::upper_bound(seams, offset, {}, &Seam::offset);
  if (next != seams.begin()) offset = std::prev(next)->source_offset + (offset - std::prev(next)->offset);
  return next == seams.end() ? offset : std::min(offset, next->source_offset);
}

std::string CorrectedYaml::scalar(std::size_t node_offset, const std::string& reading) const {
  const auto plain = std::ranges::lower_bound(shortened, node_offset, {}, &ShortenedScalar::source_offset);
  if (plain != shortened.end() && plain->source_offset == node_offset) return std::string(plain->content);
  if (const auto block = block_scalars.find(node_offset); block != block_scalars.end()) return block->second;
  const auto lost = lost_line_breaks.find(node_offset);
  return repair_escapes(reading) + std::string(lost == lost_line_breaks.end() ? 0 : lost->second, '\n');
}

CorrectedYaml correct_yaml(const SourcePtr& source) {
  refuse_control_characters(source);
  return Corrector(source).run();
}

}  // namespace ladon
