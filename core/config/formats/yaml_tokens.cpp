#include "core/config/formats/yaml_tokens.h"

#include "core/config/fail.h"
#include "core/config/formats/yaml_block_scalar.h"
#include "core/config/formats/yaml_errors.h"
#include "core/config/tree/limits.h"

namespace ladon {

YamlToken YamlTokenizer::next() {
  using Kind = YamlToken::Kind;
  skip_to_token();
  YamlToken token{.kind = kind_here(), .offset = at_, .line_start = line_start_};
  if (open_brackets_ == 0) follow_indentation(token.kind);
  if (open_brackets_ == 0 && key_) token.key_start = key_->offset;

  switch (token.kind) {
    case Kind::end: break;
    case Kind::directive: skip_rest_of_line(); break;
    case Kind::document_marker: at_ += 3; break;
    case Kind::tag:
      while (!ends_word(0)) ++at_;
      break;
    case Kind::anchor:
    case Kind::alias:
      ++at_;
      take_while(is_yaml_name);
      break;
    case Kind::block_scalar: {
      YamlBlockScalar scalar = read_block_scalar(source_, at_, indent());
      token.block_content = std::move(scalar.content);
      move_to(scalar.end);
      break;
    }
    case Kind::quoted_scalar: skip_quoted_scalar(); break;
    case Kind::plain_scalar: skip_plain_scalar(); break;
    default: ++at_;
  }
  if (token.kind == Kind::opening_bracket) ++open_brackets_;
  if (token.kind == Kind::closing_bracket && open_brackets_ > 0) --open_brackets_;
  token.text = input_.substr(token.offset, at_ - token.offset);
  return token;
}

bool YamlTokenizer::at_document_marker() const {
  return column() == 0 && (rest().starts_with("---") || rest().starts_with("...")) && ends_word(3);
}

bool YamlTokenizer::ends_plain_scalar() const {
  if (peek() == ':') return ends_word(1) || (open_brackets_ > 0 && text::is_one_of(peek(1), ",[]{}"));
  return at_end() || (open_brackets_ > 0 && text::is_one_of(peek(), ",?[]{}"));
}

void YamlTokenizer::move_to(std::size_t offset) {
  for (; at_ < offset; ++at_) {
    if (peek() == '\n') line_start_ = at_ + 1;
  }
}

void YamlTokenizer::skip_white_space() {
  for (skip_blanks(); peek() == '\n'; skip_blanks()) line_start_ = ++at_;
}

void YamlTokenizer::skip_rest_of_line() { at_ = std::min(input_.find('\n', at_), input_.size()); }

void YamlTokenizer::skip_to_token() {
  const std::size_t start = at_;
  for (skip_white_space(); peek() == '#'; skip_white_space()) skip_rest_of_line();
  if (line_start_ >= start && !at_end()) refuse_tab_indentation();
}

void YamlTokenizer::refuse_tab_indentation() const {
  if (const std::size_t tab = input_.substr(0, at_).find('\t', line_start_); tab != std::string_view::npos)
    refuse_yaml_tab(Locator(source_).at(tab));
}

YamlToken::Kind YamlTokenizer::kind_here() const {
  using Kind = YamlToken::Kind;
  if (at_end()) return Kind::end;
  if (at_document_marker()) return Kind::document_marker;
  const auto kind_if = [](bool holds, Kind kind) { return holds ? kind : Kind::plain_scalar; };
  switch (peek()) {
    case '%': return kind_if(column() == 0, Kind::directive);
    case '-': return kind_if(ends_word(1), Kind::dash);
    case '?': return kind_if(ends_word(1) || open_brackets_ > 0, Kind::question_mark);
    case ':': return kind_if(ends_word(1) || open_brackets_ > 0, Kind::colon);
    case '|':
    case '>': return kind_if(open_brackets_ == 0, Kind::block_scalar);
    case '[':
    case '{': return Kind::opening_bracket;
    case ']':
    case '}': return Kind::closing_bracket;
    case '\'':
    case '"': return Kind::quoted_scalar;
    case ',': return Kind::comma;
    case '&': return Kind::anchor;
    case '*': return Kind::alias;
    case '!': return Kind::tag;
    default: return Kind::plain_scalar;
  }
}

/// Where a scalar of several lines ends depends on the column of the list or map that holds it.
void YamlTokenizer::follow_indentation(YamlToken::Kind kind) {
  using Kind = YamlToken::Kind;
  if (key_ && (key_->line_start != line_start_ || kind == Kind::end)) drop_key();
  while (indent() > column() || (kind == Kind::document_marker && !indents_.empty())) indents_.pop_back();

  if (kind == Kind::dash || kind == Kind::question_mark || kind == Kind::colon) {
    const int start = key_ ? static_cast<int>(key_->offset - line_start_) : column();
    if (start > indent()) indents_.push_back(start);
    if (std::ssize(indents_) > limits::nesting)
      limits::refuse_depth(limits::nesting, "lists and maps", Locator(source_).at(at_));
    key_.reset();
  } else if (kind >= Kind::anchor && !key_) {
    key_ = {at_, line_start_, column() == indent()};
  }
}

void YamlTokenizer::drop_key() {
  if (key_ && key_->is_required) {
    refuse_no_break_space(source_, key_->offset, input_.find('\n', key_->offset));
    fail(Locator(source_).at(key_->offset), "expected 'KEY: VALUE', found a line without ': '");
  }
  key_.reset();
}

void YamlTokenizer::skip_quoted_scalar() {
  const std::size_t start = at_;
  const char quote = input_[at_++];
  while (!at_end() && !at_document_marker()) {
    const bool is_escape = rest().starts_with(quote == '"' ? "\\" : "''");
    if (!is_escape && take({&quote, 1})) return;
    move_to(at_ + (is_escape ? 2 : 1));
  }
  fail(Locator(source_).at(start), "this quote is never closed");
}

void YamlTokenizer::skip_plain_scalar() {
  while (true) {
    do {
      ++at_;
      take_while(is_yaml_name);
    } while (!ends_word(0) && !ends_plain_scalar());
    const std::size_t end = at_;
    const std::size_t last_line = line_start_;
    skip_white_space();
    const bool is_outdented = open_brackets_ == 0 && column() <= indent();
    if (ends_plain_scalar() || peek() == '#' || at_document_marker() || is_outdented) {
      at_ = end;
      line_start_ = last_line;
      return;
    }
    if (line_start_ != last_line) refuse_tab_indentation();
  }
}

}  // namespace ladon
