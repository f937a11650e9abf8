#include "plugins/memory/tasks/records.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/error.h>
#include <ladon/job.h>

#include "core/text/json_lines.h"

namespace ladon::memory {
namespace {

using Json = nlohmann::json;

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

Record parse_record(const Json& object, std::size_t row) {
  const auto given = [&](const char* key) { return object.contains(key) && !object[key].is_null(); };
  Record record{row, text_field(object, "input"), text_field(object, "context"), list_field(object, "answers")};
  if (record.answers.empty()) throw Error("\"answers\" is empty");
  if (given("all_classes")) record.all_classes = list_field(object, "all_classes");
  if (given("dataset")) record.dataset = text_field(object, "dataset");
  return record;
}

Error record_error(std::string message) {
  return Error(
      Diagnostic{.message = std::move(message),
                 .notes = {R"(each line is one record: {"input": "...", "context": "...", "answers": ["..."]})"}});
}

}  // namespace

std::vector<Record> read_records(const std::filesystem::path& file) {
  declare_data(file);
  try {
    return read_records(text::LineReader(file));
  } catch (const text::ReadError& error) {
    throw Error(error.what());
  }
}

std::vector<Record> read_records(text::LineReader lines) {
  const std::string name = lines.name();
  text::JsonLinesReader reader(std::move(lines));
  std::vector<Record> records;
  try {
    while (const std::optional<Json> object = reader.next()) records.push_back(parse_record(*object, records.size()));
  } catch (const text::ReadError& error) {
    throw record_error(error.what());
  } catch (const Error& error) {
    throw record_error(fmt::format("{}: {}", reader.place(), error.diagnostic().message));
  }
  if (records.empty()) throw Error(fmt::format("{}: the file has no records", name));
  return records;
}

}  // namespace ladon::memory
