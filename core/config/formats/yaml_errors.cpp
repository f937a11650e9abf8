#include "core/config/formats/yaml_errors.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/formats/yaml_corrections.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// Finds the quote that is still open at the end of `text`. It is the last of its kind, and starts a value after
/// `from`.
std::size_t find_open_quote(std::string_view text, std::size_t from) {
  std::size_t first = text.size();
  for (const char quote : {'"', '\''}) {
    const std::size_t at = text.rfind(quote);
    if (at != text.npos && at >= from && (at == 0 || text::is_one_of(text[at - 1], " \n[{,")))
      first = std::min(first, at);
  }
  return first;
}

}  // namespace

void explain_yaml_error(const YAML::Exception& error, const SourcePtr& source, std::size_t last_node) {
  namespace message = YAML::ErrorMsg;
  const std::string_view text = source->text;
  const std::size_t offset = std::min<std::size_t>(std::max(error.mark.pos, 0), text.size());
  const Origin origin = Locator(source).at(offset);
  const std::string_view from_line = text.substr(offset + 1 - static_cast<std::size_t>(origin.column));
  const std::string_view line = from_line.substr(0, from_line.find('\n'));
  const auto is = [&](std::string_view known) { return error.msg.starts_with(known); };

  yaml_corrections::refuse_tab_indentation(origin, offset);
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

}  // namespace ladon
