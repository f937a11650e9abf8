#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "core/text/lines.h"

namespace ladon::text {

/// Reads JSON Lines: one JSON object on each line. Blank lines are skipped. Each line is a JSON text of its own, so
/// each may start with a byte order mark, as happens when files are joined.
///
/// A file that starts with `[` is read as one array of objects instead, in any layout. NaN, Infinity and -Infinity,
/// which Python writes and JSON lacks, are read as null. It holds little more than one object in memory, even of an
/// array on one line.
class JsonLinesReader {
 public:
  explicit JsonLinesReader(LineReader lines) : lines_(std::move(lines)) {}

  /// The next object, or nothing at the end. Throws ReadError for anything else, and for bytes that are not UTF-8.
  std::optional<nlohmann::json> next();
  /// "FILE:LINE" of the object that was read last. In an array its number follows, since a line may hold many.
  std::string place() const;
  std::size_t bytes_read() const { return lines_.bytes_read(); }

 private:
  enum class State : std::uint8_t { start, lines, in_array, after_array };

  /// Moves `rest_` to the next character that is not blank, and returns false at the end of the file.
  bool skip_blanks();
  /// Extends `rest_` by another piece of its line, and returns false if there is none.
  bool read_on();
  /// Takes the array's next element, and the comma or bracket that ends it.
  std::string take_element();
  nlohmann::json parse_object(std::string_view json) const;

  LineReader lines_;
  State state_ = State::start;
  std::string_view rest_;  // What is unused of the current line, as far as that was read.
  std::string joined_;     // What `rest_` lies in, once it spans several pieces.
  std::size_t object_line_ = 0;
  std::size_t elements_ = 0;
};

}  // namespace ladon::text
