#pragma once

#include <filesystem>
#include <vector>

#include <ladon/memory/task.h>

#include "core/text/lines.h"

namespace ladon::memory {

/// Reads a task's records from JSON Lines. Each needs `input`, `context` and `answers`, and unknown fields are ignored.
/// Throws an Error that names the file and the line.
std::vector<Record> read_records(const std::filesystem::path& file);
std::vector<Record> read_records(text::LineReader lines);

}  // namespace ladon::memory
