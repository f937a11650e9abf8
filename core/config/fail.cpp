#include "core/config/fail.h"

#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {

void fail(const Origin& origin, std::string message, std::vector<std::string> notes) {
  fail_at_key(origin, "", std::move(message), std::move(notes));
}

void fail_at_key(const Origin& origin, std::string key, std::string message, std::vector<std::string> notes) {
  throw ConfigError(Diagnostic{std::move(message), origin, std::move(key), std::move(notes)});
}

std::string found(const Value& value) {
  constexpr std::size_t longest = 60;
  switch (value.kind()) {
    case Value::Kind::null: return "null";
    case Value::Kind::boolean: return value.boolean() ? "true" : "false";
    case Value::Kind::integer:
    case Value::Kind::big_integer: return "the integer " + text::shorten(python::str(value), longest);
    case Value::Kind::real: return "the number " + python::str(value);
    case Value::Kind::string: return "the string " + python::repr(text::shorten(value.string(), longest));
    case Value::Kind::bytes: return "binary data";
    case Value::Kind::list: return "a list";
    case Value::Kind::map: break;
  }
  return "a map";
}

std::vector<std::string> key_names(const Map& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& [key, value] : map) names.push_back(python::str(key));
  return names;
}

}  // namespace ladon
