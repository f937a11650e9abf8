#include "apps/runner/script/wire.h"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"

namespace ladon::wire {
namespace {

using Json = nlohmann::json;

Json tagged(const char* kind, Json content) { return Json::object({{kind, std::move(content)}}); }

Json json_of(const Value& value) {
  Json parts = Json::array();
  switch (value.kind()) {
    case Value::Kind::null: return nullptr;
    case Value::Kind::boolean: return value.boolean();
    case Value::Kind::integer: return value.integer();
    case Value::Kind::big_integer: return tagged("int", value.big_integer().digits);
    case Value::Kind::real:
      return std::isfinite(value.number()) ? Json(value.number()) : tagged("float", python::str(value));
    case Value::Kind::string: return value.string();
    case Value::Kind::bytes:
      return tagged("bytes", std::vector<unsigned char>(value.bytes().data.begin(), value.bytes().data.end()));
    case Value::Kind::list:
      for (const Value& element : value.list()) parts.push_back(json_of(element));
      return parts;
    case Value::Kind::map: break;
  }
  for (const auto& [key, child] : value.map()) parts.insert(parts.end(), {json_of(key), json_of(child)});
  return tagged("map", std::move(parts));
}

Value value_of(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) {
    List list;
    for (const Json& element : json) list.push_back(value_of(element));
    return list;
  }
  if (json.contains("int")) return BigInteger{json["int"].get<std::string>()};
  if (json.contains("float")) return python::parse_float(json["float"].get<std::string>()).value_or(NAN);
  if (json.contains("bytes")) {
    const auto bytes = json["bytes"].get<std::vector<unsigned char>>();
    return Bytes{{bytes.begin(), bytes.end()}};
  }
  const Json& parts = json.at("map");
  Map map;
  for (std::size_t i = 0; i < parts.size(); i += 2) map.set(value_of(parts[i]), value_of(parts.at(i + 1)));
  return map;
}

}  // namespace

std::string encode(const Value& value) try { return json_of(value).dump(); } catch (const Json::type_error&) {
  fail({}, "a script's command line, folders and config must be UTF-8 text");
}

Value decode(std::string_view line) try { return value_of(Json::parse(line)); } catch (const Json::exception& error) {
  throw Error(fmt::format("cannot read a message between ladon and the script: {}", error.what()));
}

const Value& field(const Value& message, std::string_view name) {
  const Value* member = message.is_map() ? message.map().find(name) : nullptr;
  if (member == nullptr) throw Error(fmt::format("the description of a script lacks '{}'", name));
  return *member;
}

}  // namespace ladon::wire
