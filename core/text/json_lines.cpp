#include "core/text/json_lines.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::text {
namespace {

/// The length of the JSON string that `json` starts with, or of all of `json` if the string is not closed.
std::size_t string_length(std::string_view json) {
  for (std::size_t at = 1; at < json.size(); at += json[at] == '\\' ? 2 : 1) {
    if (json[at] == '"') return at + 1;
  }
  return json.size();
}

std::string with_null_for_non_finite(std::string_view json) {
  std::string plain;
  while (!json.empty()) {
    std::string_view taken = json.substr(0, json[0] == '"' ? string_length(json) : 1);
    std::string_view written = taken;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (json.starts_with(word)) std::tie(taken, written) = std::pair(word, "null");
    }
    plain += written;
    json.remove_prefix(taken.size());
  }
  return plain;
}

}  // namespace

std::optional<nlohmann::json> JsonLinesReader::next() {
  if (state_ == State::start && skip_blanks()) {
    state_ = rest_.starts_with('[') ? State::in_array : State::lines;
    if (state_ == State::in_array) rest_.remove_prefix(1);
  }
  const bool has_more = skip_blanks();
  if (state_ == State::in_array && has_more && rest_.starts_with(']')) {
    rest_.remove_prefix(1);
    state_ = State::after_array;
    return next();
  }
  if (!has_more && state_ != State::in_array) return std::nullopt;
  if (state_ == State::after_array) {
    throw ReadError(fmt::format("{}:{}: there is text after the end of the array", lines_.name(), lines_.number()));
  }
  object_line_ = lines_.number();
  if (state_ == State::lines) {
    while (read_on()) continue;
    return parse_object(trim(std::exchange(rest_, {})));
  }
  ++elements_;
  return parse_object(take_element());
}

std::string JsonLinesReader::place() const {
  const std::string line = fmt::format("{}:{}", lines_.name(), object_line_);
  return elements_ == 0 ? line : fmt::format("{} (element {})", line, elements_);
}

bool JsonLinesReader::skip_blanks() {
  // Blanks at the end of a piece may lie within a string.
  while (trim(rest_).empty()) {
    const bool starts_line = !lines_.is_within_line();
    const std::optional<Line> line = lines_.next_piece();
    rest_ = !line ? "" : starts_line ? without_byte_order_mark(line->text) : line->text;
    if (!line) return false;
  }
  rest_.remove_prefix(static_cast<std::size_t>(trim(rest_).data() - rest_.data()));
  if (!lines_.is_within_line()) rest_ = trim(rest_);
  return true;
}

bool JsonLinesReader::read_on() {
  if (!lines_.is_within_line()) return false;
  std::string joined(rest_);
  joined += lines_.next_piece(std::max(LineReader::usual_piece, rest_.size()))->text;
  joined_ = std::move(joined);
  rest_ = joined_;
  return true;
}

std::string JsonLinesReader::take_element() {
  std::string element;
  for (std::ptrdiff_t depth = 0;;) {
    if (rest_.empty() && !read_on()) {
      if (!skip_blanks()) throw ReadError(place() + ": the file ends before the array is closed");
      element += '\n';
    }
    const char first = rest_[0];
    const std::string_view token = rest_.substr(0, first == '"' ? string_length(rest_) : 1);
    if (first == '"' && token.size() == rest_.size() && read_on()) continue;
    rest_.remove_prefix(token.size());
    if (depth <= 0 && is_one_of(first, ",]")) {
      if (first == ']') state_ = State::after_array;
      return element;
    }
    if (is_one_of(first, "[{")) ++depth;
    if (is_one_of(first, "]}")) --depth;
    element += token;
  }
}

nlohmann::json JsonLinesReader::parse_object(std::string_view json) const {
  nlohmann::json object;
  try {
    object = nlohmann::json::parse(with_null_for_non_finite(json));
  } catch (const nlohmann::json::parse_error& error) {
    // The library's message is "... while parsing WHAT - REASON; last read: TEXT", and TEXT can be a whole document.
    std::string_view reason = error.what();
    if (const std::size_t dash = reason.find(" - "); dash != std::string_view::npos) reason.remove_prefix(dash + 3);
    reason = reason.substr(0, reason.find("; last read"));
    const std::string byte = elements_ == 0 ? fmt::format(" at byte {}", error.byte) : "";
    throw ReadError(fmt::format("{}: malformed JSON{}: {}", place(), byte, reason));
  } catch (const nlohmann::json::out_of_range&) {
    throw ReadError(place() + ": a number is too large");
  }
  if (!object.is_object()) {
    throw ReadError(fmt::format("{}: expected a JSON object, found {}", place(), object.type_name()));
  }
  return object;
}

}  // namespace ladon::text
