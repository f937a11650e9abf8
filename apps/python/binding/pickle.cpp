#include "apps/python/binding/pickle.h"

#include <fmt/format.h>

namespace ladon::binding {
namespace {

// The comments give the names that Python's module pickletools has for the opcodes.

void append_sized(char opcode, const std::string& bytes, std::string& out) {
  out += opcode;
  for (int shift = 0; shift < 32; shift += 8) out += static_cast<char>(bytes.size() >> shift);
  out += bytes;
}

void append_value(const Value& value, std::string& out) {
  switch (value.kind()) {
    case Value::Kind::null:
      out += 'N';  // NONE
      break;
    case Value::Kind::boolean:
      out += value.boolean() ? "I01\n" : "I00\n";  // INT
      break;
    case Value::Kind::integer:
      out += fmt::format("L{}\n", value.integer());  // LONG
      break;
    case Value::Kind::big_integer: out += fmt::format("L{}\n", value.big_integer().digits); break;
    case Value::Kind::real:
      out += fmt::format("F{}\n", value.number());  // FLOAT
      break;
    case Value::Kind::string:
      append_sized('T', value.string(), out);  // BINSTRING
      break;
    case Value::Kind::bytes:
      append_sized('B', value.bytes().data, out);  // BINBYTES
      break;
    case Value::Kind::list:
      out += '(';  // MARK
      for (const Value& element : value.list()) append_value(element, out);
      out += 'l';  // LIST
      break;
    case Value::Kind::map:
      out += '(';
      for (const Map::Entry& entry : value.map()) {
        append_value(entry.key, out);
        append_value(entry.value, out);
      }
      out += 'd';  // DICT
      break;
  }
}

}  // namespace

std::string to_pickle(const Value& value) {
  std::string out;
  append_value(value, out);
  return out + '.';  // STOP
}

}  // namespace ladon::binding
