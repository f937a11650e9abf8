#include "plugins/memory/tasks/zip.h"

#include <zip.h>

#include <array>
#include <memory>

#include <fmt/format.h>

#include <ladon/error.h>

namespace ladon::memory {
namespace {

std::string describe_zip_error(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  return reason;
}

}  // namespace

std::optional<std::string> read_zip_member(const std::filesystem::path& archive, const std::string& name) {
  const auto unreadable = [&](std::string_view reason) {
    return Error(fmt::format("cannot read {} from {}: {}", name, archive.string(), reason));
  };
  int code = 0;
  const std::unique_ptr<zip_t, void (*)(zip_t*)> zip(zip_open(archive.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (!zip)
    throw unreadable(code == ZIP_ER_NOZIP ? "it is cut short, or is not a zip archive" : describe_zip_error(code));

  const zip_int64_t index = zip_name_locate(zip.get(), name.c_str(), ZIP_FL_NODIR);
  if (index < 0) return std::nullopt;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
      zip_fopen_index(zip.get(), static_cast<zip_uint64_t>(index), 0), zip_fclose);
  if (!member) throw unreadable(zip_strerror(zip.get()));

  // The size that the archive states may be damaged, so the content grows as it is read. libzip compares the checksum
  // when a read reaches the member's end.
  std::string content;
  std::array<char, 1 << 14> block{};
  while (const zip_int64_t count = zip_fread(member.get(), block.data(), block.size())) {
    if (count < 0) throw unreadable(zip_file_strerror(member.get()));
    content.append(block.data(), static_cast<std::size_t>(count));
  }
  return content;
}

}  // namespace ladon::memory
