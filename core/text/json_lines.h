#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "core/text/lines.h"

namespace ladon::text {

/// Reads JSON Lines: one JSON object on each line. Blank lines are skipped. Each line is a JSON text of its own, so
/// each may start with a byte order mark, as happens when files are joined.
class JsonLinesReader {
 public:
  explicit JsonLinesReader(LineReader lines) : lines_(std::move(lines)) {}

  /// The next object, or nothing at the end. Throws ReadError for a line that holds anything else.
  std::optional<nlohmann::json> next();
  /// "FILE:LINE" of the object that was read last.
  std::string place() const;

 private:
  nlohmann::json parse_object(std::string_view line) const;

  LineReader lines_;
};

}  // namespace ladon::text
