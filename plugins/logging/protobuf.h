#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The wire format of Protocol Buffers, for the dozen fields that the loggers write. The real library would have to be
/// of the same version as the one inside libtorch.
namespace ladon::logging {

template <class Number>
std::string little_endian(Number number) {
  static_assert(std::endian::native == std::endian::little);
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
  return {bytes.begin(), bytes.end()};
}

/// A message that is being written. Each call appends the field with that number.
class Proto {
 public:
  Proto& integer(int field, std::int64_t value);
  Proto& real(int field, double value);
  Proto& real(int field, float value);
  Proto& text(int field, std::string_view value);
  Proto& message(int field, const Proto& value) { return text(field, value.bytes_); }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// These read a message's first field, and are empty unless it has that number and type.

std::optional<std::string_view> first_message(std::string_view bytes, int field);
std::optional<std::int64_t> first_integer(std::string_view bytes, int field);
/// As first_message, and `bytes` then starts behind the field.
std::optional<std::string_view> take_message(std::string_view& bytes, int field);

}  // namespace ladon::logging
