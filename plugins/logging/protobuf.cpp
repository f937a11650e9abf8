#include "plugins/logging/protobuf.h"

namespace ladon::logging {
namespace {

enum class Wire : std::uint8_t { varint = 0, eight_bytes = 1, counted = 2, four_bytes = 5 };

constexpr std::uint64_t more = 0x80;  // Set in every byte of a varint but the last.

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= more; value >>= 7) bytes += static_cast<char>(value | more);
  return bytes + static_cast<char>(value);
}

std::string key(int field, Wire wire) {
  return varint(static_cast<std::uint64_t>(field) << 3 | static_cast<std::uint64_t>(wire));
}

/// The varint after the key, which `bytes` then starts behind.
std::optional<std::uint64_t> take_varint(std::string_view& bytes, const std::string& expected_key) {
  if (!bytes.starts_with(expected_key)) return std::nullopt;
  bytes.remove_prefix(expected_key.size());
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= (byte & ~more) << shift;
    if (byte < more) return value;
  }
  return std::nullopt;
}

}  // namespace

Proto& Proto::integer(int field, std::int64_t value) {
  bytes_ += key(field, Wire::varint) + varint(static_cast<std::uint64_t>(value));
  return *this;
}

Proto& Proto::real(int field, double value) {
  bytes_ += key(field, Wire::eight_bytes) + little_endian(value);
  return *this;
}

Proto& Proto::real(int field, float value) {
  bytes_ += key(field, Wire::four_bytes) + little_endian(value);
  return *this;
}

Proto& Proto::text(int field, std::string_view value) {
  bytes_.append(key(field, Wire::counted)).append(varint(value.size())).append(value);
  return *this;
}

std::optional<std::string_view> take_message(std::string_view& bytes, int field) {
  const std::optional<std::uint64_t> length = take_varint(bytes, key(field, Wire::counted));
  if (!length) return std::nullopt;
  const std::string_view message = bytes.substr(0, *length);
  bytes.remove_prefix(message.size());
  return message;
}

std::optional<std::string_view> first_message(std::string_view bytes, int field) { return take_message(bytes, field); }

std::optional<std::int64_t> first_integer(std::string_view bytes, int field) {
  const std::optional<std::uint64_t> value = take_varint(bytes, key(field, Wire::varint));
  return value ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
}

}  // namespace ladon::logging
