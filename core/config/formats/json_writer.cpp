// Written here because a JSON library's own tree holds neither integers past 64 bits nor keys that are numbers.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include <ladon/formats.h>

#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {
namespace {

void write_string(std::string& out, std::string_view content) {
  constexpr std::u32string_view named = U"\"\\\b\f\n\r\t";
  constexpr std::string_view names = "\"\\bfnrt";
  const auto needs_care = [](char c) { return !text::is_ascii(c) || c < ' ' || c == '"' || c == '\\'; };
  const auto plain = static_cast<std::size_t>(std::ranges::find_if(content, needs_care) - content.begin());
  out += '"';
  out += content.substr(0, plain);
  for (const char32_t c : text::code_points(content.substr(plain))) {
    if (const std::size_t index = named.find(c); index != named.npos) {
      out += {'\\', names[index]};
    } else if (c < ' ') {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      text::append_utf8(out, c);
    }
  }
  out += '"';
}

/// The text of a scalar, without quotes.
std::string spell(const Value& scalar) {
  if (scalar.is_bool()) return scalar.boolean() ? "true" : "false";
  if (scalar.kind() != Value::Kind::bytes) return python::str(scalar);
  const std::string& bytes = scalar.bytes().data;
  return YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

void write(std::string& out, const Value& value, std::size_t indent) {
  if (value.is_null() || (value.is_real() && !std::isfinite(value.number()))) {
    out += "null";
    return;
  }
  if (value.is_string()) return write_string(out, value.string());
  if (value.kind() == Value::Kind::bytes) return write_string(out, spell(value));
  if (!value.is_container() || !python::truthy(value)) {
    out += spell(value);
    return;
  }

  char before = value.is_list() ? '[' : '{';
  const auto start_item = [&] { out.append({std::exchange(before, ','), '\n'}).append(indent + 2, ' '); };
  if (value.is_list()) {
    for (const Value& element : value.list()) {
      start_item();
      write(out, element, indent + 2);
    }
  } else {
    for (const auto& [key, child] : value.map()) {
      start_item();
      write_string(out, spell(key));
      out += ": ";
      write(out, child, indent + 2);
    }
  }
  out.append("\n").append(indent, ' ') += value.is_list() ? ']' : '}';
}

}  // namespace

std::string to_json(const Value& value) {
  std::string out;
  write(out, value, 0);
  return out + '\n';
}

}  // namespace ladon
