#include "apps/runner/job/folder_name.h"

#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon {
namespace {

/// File systems take 255 bytes for a name and 4096 for a path. The rest is left for suffixes and the files inside.
constexpr std::size_t longest_name = 200;
constexpr std::size_t longest_insert = 1000;

std::string cut(const std::string& name, std::size_t longest) {
  if (name.size() <= longest) return name;
  const std::string suffix = "-" + text::stable_digest(name);
  std::size_t end = longest - suffix.size();
  while (end > 0 && (name[end] & 0xC0) == 0x80) --end;  // Not within a UTF-8 sequence.
  return name.substr(0, end) + suffix;
}

std::string escape_insert(const std::string& insert) {
  std::vector<std::string> names = text::split(insert, '/');
  for (std::string& name : names) {
    if (name == "..") name = "%2E%2E";
  }
  std::string safe;
  for (const char c : text::join(names, "/"))
    safe += static_cast<unsigned char>(c) < ' ' ? fmt::format("%{:02X}", c) : std::string(1, c);
  return cut(text::replace_all(safe, "${", "%24{"), longest_insert);
}

/// The texts from the command line that a folder's name may have taken in: override_dirname, then each value.
std::vector<std::string> inserts(const Config& hydra) {
  const Config dirname = hydra["job.override_dirname"];
  std::vector<std::string> texts = {dirname.written().string()};
  try {
    texts[0] = dirname.as<std::string>();
  } catch (const ConfigError&) {
    texts[0] = "";  // A value that cannot be resolved is in no folder's name.
  }
  for (const Config& line : hydra["overrides.task"].elements()) {
    const Override override = parse_override(line.written().string());
    if (override.value() != nullptr && override.value()->is_string()) texts.push_back(override.value()->string());
  }
  return texts;
}

}  // namespace

std::filesystem::path folder_name(const Composition& composition, std::string_view key) {
  const Config node = composition.whole()[key];
  auto path = node.as<std::string>();
  if (!node.written().is_interpolation()) return path;

  const std::string& pattern = node.written().string();
  const bool is_subdir = key.ends_with("subdir");
  const bool may_need_care = path.size() > longest_insert || path.starts_with('/') ||
                             path.find("..") != std::string::npos || path.find("${") != std::string::npos ||
                             text::printable(path) != path;
  if (may_need_care) {
    const std::vector<std::string> texts = inserts(composition.whole()["hydra"]);
    // What the pattern itself starts with stays, and so does a value that names where the folders go.
    std::size_t kept = pattern.find("${");
    for (const std::string& insert : std::span(texts).subspan(1)) {
      if (kept > 0 || !path.starts_with(insert)) continue;
      if (!is_subdir) kept = insert.size();
      if (is_subdir && insert.starts_with('/')) path.replace(0, 1, "%2F");
    }
    kept = std::min(kept, path.size());
    std::string rest = path.substr(kept);
    for (const std::string& insert : texts) {
      if (!insert.empty()) rest = text::replace_all(rest, insert, escape_insert(insert));
    }
    path = path.substr(0, kept) + (is_subdir ? escape_insert(rest) : rest);
  }

  std::vector<std::string> names = text::split(path, '/');
  for (std::string& name : names) name = cut(name, longest_name);
  return text::join(names, "/");
}

}  // namespace ladon
