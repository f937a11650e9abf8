// Builds a Value from yaml-cpp's events, with the types that PyYAML would give.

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
#include "core/config/formats/yaml_corrections.h"
#include "core/config/formats/yaml_errors.h"
#include "core/config/formats/yaml_scalar.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr std::string_view standard_prefix = "tag:yaml.org,2002:";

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

class YamlHandler final : public YAML::EventHandler {
 public:
  YamlHandler(SourcePtr source, const CorrectedYaml& corrected, Tags tags)
      : source_(std::move(source)), corrected_(corrected), tags_(tags) {}

  Value take_document() { return builder_.take_root(); }
  /// Where a mark of yaml-cpp's is in the source.
  std::size_t offset_of(const YAML::Mark& mark) const {
    return corrected_.source_offset(static_cast<std::size_t>(std::max(mark.pos, 0)));
  }
  /// Where the last node so far starts.
  std::size_t last_offset() const { return offset_of(last_); }
  std::size_t document_offset() const { return offset_of(document_start_); }

  void OnDocumentStart(const YAML::Mark& mark) override { document_start_ = mark; }
  void OnDocumentEnd() override {}

  void OnAnchor(const YAML::Mark& mark, const std::string& name) override {
    if (!anchor_names_.insert(name).second) fail(origin(mark), fmt::format("the anchor '&{}' is defined twice", name));
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(located(nullptr, mark), anchor); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (anchor >= anchors_.size() || !anchors_[anchor]) fail(origin(mark), "an alias stands inside what it refers to");
    budget_.charge(*anchors_[anchor], builder_.depth(), origin(mark));
    builder_.add(builder_.expects_key() ? located(*anchors_[anchor], mark) : *anchors_[anchor]);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& reading) override {
    const std::string content = corrected_.scalar(offset_of(mark), reading);
    if (tag == yaml_scalar::plain_tag && (content == "<<" || content == "=")) {
      if (!builder_.expects_key()) fail(origin(mark), fmt::format("YAML reserves '{}'", content), {"put it in quotes"});
      if (content == "<<") return builder_.add(located(content, mark), TreeBuilder::Key::merge);
    }
    add(located(scalar(mark, short_tag(tag), content), mark), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(located(List(), mark), short_tag(tag), "!!seq", anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(located(Map(), mark), short_tag(tag), "!!map", anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YAML::anchor_t anchor;
    Value (*convert)(const Value& list);  ///< Null for a container that stays as it is.
  };

  Origin origin(const YAML::Mark& mark) const {
    const std::size_t line_start = corrected_.source_offset(static_cast<std::size_t>(mark.pos - mark.column));
    return {source_, mark.line + 1, static_cast<int>(offset_of(mark) - line_start) + 1};
  }

  Value located(Value value, const YAML::Mark& mark) {
    last_ = mark;
    value.set_origin(origin(mark));
    return value;
  }

  bool declares_type(std::string_view tag) const { return tags_ == Tags::types && tag.size() > 1 && tag[1] != '!'; }

  Value scalar(const YAML::Mark& mark, const std::string& tag, const std::string& content) const {
    if (tag == yaml_scalar::quoted_tag || tag == "!!str") return content;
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

  void open(Value container, const std::string& tag, std::string_view own_tag, YAML::anchor_t anchor) {
    Open opened{anchor, nullptr};
    if (declares_type(tag)) {
      container.set_type(std::make_shared<Type>(declared_type(tag.substr(1))));
    } else if (container.is_list() && is_path_tag(tag)) {
      opened.convert = joined_path;
    } else if (container.is_list() && (tag == "!!omap" || tag == "!!pairs")) {
      opened.convert = as_pairs;
    } else if (tag != yaml_scalar::plain_tag && tag != own_tag) {
      refuse_tag(container.origin(), tag);
    }
    builder_.open(std::move(container));
    open_.push_back(opened);
  }

  void close() {
    const Open finished = open_.back();
    open_.pop_back();
    Value container = builder_.close();
    add(finished.convert != nullptr ? finished.convert(container) : std::move(container), finished.anchor);
  }

  /// PyYAML makes a tuple of each entry of an ordered map, and OmegaConf a list of that.
  static Value as_pairs(const Value& entries) {
    Value pairs = entries;
    for (Value& entry : pairs.edit_list()) {
      if (!entry.is_map() || entry.map().size() != 1) fail(entry.origin(), "expected one 'KEY: VALUE' in this entry");
      const auto [key, value] = *entry.map().begin();
      entry = List{key, value};
      entry.set_origin(key.origin());
    }
    return pairs;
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
  const CorrectedYaml& corrected_;
  Tags tags_;
  TreeBuilder builder_;
  YAML::Mark document_start_;
  YAML::Mark last_;
  std::vector<Open> open_;
  std::vector<std::optional<Value>> anchors_;
  std::set<std::string> anchor_names_;
  limits::Budget budget_{"aliases"};
};

Value read_document(YamlHandler& handler, const SourcePtr& source, const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  parser.HandleNextDocument(handler);
  Value document = handler.take_document();
  // One empty document may follow, since some people close a file with "---".
  for (int extra = 0; parser.HandleNextDocument(handler); ++extra) {
    const bool is_marked = std::string_view(source->text).substr(handler.document_offset()).starts_with("---");
    if (extra > 0 || !is_marked || !handler.take_document().is_null()) {
      fail(Locator(source).at(handler.document_offset()),
           is_marked ? "expected the end of the file, found another YAML document"
                     : "this does not line up with the entries before it",
           {is_marked ? "" : "check its indentation and its quotes"});
    }
  }
  return document;
}

}  // namespace

Value read_yaml(const SourcePtr& source, Tags tags) {
  const CorrectedYaml corrected = correct_yaml(source);
  YamlHandler handler(source, corrected, tags);
  try {
    return read_document(handler, source, corrected.text);
  } catch (const YAML::Exception& error) {
    explain_yaml_error(error.msg, source, handler.offset_of(error.mark), handler.last_offset());
  }
}

}  // namespace ladon
