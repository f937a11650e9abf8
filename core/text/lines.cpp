#include "core/text/lines.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::text {
namespace {

[[noreturn]] void throw_file_error(const char* action, const std::string& name) {
  throw ReadError(fmt::format("cannot {} '{}': {}", action, name, std::generic_category().message(errno)));
}

}  // namespace

LineReader::LineReader(const std::filesystem::path& file)
    : name_(file.string()), file_(std::fopen(name_.c_str(), "rb")) {
  if (!file_) throw_file_error("open", name_);
}

LineReader LineReader::of_text(std::string content, std::string name) {
  LineReader reader;
  reader.name_ = std::move(name);
  reader.buffer_ = std::move(content);
  return reader;
}

std::optional<Line> LineReader::next() { return take(std::string_view::npos); }

std::optional<Line> LineReader::take(std::size_t longest) {
  if (!has_byte(0)) return std::nullopt;
  if (number_ == 0 && (has_utf16_mark(unread()) || is_one_of('\0', unread().substr(0, 2)))) {
    throw ReadError(name_ + ": the file is UTF-16 or UTF-32; save it as UTF-8");
  }

  std::size_t length = 0;
  do {
    const std::string_view rest = unread().substr(length);
    length += static_cast<std::size_t>(std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) -
                                       rest.begin());
  } while (length <= longest && length == unread().size() && has_byte(length));
  const bool starts_line = !std::exchange(is_within_line_, length > longest);

  Line line;
  if (is_within_line_) {
    length = longest;
    while (length + 3 > longest && (static_cast<unsigned char>(unread()[length]) & 0xC0) == 0x80) --length;
  } else {
    const bool is_crlf = has_byte(length + 1) && unread().substr(length, 2) == "\r\n";
    line.end = unread().substr(length, is_crlf ? 2 : 1);
  }
  line.text = unread().substr(0, length);
  start_ += length + line.end.size();
  bytes_read_ += length + line.end.size();
  if (starts_line) {
    column_ = 0;
    if (++number_ == 1) line.text = without_byte_order_mark(line.text);
  }
  column_ += line.text.size();
  return line;
}

std::optional<Line> LineReader::next_piece(std::size_t longest) {
  const std::optional<Line> line = take(longest);
  const std::size_t fault = line ? find_invalid_utf8(line->text) : std::string_view::npos;
  if (fault == std::string_view::npos) return line;
  throw ReadError(fmt::format("{}:{}: byte {} of the line, 0x{:02X}, is not UTF-8; save the file as UTF-8", name_,
                              number_, column_ - line->text.size() + fault + 1,
                              static_cast<unsigned char>(line->text[fault])));
}

bool LineReader::has_byte(std::size_t offset) {
  constexpr std::size_t block = 1 << 16;
  while (file_ && offset >= unread().size()) {
    buffer_.erase(0, start_);
    start_ = 0;
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + block);
    buffer_.resize(kept + std::fread(buffer_.data() + kept, 1, block, file_.get()));
    if (std::ferror(file_.get()) != 0) throw_file_error("read", name_);
    if (std::feof(file_.get()) != 0) file_.reset();
  }
  return offset < unread().size();
}

}  // namespace ladon::text
