#include "plugins/memory/tasks/zip.h"

#include <cstdint>

#include <boost/beast/zlib/inflate_stream.hpp>
#include <boost/crc.hpp>
#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/files.h>

namespace ladon::memory {
namespace {

constexpr std::size_t stored = 0;
constexpr std::size_t deflated = 8;
constexpr std::size_t greatest_ratio = 1032;  // Of deflate, so a larger claim is damage and must not be allocated.

std::string_view slice(std::string_view bytes, std::size_t at, std::size_t size) {
  if (at > bytes.size() || size > bytes.size() - at) throw Error("it is cut short or damaged");
  return bytes.substr(at, size);
}

std::size_t little_endian(std::string_view bytes, std::size_t at, std::size_t size) {
  std::size_t number = 0;
  for (int shift = 0; const char byte : slice(bytes, at, size)) {
    number |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return number;
}

// The caller's checksum decides whether this worked.
std::string inflate(std::string_view packed, std::size_t size) {
  namespace zlib = boost::beast::zlib;
  if (size / greatest_ratio > packed.size()) return {};
  std::string content(size, '\0');
  zlib::z_params buffers;
  buffers.next_in = packed.data();
  buffers.avail_in = packed.size();
  buffers.next_out = content.data();
  buffers.avail_out = content.size();
  boost::beast::error_code ignored;
  zlib::inflate_stream().write(buffers, zlib::Flush::finish, ignored);
  return content;
}

// `entry` begins at the member's record in the central directory.
std::string extract(std::string_view zip, std::string_view entry) {
  const std::size_t method = little_endian(entry, 10, 2);
  const bool is_encrypted = (little_endian(entry, 8, 2) & 1U) != 0;
  if (is_encrypted || (method != stored && method != deflated)) {
    throw Error("it is encrypted, or packed by another method than deflate");
  }
  const std::size_t header = little_endian(entry, 42, 4);
  const std::size_t start = header + 30 + little_endian(zip, header + 26, 2) + little_endian(zip, header + 28, 2);
  const std::string_view packed = slice(zip, start, little_endian(entry, 20, 4));
  // The decoder also gets what follows the member, since it may look a few bits beyond a stream's end.
  std::string content =
      method == stored ? std::string(packed) : inflate(zip.substr(start), little_endian(entry, 24, 4));

  boost::crc_32_type checksum;
  checksum.process_bytes(content.data(), content.size());
  if (checksum.checksum() != little_endian(entry, 16, 4)) throw Error("it does not match its checksum");
  return content;
}

std::optional<std::string> find_member(std::string_view zip, std::string_view name) {
  const std::size_t end = zip.rfind("PK\5\6");
  if (end == std::string_view::npos) throw Error("it is cut short, or is not a zip archive");
  if (end >= 20 && zip.substr(end - 20).starts_with("PK\6\7")) throw Error("it is a zip64 archive; unpack it");

  std::string_view entries = slice(zip, little_endian(zip, end + 16, 4), little_endian(zip, end + 12, 4));
  while (!entries.empty()) {
    const std::string_view path = slice(entries, 46, little_endian(entries, 28, 2));
    if (path.substr(path.rfind('/') + 1) == name) return extract(zip, entries);
    const std::size_t size = 46 + path.size() + little_endian(entries, 30, 2) + little_endian(entries, 32, 2);
    entries.remove_prefix(slice(entries, 0, size).size());
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> read_zip_member(const std::filesystem::path& archive, std::string_view name) {
  const std::string zip = read_file(archive);
  try {
    return find_member(zip, name);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {} from {}: {}", name, archive.string(), error.diagnostic().message));
  }
}

}  // namespace ladon::memory
