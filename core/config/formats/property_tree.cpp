// INI and XML, which Boost.PropertyTree parses, and the conversions to and from its tree. A ptree keeps no line
// numbers, so each reader finds them by walking the text in step with the tree.

#include <sstream>

#include <boost/property_tree/ini_parser.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/property_tree.h>

#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace pt = boost::property_tree;

constexpr std::string_view attributes_key = "<xmlattr>";
constexpr std::string_view comment_key = "<xmlcomment>";
/// Holds the text of a node that also has children.
constexpr const char* text_key = "_text_";

bool is_between(std::string_view text, char first, char last) {
  return text.size() >= 2 && text.front() == first && text.back() == last;
}

/// These formats have only text. It is typed as an override is, with quotes to keep it a string.
Value typed(std::string_view data, const Origin& origin) {
  const std::string_view text = text::trim(data);
  Value value = python::read_word(text);
  if (is_between(text, '"', '"') || is_between(text, '\'', '\'')) value = text.substr(1, text.size() - 2);
  if (is_between(text, '[', ']')) {
    try {
      value = parse_yaml(std::string(text));
    } catch (const ConfigError&) {  // Such as "[a-z]+[0-9]", which is text after all.
      value = text;
    }
  }
  set_origins(value, origin);
  return value;
}

/// Converts a ptree in pre-order. `origins`, when there are any, holds one for each child that is not an attribute.
class Converter {
 public:
  explicit Converter(std::vector<Origin> origins = {}) : origins_(std::move(origins)) {}

  Value convert(const pt::ptree& tree, const Origin& origin) {
    const limits::Level level(depth_, limits::nesting, "elements", origin);
    Map map;
    for (const auto& [name, child] : tree) {
      if (name == comment_key) continue;
      if (name == attributes_key) {
        for (const auto& [attribute, content] : child) add(map, attribute, typed(content.data(), origin), false);
      } else {
        const Origin at = next_ < origins_.size() ? origins_[next_++] : origin;
        const auto [first, last] = tree.equal_range(name);
        add(map, name, convert(child, at), name.empty() || std::next(first) != last);
      }
    }
    if (map.empty()) return typed(tree.data(), origin);
    if (!text::trim(tree.data()).empty()) add(map, text_key, typed(tree.data(), origin), false);

    Value value = map.size() == 1 && map.contains("") ? *map.find("") : Value(std::move(map));
    value.set_origin(origin);
    return value;
  }

 private:
  static void add(Map& map, const std::string& name, Value value, bool repeated) {
    Value* present = map.find(name);
    if (present != nullptr && !(repeated && present->is_list())) {
      fail(value.origin(), fmt::format("the key '{}' is given twice", name));
    }
    if (present != nullptr) return present->edit_list().push_back(std::move(value));
    const Origin origin = value.origin();
    Value key = name;
    key.set_origin(origin);
    map.set(std::move(key), repeated ? Value(List{std::move(value)}) : std::move(value)).set_origin(origin);
  }

