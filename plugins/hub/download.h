#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "plugins/hub/http.h"

namespace ladon::hub {

/// What the hub says of a file before it is fetched.
struct RemoteFile {
  std::string name;
  std::string etag;  ///< A large file's SHA-256, or a small one's git object id. Any other kind is not checked.
  std::optional<std::uint64_t> size;
};

/// Downloads to `file`, with a progress bar. The file appears only once its size and checksum are the announced ones.
/// A transfer that breaks goes on where it broke. The caller must keep other processes from downloading to the same
/// place.
void download(const http::Request& request, const RemoteFile& remote, const std::filesystem::path& file,
              http::Retries retries);

}  // namespace ladon::hub
