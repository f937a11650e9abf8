#include "core/config/formats/source.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon {
namespace {

Origin whole_file(const std::string& name) { return {std::make_shared<Source>(Source{.name = name})}; }

[[noreturn]] void refuse_size(const std::string& name) {
  fail(whole_file(name),
       fmt::format("the file is larger than {} MiB, which is ladon's limit", limits::file_bytes >> 20));
}

}  // namespace

SourcePtr decode_source(std::string bytes, std::string name) {
  if (bytes.size() > limits::file_bytes) refuse_size(name);
  if (text::has_utf16_mark(bytes)) {
    std::optional<std::string> converted = text::utf16_to_utf8(bytes);
    if (!converted) fail(whole_file(name), "the file starts as UTF-16 but holds half a character");
    bytes = std::move(*converted);
  }
  bytes.erase(0, bytes.size() - text::without_byte_order_mark(bytes).size());
  if (text::is_one_of('\r', bytes)) bytes = text::replace_all(text::replace_all(bytes, "\r\n", "\n"), "\r", "\n");

  auto source = std::make_shared<const Source>(Source{.name = std::move(name), .text = std::move(bytes)});
  if (const std::size_t at = source->text.find('\0'); at != std::string::npos) {
    fail(Locator(source).at(at), "found a zero byte, so this is not UTF-8 text",
         {"UTF-16 needs a byte order mark; save the file as UTF-8"});
  }
  if (const std::size_t at = text::find_invalid_utf8(source->text); at != std::string::npos) {
    fail(Locator(source).at(at), fmt::format("the byte 0x{:02X} is not valid UTF-8", source->text[at] & 0xFF),
         {"the file may be in Latin-1 or Windows-1252; save it as UTF-8"});
  }
  return source;
}

SourcePtr read_source(const std::filesystem::path& file) {
  const auto unreadable = [&] {
    const std::string reason = std::generic_category().message(errno);
    fail(whole_file(file.string()), "cannot read the file: " + reason);
  };
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.string().c_str(), "rb"));
  if (!stream) unreadable();

  std::string bytes;
  std::array<char, 1 << 14> block;
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stream.get())) {
    if (bytes.size() + count > limits::file_bytes) refuse_size(file.string());
    bytes.append(block.data(), count);
  }
  if (std::ferror(stream.get()) != 0) unreadable();
  return decode_source(std::move(bytes), file.string());
}

void set_origins(Value& value, const Origin& origin) {
  value.set_origin(origin);
  if (value.is_list()) {
    for (Value& element : value.edit_list()) set_origins(element, origin);
  } else if (value.is_map()) {
    Map located;
    for (auto [key, child] : value.map()) {
      key.set_origin(origin);
      set_origins(child, origin);
      located.set(std::move(key), std::move(child));
    }
    value.edit_map() = std::move(located);
  }
}

Origin Locator::at(std::size_t offset) {
  offset = std::min(offset, source_->text.size());
  if (offset < line_start_) *this = Locator(source_);
  for (; scanned_ < offset; ++scanned_) {
    if (source_->text[scanned_] != '\n') continue;
    ++line_;
    line_start_ = scanned_ + 1;
  }
  return {source_, line_, static_cast<int>(offset - line_start_ + 1)};
}

}  // namespace ladon
