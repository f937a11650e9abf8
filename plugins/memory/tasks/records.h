#pragma once

#include <filesystem>
#include <vector>

#include <ladon/memory/task.h>

namespace ladon::memory {

/// Reads a UTF-8 file with one JSON object per line. Each needs `input`, `context` and `answers`; unknown fields are
/// passed over, as are a BOM, carriage returns and blank lines. A fault is an Error that names the file and the line.
std::vector<Record> read_records(const std::filesystem::path& file);
/// The same for a file's content. `source` names it in messages.
std::vector<Record> parse_records(std::string_view content, const std::string& source);

}  // namespace ladon::memory
