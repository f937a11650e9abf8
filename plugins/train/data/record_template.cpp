#include "plugins/train/data/record_template.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/error.h>

#include "core/text/text.h"

namespace ladon::train {
namespace {

using Json = nlohmann::json;

const Json* child(const Json& parent, std::string_view key) {
  if (parent.is_object()) return parent.contains(key) ? &parent[key] : nullptr;
  const std::optional<std::size_t> index = text::parse<std::size_t>(key);
  return parent.is_array() && index && *index < parent.size() ? &parent[*index] : nullptr;
}

const Json& find_field(const Json& record, std::string_view field) {
  if (const Json* whole = child(record, field)) return *whole;
  const Json* node = &record;
  for (std::size_t first = 0; node != nullptr && first < field.size();) {
    const std::size_t end = std::min(field.find_first_of(".[]", first), field.size());
    if (end > first) node = child(*node, field.substr(first, end - first));
    first = end + 1;
  }
  if (node != nullptr) return *node;

  std::vector<std::string> known;
  for (const auto& [key, value] : record.items()) known.push_back(key);
  throw Error(Diagnostic{.message = fmt::format("the record has no \"{}\"", field),
                         .notes = {suggest(field, known, "it has"), "data.template says which fields make the text"}});
}

}  // namespace

RecordTemplate::RecordTemplate(std::string_view text, const std::string& argument) : pieces_(1) {
  while (!text.empty()) {
    std::size_t used = 1;
    if (text.starts_with("{{") || text.starts_with("}}")) {
      pieces_.back().text += text[0];
      used = 2;
    } else if (text[0] == '{' || text[0] == '}') {
      const std::size_t end = text.find_first_of("{}", 1);
      if (text[0] == '}' || end == text.npos || end == 1 || text[end] == '{') {
        throw ArgumentError(argument, "a brace is not part of a {field}",
                            {"write {{ and }} for the braces themselves"});
      }
      pieces_.back().field = text.substr(1, end - 1);
      pieces_.emplace_back();
      used = end + 1;
    } else {
      pieces_.back().text += text[0];
    }
    text.remove_prefix(used);
  }
  if (pieces_.size() == 1) throw ArgumentError(argument, "names no field of the records", {"for example: '{text}'"});
}

std::string RecordTemplate::fill(const Json& record) const {
  std::string filled;
  for (const auto& [text, field] : pieces_) {
    filled += text;
    if (field.empty()) continue;
    const Json& value = find_field(record, field);
    if (value.is_structured() || value.is_null()) {
      throw Error(Diagnostic{.message = fmt::format("\"{}\" must be text or a number, found {}", field,
                                                    value.is_null() ? "null or NaN" : value.type_name()),
                             .notes = {value.is_array() ? fmt::format("its first element is {{{}[0]}}", field) : ""}});
    }
    filled += value.is_string() ? value.get<std::string>() : value.dump();
  }
  return filled;
}

}  // namespace ladon::train
