#include "plugins/torch/json_lines.h"

#include <fmt/format.h>

#include <ladon/error.h>

namespace ladon {

void refuse_wide_text(std::string_view content, const std::string& source) {
  if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF") ||
      content.substr(0, 2).find('\0') != content.npos)
    throw Error(fmt::format("{}: the file is UTF-16 or UTF-32; save it as UTF-8", source));
}

nlohmann::json parse_json_line(std::string_view line) {
  nlohmann::json object;
  try {
    object = nlohmann::json::parse(line);
  } catch (const nlohmann::json::parse_error& error) {
    // The library's text runs "... while parsing WHAT - REASON; last read: ...", which can quote a whole context.
    std::string_view reason = error.what();
    if (const std::size_t dash = reason.find(" - "); dash != std::string_view::npos) reason.remove_prefix(dash + 3);
    throw Error(fmt::format("malformed JSON at byte {}: {}", error.byte, reason.substr(0, reason.find("; last read"))));
  } catch (const nlohmann::json::out_of_range&) {
    throw Error("a number is too large");
  }
  if (!object.is_object()) throw Error(fmt::format("expected a JSON object, found {}", object.type_name()));
  return object;
}

}  // namespace ladon
