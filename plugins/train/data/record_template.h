#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace ladon::train {

/// A text with places for a JSON record's fields: "Q: {question}\nA: {answers[0]}", or "{meta.title}". As in Python's
/// format strings, "{{" and "}}" are the braces themselves.
class RecordTemplate {
 public:
  /// Throws an ArgumentError for `argument` if the text is malformed.
  RecordTemplate(std::string_view text, const std::string& argument);

  /// Throws Error if a field is absent, or is neither a string, a number nor a boolean.
  std::string fill(const nlohmann::json& record) const;

 private:
  struct Piece {
    std::string text;
    std::string field;  // The field that follows the text. Empty in the last piece.
  };

  std::vector<Piece> pieces_;
};

}  // namespace ladon::train
