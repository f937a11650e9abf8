#include "plugins/logging/wandb_file.h"

#include <cstring>
#include <utility>

#include <boost/crc.hpp>

#include <ladon/files.h>

#include "plugins/logging/append.h"
#include "plugins/logging/protobuf.h"

namespace ladon::logging {
namespace {

constexpr std::string_view file_header(":W&B\xE1\xBE\0", 7);  // The last byte is the version.
constexpr std::size_t block_size = 32768;

/// No piece of a record crosses the end of a block. Each has a header: its checksum, its length and its part.
constexpr std::size_t header_size = 7;
enum class Part : std::uint8_t { whole = 1, first, middle, last };

/// How many bytes at `offset` stay empty, because a header does not fit into the rest of the block.
std::size_t padding_at(std::size_t offset) {
  const std::size_t left = block_size - offset % block_size;
  return left < header_size ? left : 0;
}

std::string piece(Part part, std::string_view data) {
  boost::crc_32_type crc;
  crc.process_byte(static_cast<unsigned char>(part));
  crc.process_bytes(data.data(), data.size());
  return little_endian(static_cast<std::uint32_t>(crc.checksum())) +
         little_endian(static_cast<std::uint16_t>(data.size())) + static_cast<char>(part) + std::string(data);
}

std::string encode(std::string_view record, std::size_t offset) {
  std::string bytes;
  for (bool is_first = true; is_first || !record.empty(); is_first = false) {
    bytes.append(padding_at(offset + bytes.size()), '\0');
    const std::string_view data = record.substr(0, block_size - (offset + bytes.size()) % block_size - header_size);
    record.remove_prefix(data.size());
    const Part if_last = is_first ? Part::whole : Part::last;
    const Part if_not_last = is_first ? Part::first : Part::middle;
    bytes += piece(record.empty() ? if_last : if_not_last, data);
  }
  return bytes;
}

}  // namespace

std::vector<std::string> WandbFile::read(const std::filesystem::path& file) {
  const std::string content = read_file(file);
  if (!content.starts_with(file_header)) throw Error("'" + file.string() + "' is no .wandb file of version 0");
  std::vector<std::string> records;
  std::string record;
  for (std::size_t at = file_header.size(); (at += padding_at(at)) + header_size <= content.size();) {
    std::uint16_t length = 0;
    std::memcpy(&length, &content[at + 4], sizeof length);
    const auto part = static_cast<Part>(content[at + 6]);
    const std::string_view stored = std::string_view(content).substr(at, header_size + length);
    if (stored != piece(part, stored.substr(header_size))) break;
    record += stored.substr(header_size);
    if (part == Part::whole || part == Part::last) records.push_back(std::exchange(record, {}));
    at += stored.size();
  }
  return records;
}

WandbFile::WandbFile(std::filesystem::path file, const std::vector<std::string>& records) : file_(std::move(file)) {
  std::string content(file_header);
  for (const std::string& record : records) content += encode(record, content.size());
  write_file(file_, content);
  size_ = size_before_last_ = content.size();
}

void WandbFile::add(const std::vector<std::string>& records) {
  std::string bytes;
  for (const std::string& record : records) bytes += encode(record, size_ + bytes.size());
  append(file_, bytes);
  size_before_last_ = std::exchange(size_, size_ + bytes.size());
}

void WandbFile::remove_last() {
  std::filesystem::resize_file(file_, size_before_last_);
  size_ = size_before_last_;
}

}  // namespace ladon::logging
