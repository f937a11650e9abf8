#pragma once

#include <filesystem>
#include <string>

#include <ladon/value.h>

namespace ladon {

// Readers give every value its file and line, and throw ConfigError. `name` stands for the text in messages.

Value parse_yaml(std::string text, std::string name = "<string>");
Value parse_json(std::string text, std::string name = "<string>");

/// Reads a file in the format that its extension names.
Value load(const std::filesystem::path& file);

/// The text that OmegaConf.to_yaml gives, byte for byte.
std::string to_yaml(const Value& value);
/// The same on one line, for messages: {lr: 0.1, sizes: [1, 2]}. It is for people, and may not read back.
std::string to_inline_yaml(const Value& value);
/// Indented JSON with a final newline. NaN and the infinities, which JSON lacks, become null.
std::string to_json(const Value& value);

}  // namespace ladon
