#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include <ladon/value.h>

namespace ladon {

using SourcePtr = std::shared_ptr<const Source>;

/// Turns a config file's bytes into UTF-8 without a byte order mark, with "\n" ending each line. The bytes must be
/// UTF-8, or UTF-16 with a mark. Throws ConfigError for any other encoding.
SourcePtr decode_source(std::string bytes, std::string name);
SourcePtr read_source(const std::filesystem::path& file);

/// Turns byte offsets into origins. Linear overall when the offsets come in rising order.
class Locator {
 public:
  explicit Locator(SourcePtr source) : source_(std::move(source)) {}
  Origin at(std::size_t offset);

 private:
  SourcePtr source_;
  std::size_t scanned_ = 0;
  std::size_t line_start_ = 0;
  int line_ = 1;
};

/// Gives `value` and everything in it one origin.
void set_origins(Value& value, const Origin& origin);

// The readers. YAML with `Tags::types` may also declare types, as the built-in configs do: `!int? null`.
enum class Tags : bool { standard, types };
Value read_yaml(const SourcePtr& source, Tags tags = Tags::standard);
Value read_json(const SourcePtr& source);
Value read_ini(const SourcePtr& source);
Value read_xml(const SourcePtr& source);

/// The extensions of config files, each with its dot.
inline constexpr std::array<std::string_view, 5> config_extensions = {".yaml", ".yml", ".json", ".ini", ".xml"};
/// Reads the source of a file in the format that its name ends with. A JSON file gets the keys of its bases.
Value read_config(const SourcePtr& source);

}  // namespace ladon
