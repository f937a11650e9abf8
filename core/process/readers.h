#pragma once

#include <filesystem>
#include <string_view>

#include <ladon/files.h>

namespace ladon {

/// Who may read a file. For `anyone`, the umask decides.
enum class Readers : bool { anyone, owner };

/// As write_file, for a file that may hold a secret.
void write_file_for(Readers readers, const std::filesystem::path& file, std::string_view content);

}  // namespace ladon