  std::vector<Origin> origins_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

template <class Parse>
pt::ptree parse(const SourcePtr& source, std::string_view format, Parse parse_stream) {
  std::istringstream stream(source->text);
  stream.imbue(std::locale::classic());
  pt::ptree tree;
  try {
    parse_stream(stream, tree);
  } catch (const pt::file_parser_error& error) {
    fail({source, static_cast<int>(error.line())}, fmt::format("invalid {}: {}", format, error.message()));
  }
  return tree;
}

/// An INI value without the comment that may follow it after a blank, or the no-break spaces of pasted text.
std::string ini_value(const std::string& data) {
  constexpr std::string_view no_break_space = "\u00A0";
  std::string_view value = data;
  while (value.starts_with(no_break_space)) value = text::trim(value.substr(no_break_space.size()));
  const bool is_quoted = !value.empty() && text::is_one_of(value[0], "\"'");
  for (std::size_t at = is_quoted ? value.find(value[0], 1) : 1; at < value.size(); ++at) {
    if (text::is_one_of(value[at], ";#") && text::is_blank(value[at - 1])) value = value.substr(0, at);
  }
  return std::string(value);
}

/// The map at the dotted `path` below `root`, which is created if need be.
Map& section(Value& root, std::span<const std::string> path, const Origin& origin) {
  if (path.size() >= limits::nesting) limits::refuse_depth(limits::nesting, "sections", origin);
  Value* node = &root;
  for (const std::string& step : path) {
    Value key = step;
    key.set_origin(origin);
    Map& map = node->edit_map();
    node = map.find(key);
    if (node == nullptr) (node = &map.set(key, Map()))->set_origin(origin);
    if (!node->is_map()) fail(origin, fmt::format("'{}' is used both as a key and as a section", step));
  }
  return node->edit_map();
}

/// Where each element starts. It also bounds the nesting, since Boost's parser recurses without a limit, and checks
/// the names in closing tags, which Boost's does not.
std::vector<Origin> find_elements(const SourcePtr& source) {
  const std::string_view text = source->text;
  const auto past = [&](std::string_view closer, std::size_t from) {
    const std::size_t at = text.find(closer, from);
    return at == text.npos ? text.size() : at + closer.size();
  };
  const auto name_at = [&](std::size_t at) { return text.substr(at, text.find_first_of(" \t\n/>?", at) - at); };

  Locator locator(source);
  std::vector<Origin> origins;
  std::vector<std::string_view> open;
  for (std::size_t at = text.find('<'); at < text.size(); at = text.find('<', at)) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("<!--")) {
      at = past("-->", at + 4);
    } else if (rest.starts_with("<![CDATA[")) {
      at = past("]]>", at);
    } else if (rest.starts_with("<?")) {
      at = past("?>", at + 2);
    } else if (rest.starts_with("<!")) {
      const std::size_t end = past(">", at);
      if (text::is_one_of('[', text.substr(at, end - at)))
        fail(locator.at(at), "XML declarations of entities are not supported");
      at = end;
    } else if (rest.starts_with("</")) {
      if (open.empty() || open.back() != name_at(at + 2)) {
        fail(locator.at(at), open.empty() ? "invalid XML: this tag closes nothing"
                                          : fmt::format("invalid XML: expected </{}>", open.back()));
      }
      open.pop_back();
      at = past(">", at);
    } else {
      origins.push_back(locator.at(at));
      open.push_back(name_at(at + 1));
      if (open.size() >= limits::nesting) limits::refuse_depth(limits::nesting, "elements", origins.back());
      for (at += 1 + open.back().size(); at < text.size() && text[at] != '>';) {
        at = text::is_one_of(text[at], "\"'") ? past(text.substr(at, 1), at + 1) : at + 1;
      }
      if (text[at - 1] == '/') open.pop_back();
    }
  }
  return origins;
}

}  // namespace

Value read_ini(const SourcePtr& source) {
  const pt::ptree tree = parse(source, "INI", [](std::istream& in, pt::ptree& out) { pt::read_ini(in, out); });
  Value root = Map();
  root.set_origin({source, 1});
  std::vector<std::string> path;
  auto next_top = tree.begin();
  std::optional<pt::ptree::const_iterator> next_in_section;
  bool section_opens = false;

  int number = 0;
  for (const std::string& full_line : text::split(source->text, '\n')) {
    const Origin origin{source, ++number};
    const std::string_view line = text::trim(full_line);
    if (line.empty() || text::is_one_of(line[0], ";#")) continue;
    limits::check_steps(line.substr(0, line.find('=')), origin);
    if (line[0] == '[') {
      path = text::split(text::trim(line.substr(1, line.find(']') - 1)), '.');
      section(root, path, origin);
      section_opens = true;  // Boost drops a section that stays empty, so it is looked up at its first key.
      continue;
    }
    if (std::exchange(section_opens, false)) next_in_section = (next_top++)->second.begin();
    const auto& [name, content] = next_in_section ? *(*next_in_section)++ : *next_top++;

    std::vector<std::string> steps = path;
    for (std::string& step : text::split(name, '.')) steps.push_back(std::move(step));
    Value key = steps.back();
    key.set_origin(origin);
    Map& map = section(root, std::span(steps).first(steps.size() - 1), origin);
    if (map.contains(key)) fail(origin, fmt::format("the key '{}' is given twice", text::join(steps, ".")));
    map.set(std::move(key), typed(ini_value(content.data()), origin));
  }
  return root;
}

Value read_xml(const SourcePtr& source) {
  Converter converter(find_elements(source));
  const pt::ptree tree = parse(
      source, "XML", [](std::istream& in, pt::ptree& out) { pt::read_xml(in, out, pt::xml_parser::no_comments); });
  if (tree.empty()) return nullptr;

  // XML demands one element around everything, whose name is no part of the config.
  Value document = converter.convert(tree, {source, 1});
  if (tree.size() > 1 || !document.is_map()) return document;
  const Value& content = document.map().begin()->value;
  return content.is_map() ? content : content == "" ? Value() : document;
}

Value from_ptree(const pt::ptree& tree) {
  return tree.empty() && tree.data().empty() ? Map() : Converter().convert(tree, {});
}

pt::ptree to_ptree(const Value& value) {
  pt::ptree tree;
  if (value.is_list()) {
    for (const Value& element : value.list()) tree.push_back({"", to_ptree(element)});
  } else if (value.is_map()) {
    for (const auto& [key, child] : value.map()) tree.push_back({python::str(key), to_ptree(child)});
  } else if (value.is_string()) {
    tree.data() = value.string();
  } else {
    tree.data() = value.is_null() ? "null" : value.is_bool() ? text::lower(python::str(value)) : python::str(value);
  }
  return tree;
}

}  // namespace ladon
