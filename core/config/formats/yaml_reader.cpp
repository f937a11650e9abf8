// The only file that parses YAML. It takes yaml-cpp's events, and makes up for where yaml-cpp differs from PyYAML.

#include <algorithm>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/binary.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <ladon/type.h>

#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/formats/tree_builder.h"
#include "core/config/formats/yaml_scalar.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr std::string_view standard_prefix = "tag:yaml.org,2002:";
/// Stands for a comment's words. YAML does not allow it in a file.
constexpr char cut_mark = '\x01';

std::string short_tag(std::string_view tag) {
  return tag.starts_with(standard_prefix) ? "!!" + std::string(tag.substr(standard_prefix.size())) : std::string(tag);
}

bool is_path_tag(std::string_view tag) {
  return tag == "!!python/object/apply:pathlib.Path" || tag == "!!python/object/apply:pathlib.PosixPath";
}

/// bool, int, float, str, record, list, map, list:TYPE, map:TYPE or choice:A/B, and `?` after it to allow null.
Type declared_type(std::string_view tag) {
  if (tag.ends_with('?')) return declared_type(tag.substr(0, tag.size() - 1)).or_null();
  if (tag.starts_with("list:")) return Type::list_of(declared_type(tag.substr(5)));
  if (tag.starts_with("map:")) return Type::map_of(declared_type(tag.substr(4)));
  if (tag.starts_with("choice:")) return {.kind = Type::Kind::choice, .choices = text::split(tag.substr(7), '/')};
  for (const auto& [name, kind] :
       {std::pair("bool", Type::Kind::boolean), std::pair("int", Type::Kind::integer),
        std::pair("float", Type::Kind::real), std::pair("str", Type::Kind::string), std::pair("list", Type::Kind::list),
        std::pair("map", Type::Kind::map), std::pair("record", Type::Kind::record)}) {
    if (tag == name) return {.kind = kind};
  }
  throw std::logic_error(fmt::format("a built-in config declares the unknown type '{}'", tag));
}

/// yaml-cpp writes the escapes \N and \_ as single Latin-1 bytes. The source itself is known to be valid UTF-8.
std::string repair_escapes(const std::string& scalar) {
  if (text::find_invalid_utf8(scalar) == std::string::npos) return scalar;
  std::string out;
  for (std::size_t at = 0; at < scalar.size();) {
    const char32_t point = text::next_code_point(scalar, at);
    text::append_utf8(out, point == text::invalid ? scalar[at - 1] & 0xFF : point);
  }
  return out;
}

/// Blank lines before a closing quote are line breaks of the text. yaml-cpp keeps one of them: two after an escape,
/// and none if there is nothing else. The scalar, with any anchor and tag, starts at `at`.
std::string lost_line_breaks(std::string_view text, std::size_t at, const std::string& content) {
  constexpr std::string_view space = " \t\n";
  if (!content.empty() && !content.ends_with('\n')) return "";
  while (at < text.size() && text::is_one_of(text[at], "&!"))
    at = text.find_first_not_of(space, text.find_first_of(space, at));
  if (at >= text.size() || !text::is_one_of(text[at], "'\"")) return "";

  const char quote = text[at++];
  int lost = -1;  // The first line break only folds.
  while (at < text.size()) {
    const bool is_escape = text.substr(at).starts_with(quote == '"' ? "\\" : "''");
    if (!is_escape && text[at] == quote) break;
    if (!text::is_one_of(text[at], space)) lost = is_escape ? -3 : -2;
    if (text[at] == '\n') ++lost;
    at += is_escape ? 2 : 1;
  }
  return std::string(static_cast<std::size_t>(std::max(lost, 0)), '\n');
}

/// yaml-cpp lets some tabs pass, and blames others on something else.
void check_indentation(const Origin& origin, std::string_view text, std::size_t offset) {
  if (offset > text.size()) return;
  const std::size_t start = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  const std::size_t tab = text.find_first_not_of(' ', start);
  if (tab == text.npos || text[tab] != '\t' || text.find_first_not_of(" \t", tab) == text.npos) return;
  fail({origin.source, origin.line, static_cast<int>(tab - start + 1)}, "this line is indented with a tab",
       {"YAML needs spaces for indentation"});
}

