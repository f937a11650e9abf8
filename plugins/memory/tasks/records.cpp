#include "plugins/memory/tasks/records.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/error.h>
#include <ladon/files.h>

#include "plugins/torch/json_lines.h"

namespace ladon::memory {
namespace {

using Json = nlohmann::json;

constexpr std::string_view utf8_bom = "\xEF\xBB\xBF";

const Json& required(const Json& object, const char* key) {
  if (!object.contains(key)) throw Error(fmt::format("the record has no \"{}\"", key));
  return object[key];
}

std::string text_field(const Json& object, const char* key) {
  const Json& value = required(object, key);
  if (!value.is_string()) throw Error(fmt::format("\"{}\" must be a string, found {}", key, value.type_name()));
  return value;
}

std::vector<std::string> list_field(const Json& object, const char* key) {
  const Json& value = required(object, key);
  if (!value.is_array() || !std::ranges::all_of(value, &Json::is_string)) {
    throw Error(fmt::format("\"{}\" must be a list of strings", key));
  }
  return value;
}

Record parse_record(std::string_view line, std::size_t row) {
  const Json object = parse_json_line(line);
  const auto given = [&](const char* key) { return object.contains(key) && !object[key].is_null(); };
  Record record{row, text_field(object, "input"), text_field(object, "context"), list_field(object, "answers")};
  if (record.answers.empty()) throw Error("\"answers\" is empty");
  if (given("all_classes")) record.all_classes = list_field(object, "all_classes");
  if (given("dataset")) record.dataset = text_field(object, "dataset");
  return record;
}

}  // namespace

std::vector<Record> read_records(const std::filesystem::path& file) { return parse_records(read_file(file), file); }

std::vector<Record> parse_records(std::string_view content, const std::string& source) {
  refuse_wide_text(content, source);
  std::string_view rest = content;
  std::vector<Record> records;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest.size()));
    if (line.starts_with(utf8_bom)) line.remove_prefix(utf8_bom.size());  // On any line, as when files are joined.
    if (line.find_first_not_of(" \t") == std::string_view::npos) continue;
    try {
      records.push_back(parse_record(line, records.size()));
    } catch (const Error& error) {
      throw Error(
          Diagnostic{.message = fmt::format("{}:{}: {}", source, number, error.diagnostic().message),
                     .notes = {R"(each line is one record: {"input": "...", "context": "...", "answers": ["..."]})"}});
    }
  }
  if (records.empty()) throw Error(fmt::format("{}: the file has no records", source));
  return records;
}

}  // namespace ladon::memory
