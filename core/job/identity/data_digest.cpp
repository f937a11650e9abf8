#include "core/job/identity/data_digest.h"

#include <algorithm>
#include <deque>
#include <fstream>
#include <vector>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/text/stable_hash.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

struct DataFile {
  fs::path path;
  std::string name;  // Relative to the folder; empty for a file that stands alone.
  std::uintmax_t size;
};

std::vector<DataFile> list_data_files(const fs::path& top) {
  if (!fs::is_directory(top)) return {{top, "", fs::file_size(top)}};
  std::vector<DataFile> files;
  std::size_t seen = 0;
  for (std::deque<fs::path> folders = {top}; !folders.empty(); folders.pop_front()) {
    std::vector<fs::directory_entry> entries(
        fs::directory_iterator(folders.front(), fs::directory_options::skip_permission_denied), {});
    std::ranges::sort(entries);
    for (const fs::directory_entry& entry : entries) {
      const std::string name = entry.path().filename().string();
      if (name.starts_with('.') || name == "__pycache__") continue;
      if (++seen > most_entries_digested) return files;
      std::error_code broken_link;
      if (entry.is_directory(broken_link)) folders.push_back(entry);
      if (entry.is_regular_file(broken_link))
        files.push_back({entry, entry.path().lexically_relative(top).string(), entry.file_size()});
    }
  }
  return files;
}

// It equals text::stable_digest of the content. The files of /proc claim to be empty, and some of them never end.
std::string digest_of_content(const DataFile& file) {
  if (file.size == 0) return text::stable_digest("");
  text::StableHash hash;
  std::ifstream in(file.path, std::ios::binary);
  for (std::string block(std::size_t{1} << 16, '\0'); in;) {
    in.read(block.data(), std::ssize(block));
    hash.add({block.data(), static_cast<std::size_t>(in.gcount())});
  }
  if (!in.eof()) throw Error("cannot read " + file.path.string());
  return fmt::format("{:016x}", hash.value);
}

std::string stamp_of_files(const std::vector<DataFile>& files) {
  std::string lines;
  for (const DataFile& file : files)
    lines += fmt::format("{}/{}/{}\n", file.name, file.size, fs::last_write_time(file.path).time_since_epoch().count());
  return text::stable_digest(lines);
}

}  // namespace

std::optional<std::string> digest_of_data(const fs::path& path) try {
  const std::vector<DataFile> files = list_data_files(path);
  std::uintmax_t bytes = 0;
  for (const DataFile& file : files) bytes += file.size;
  if (bytes > most_bytes_digested) return stamp_of_files(files);

  std::string lines;
  for (const DataFile& file : files) lines += fmt::format("{}/{}\n", file.name, digest_of_content(file));
  return text::stable_digest(lines);
} catch (const fs::filesystem_error&) {
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<std::string> stamp_of_data(const fs::path& path) try {
  return stamp_of_files(list_data_files(path));
} catch (const fs::filesystem_error&) {
  return std::nullopt;
}

}  // namespace ladon
