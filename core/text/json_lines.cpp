#include "core/text/json_lines.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::text {

std::optional<nlohmann::json> JsonLinesReader::next() {
  while (const std::optional<Line> line = lines_.next()) {
    const std::string_view json = without_byte_order_mark(line->text);
    if (!std::ranges::all_of(json, is_blank)) return parse_object(json);
  }
  return std::nullopt;
}

std::string JsonLinesReader::place() const { return fmt::format("{}:{}", lines_.name(), lines_.number()); }

nlohmann::json JsonLinesReader::parse_object(std::string_view line) const {
  nlohmann::json object;
  try {
    object = nlohmann::json::parse(line);
  } catch (const nlohmann::json::parse_error& error) {
    // The library's message is "... while parsing WHAT - REASON; last read: TEXT", and TEXT can be a whole document.
    std::string_view reason = error.what();
    if (const std::size_t dash = reason.find(" - "); dash != std::string_view::npos) reason.remove_prefix(dash + 3);
    reason = reason.substr(0, reason.find("; last read"));
    throw ReadError(fmt::format("{}: malformed JSON at byte {}: {}", place(), error.byte, reason));
  } catch (const nlohmann::json::out_of_range&) {
    throw ReadError(place() + ": a number is too large");
  }
  if (!object.is_object()) {
    throw ReadError(fmt::format("{}: expected a JSON object, found {}", place(), object.type_name()));
  }
  return object;
}

}  // namespace ladon::text
