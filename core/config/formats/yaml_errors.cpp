#include "core/config/formats/yaml_errors.h"

#include <algorithm>

#include <fmt/format.h>
#include <yaml-cpp/exceptions.h>

#include "core/config/fail.h"

namespace ladon {

void refuse_yaml_tab(const Origin& tab) {
  fail(tab, "this line is indented with a tab", {"YAML needs spaces for indentation"});
}

void refuse_yaml_escape(const Origin& backslash) {
  fail(backslash, "this is no escape that YAML knows", {"between single quotes, a backslash is just a backslash"});
}

void refuse_no_break_space(const SourcePtr& source, std::size_t from, std::size_t to) {
  const std::size_t colon = std::string_view(source->text).substr(0, to).find(":\u00A0", from);
  if (colon == std::string_view::npos) return;
  fail(Locator(source).at(colon + 1), "a no-break space follows this ':'", {"YAML needs an ordinary space"});
}

void explain_yaml_error(const std::string& complaint, const SourcePtr& source, std::size_t offset,
                        std::size_t last_node) {
  namespace message = YAML::ErrorMsg;
  const std::string_view text = source->text;
  offset = std::min(offset, text.size());
  const Origin origin = Locator(source).at(offset);
  const std::string_view from_line = text.substr(offset + 1 - static_cast<std::size_t>(origin.column));
  const std::string_view line = from_line.substr(0, from_line.find('\n'));
  const auto is = [&](std::string_view known) { return complaint.starts_with(known); };

  if (is(message::TAB_IN_INDENTATION)) refuse_yaml_tab(origin);
  refuse_no_break_space(source, std::min(last_node, offset), offset + 2);
  if (is(message::UNKNOWN_ANCHOR)) {
    const std::string_view alias = text.substr(offset, text.find_first_of(" \t\n,]}:", offset) - offset);
    fail(origin, fmt::format("the alias '{}' has no anchor before it", alias), {"if it is text, put it in quotes"});
  }
  if (is(message::END_OF_SEQ_FLOW) || is(message::END_OF_MAP_FLOW)) {
    fail(origin, is(message::END_OF_SEQ_FLOW) ? "expected ',' or ']' in a list" : "expected ',' or '}' in a map",
         {line.find("${") != line.npos ? "between brackets, ${...} needs quotes" : ""});
  }
  if (is(message::MAP_VALUE)) {
    fail(origin, "found a ':' where no key can start",
         {"check this line's indentation, and put a value that contains ': ' in quotes"});
  }
  if (is(message::END_OF_MAP) || is(message::END_OF_SEQ)) {
    fail(origin, "this does not line up with the entries before it", {"check its indentation and its quotes"});
  }
  if (is(message::INVALID_ESCAPE) || is(message::INVALID_HEX) || is(message::INVALID_UNICODE)) {
    refuse_yaml_escape(Locator(source).at(text.rfind('\\', offset - 1)));
  }
  if (is(message::UNKNOWN_TOKEN)) fail(origin, "a value cannot start with this character", {"put it in quotes"});
  fail(origin, "invalid YAML: " + complaint);
}

}  // namespace ladon