class YamlHandler final : public YAML::EventHandler {
 public:
  /// `text` is what the parser reads, which has the source's nodes at their lines and columns.
  YamlHandler(SourcePtr source, std::string_view text, Tags tags)
      : source_(std::move(source)), text_(text), tags_(tags) {}

  Value take_document() { return builder_.take_root(); }
  /// Where the last node so far starts.
  std::size_t last_offset() const { return static_cast<std::size_t>(last_.pos); }
  const Origin& document_start() const { return document_start_; }
  bool has_seen_cut_comment() const { return has_seen_cut_comment_; }

  void OnDocumentStart(const YAML::Mark& mark) override { document_start_ = origin(mark); }
  void OnDocumentEnd() override {}

  void OnAnchor(const YAML::Mark& mark, const std::string& name) override {
    if (!anchor_names_.insert(name).second) fail(origin(mark), fmt::format("the anchor '&{}' is defined twice", name));
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp takes a last line without a colon for a key, and puts the null that it makes up where that key is.
    const Value* key = builder_.pending_key();
    if (key != nullptr && open_.back().is_block && mark.pos == last_.pos) {
      fail(key->origin(), "expected 'KEY: VALUE', found a line without ': '");
    }
    add(located(nullptr, mark), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (anchor >= anchors_.size() || !anchors_[anchor]) fail(origin(mark), "an alias stands inside what it refers to");
    budget_.charge(*anchors_[anchor], builder_.depth(), origin(mark));
    builder_.add(builder_.expects_key() ? located(*anchors_[anchor], mark) : *anchors_[anchor]);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& content) override {
    if (text::is_one_of(cut_mark, content)) has_seen_cut_comment_ = true;
    if (tag == yaml_scalar::plain_tag && (content == "<<" || content == "=")) {
      if (!builder_.expects_key()) fail(origin(mark), fmt::format("YAML reserves '{}'", content), {"put it in quotes"});
      if (content == "<<") return builder_.add(located(content, mark), TreeBuilder::Key::merge);
    }
    add(located(scalar(mark, short_tag(tag), content), mark), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(located(List(), mark), short_tag(tag), "!!seq", anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(located(Map(), mark), short_tag(tag), "!!map", anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YAML::anchor_t anchor;
    bool is_path;
    bool is_block;
  };

  Origin origin(const YAML::Mark& mark) const { return {source_, mark.line + 1, mark.column + 1}; }

  Value located(Value value, const YAML::Mark& mark) {
    if (mark.line != last_.line) check_indentation(origin(mark), text_, static_cast<std::size_t>(mark.pos));
    last_ = mark;
    value.set_origin(origin(mark));
    return value;
  }

  bool declares_type(std::string_view tag) const { return tags_ == Tags::types && tag.size() > 1 && tag[1] != '!'; }

  Value scalar(const YAML::Mark& mark, const std::string& tag, const std::string& content) const {
    if (tag == yaml_scalar::quoted_tag || tag == "!!str")
      return repair_escapes(content) + lost_line_breaks(text_, static_cast<std::size_t>(mark.pos), content);
    if (tag == "!!null") return nullptr;
    if (tag == "!!binary") {
      const std::vector<unsigned char> bytes = YAML::DecodeBase64(content);
      return Bytes{{bytes.begin(), bytes.end()}};
    }

    std::optional<Value> value;
    if (tag == yaml_scalar::plain_tag || declares_type(tag)) {
      value = yaml_scalar::read(content);
    } else if (tag == "!!bool") {
      value = yaml_scalar::read_bool(content);
    } else if (tag == "!!int") {
      value = yaml_scalar::read_int(content);
    } else if (tag == "!!float") {
      value = yaml_scalar::read_float(content);
    } else {
      refuse_tag(origin(mark), tag);
    }
    if (!value) {
      fail(origin(mark), fmt::format("'{}' is not a valid {}", text::shorten(content, 40),
                                     tag == yaml_scalar::plain_tag ? "number; put it in quotes if it is text" : tag));
    }
    if (declares_type(tag)) value->set_type(std::make_shared<Type>(declared_type(tag.substr(1))));
    return std::move(*value);
  }

  [[noreturn]] static void refuse_tag(const Origin& at, std::string_view tag) {
    fail(at, fmt::format("the tag '{}' is not supported here", text::shorten(tag, 80)),
         {"if the '!' is part of the text, put the value in quotes"});
  }

  void open(Value container, const std::string& tag, std::string_view own_tag, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    const bool is_path = container.is_list() && is_path_tag(tag);
    if (declares_type(tag)) {
      container.set_type(std::make_shared<Type>(declared_type(tag.substr(1))));
    } else if (tag != yaml_scalar::plain_tag && tag != yaml_scalar::quoted_tag && tag != own_tag && !is_path) {
      refuse_tag(container.origin(), tag);
    }
    builder_.open(std::move(container));
    open_.push_back({anchor, is_path, style == YAML::EmitterStyle::Block});
  }

  void close() {
    const Open finished = open_.back();
    open_.pop_back();
    Value container = builder_.close();
    add(finished.is_path ? joined_path(container) : std::move(container), finished.anchor);
  }

  /// OmegaConf saves a pathlib.Path as the list of its parts.
  static Value joined_path(const Value& parts) {
    std::filesystem::path path;
    for (const Value& part : parts.list()) {
      if (!part.is_string()) fail(part.origin(), "expected a part of a path, found " + found(part));
      path /= part.string();
    }
    Value joined = path.string();
    joined.set_origin(parts.origin());
    return joined;
  }

  void add(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      anchors_.resize(std::max<std::size_t>(anchors_.size(), anchor + 1));
      anchors_[anchor] = value;
    }
    builder_.add(std::move(value));
  }

  SourcePtr source_;
  std::string_view text_;
  Tags tags_;
  TreeBuilder builder_;
  Origin document_start_;
  YAML::Mark last_;
  bool has_seen_cut_comment_ = false;
  std::vector<Open> open_;
  std::vector<std::optional<Value>> anchors_;
  std::set<std::string> anchor_names_;
  limits::Budget budget_{"aliases"};
};

/// Refuses what yaml-cpp would let through or choke on.
void check_characters(const SourcePtr& source) {
  // yaml-cpp reads a flow collection to its end before it reports any of it, so the builder's limit would come too
  // late. Brackets in strings and comments count here too, hence the wide margin.
  constexpr int most_open_brackets = 100'000;
  int open_brackets = 0;
  for (std::size_t at = 0; at < source->text.size();) {
    const std::size_t start = at;
    const char32_t c = text::next_code_point(source->text, at);
    if ((c < ' ' && c != '\t' && c != '\n') || (c >= 0x7F && c < 0xA0 && c != 0x85) || c == 0xFFFE || c == 0xFFFF) {
      fail(Locator(source).at(start),
           fmt::format("YAML does not allow the character U+{:04X}", static_cast<unsigned>(c)),
           {"write it as an escape between double quotes"});
    }
    if (c == ']' || c == '}') open_brackets = std::max(open_brackets - 1, 0);
    if ((c == '[' || c == '{') && ++open_brackets > most_open_brackets) {
      limits::refuse_depth(limits::nesting, "lists and maps", Locator(source).at(start));
    }
  }
}

/// yaml-cpp accepts an unclosed quote when only blank lines follow it. A closing comment makes it notice.
std::string with_closing_comment(std::string text) {
  const std::size_t last = text.find_last_not_of(" \t");
  if (last != std::string::npos && text[last] == '\n') text.replace(last + 1, std::string::npos, "#");
  return text;
}

/// The quote that is still open at the end of `text`: the last of its kind, and one that starts a value after `from`.
std::size_t find_open_quote(std::string_view text, std::size_t from) {
  std::size_t first = text.size();
  for (const char quote : {'"', '\''}) {
    const std::size_t at = text.rfind(quote);
    if (at != text.npos && at >= from && (at == 0 || text::is_one_of(text[at - 1], " \n[{,")))
      first = std::min(first, at);
  }
  return first;
}

/// yaml-cpp's complaint in plain words, with the likely cause.
[[noreturn]] void explain(const YAML::Exception& error, const SourcePtr& source, std::size_t last_node) {
  namespace message = YAML::ErrorMsg;
  const std::string_view text = source->text;
  const std::size_t offset = std::min<std::size_t>(std::max(error.mark.pos, 0), text.size());
  const Origin origin = Locator(source).at(offset);
  const std::string_view from_line = text.substr(offset + 1 - static_cast<std::size_t>(origin.column));
  const std::string_view line = from_line.substr(0, from_line.find('\n'));
  const auto is = [&](std::string_view known) { return error.msg.starts_with(known); };

  check_indentation(origin, text, offset);
  if (const std::size_t at = text.substr(0, offset + 2).find(":\u00A0", std::min(last_node, offset)); at != text.npos) {
    fail(Locator(source).at(at + 1), "a no-break space follows this ':'", {"YAML needs an ordinary space"});
  }
  if (is(message::UNKNOWN_ANCHOR)) {
    const std::string_view alias = text.substr(offset, text.find_first_of(" \t\n,]}", offset) - offset);
    fail(origin, fmt::format("the alias '{}' has no anchor before it", alias), {"if it is text, put it in quotes"});
  }
  if (is(message::EOF_IN_SCALAR) || is(message::DOC_IN_SCALAR)) {
    fail(Locator(source).at(find_open_quote(text.substr(0, offset), last_node)), "this quote is never closed");
  }
  if (is(message::END_OF_SEQ_FLOW) || is(message::END_OF_MAP_FLOW)) {
    const bool unquoted = line.find("${") != line.npos || line.find("???") != line.npos;
    fail(origin, is(message::END_OF_SEQ_FLOW) ? "expected ',' or ']' in a list" : "expected ',' or '}' in a map",
         {unquoted ? "between brackets, ${...} and ??? need quotes" : ""});
  }
  if (is(message::MAP_VALUE)) {
    fail(origin, "found a ':' where no key can start",
         {"check this line's indentation, and put a value that contains ': ' in quotes"});
  }
  if (is(message::END_OF_MAP) || is(message::END_OF_SEQ)) {
    fail(origin, "this does not line up with the entries before it", {"check its indentation and its quotes"});
  }
  if (is(message::INVALID_ESCAPE) || is(message::INVALID_HEX) || is(message::INVALID_UNICODE)) {
    fail(Locator(source).at(text.rfind('\\', offset - 1)), "this is no escape that YAML knows",
         {"between single quotes, a backslash is just a backslash"});
  }
  if (is(message::UNKNOWN_TOKEN)) fail(origin, "a value cannot start with this character", {"put it in quotes"});
  fail(origin, "invalid YAML: " + error.msg);
}

/// Replaces the words of each line that looks like a comment.
std::string cut_comments(std::string_view text) {
  std::string cut;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    const std::size_t first = line.find_first_not_of(' ');
    const bool is_comment = first != line.npos && line[first] == '#';
    cut += is_comment ? line.substr(0, first + 1) : line;
    if (is_comment) cut += cut_mark;
    if (line.size() < text.size()) cut += '\n';
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return cut;
}

Value read_document(YamlHandler& handler, const SourcePtr& source, const std::string& text) {
  std::istringstream stream(with_closing_comment(text));
  YAML::Parser parser(stream);
  parser.HandleNextDocument(handler);
  Value document = handler.take_document();
  // One empty document may follow, since some people close a file with "---".
  for (int extra = 0; parser.HandleNextDocument(handler); ++extra) {
    if (extra > 0 || !handler.take_document().is_null()) {
      fail(handler.document_start(), "expected the end of the file, found another YAML document");
    }
  }
  // yaml-cpp takes these for the directives of a document that never comes.
  if (const std::size_t at = text.find("\n%", handler.last_offset()); at != std::string::npos) {
    fail(Locator(source).at(at + 1), "a line cannot start with '%'", {"put the key in quotes"});
  }
  return document;
}

/// yaml-cpp spends a third of its time on the comments of a well-documented tree. Empty if one of those lines turns
/// out to be part of a string, or if there is a fault, which is for the whole text to explain.
std::optional<Value> read_without_comments(const SourcePtr& source, Tags tags) try {
  const std::string text = cut_comments(source->text);
  if (text.size() >= source->text.size()) return std::nullopt;
  YamlHandler handler(source, text, tags);
  Value document = read_document(handler, source, text);
  return handler.has_seen_cut_comment() ? std::nullopt : std::optional(std::move(document));
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace

Value read_yaml(const SourcePtr& source, Tags tags) {
  check_characters(source);
  if (std::optional<Value> document = read_without_comments(source, tags)) return std::move(*document);
  YamlHandler handler(source, source->text, tags);
  try {
    return read_document(handler, source, source->text);
  } catch (const YAML::Exception& error) {
    explain(error, source, handler.last_offset());
  }
}

}  // namespace ladon
