#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/formats/source.h"

namespace ladon {

/// Makes yaml-cpp read a file as PyYAML does, which Hydra uses. One pass over the tokens refuses what only yaml-cpp
/// would accept, and respells what it would misread. No line is added or removed.
///
/// The pass also shortens comments and most plain scalars to their first character. The grammar needs no more of them,
/// and yaml-cpp's scanner spends several hundred instructions on each character.
struct CorrectedYaml {
  /// Where `text` goes on as the source does, after characters were inserted or left out.
  struct Seam {
    std::size_t source_offset;
    std::size_t offset;  ///< In `text`.
  };
  struct ShortenedScalar {
    std::size_t source_offset;
    std::string_view content;  ///< It points into the source.
  };

  std::string text;  ///< For yaml-cpp to parse.
  std::vector<Seam> seams;
  std::vector<ShortenedScalar> shortened;  ///< In the source's order.
  // These two go by the source offset of a node, which starts with its anchor or tag.
  std::map<std::size_t, std::string> block_scalars;
  std::map<std::size_t, std::size_t> lost_line_breaks;

  /// Where an offset in `text` is in the source.
  std::size_t source_offset(std::size_t offset) const;
  /// The content of the scalar at a source offset, given yaml-cpp's reading of it.
  std::string scalar(std::size_t node_offset, const std::string& reading) const;
};

/// Throws ConfigError for malformed YAML that yaml-cpp would give a meaning.
CorrectedYaml correct_yaml(const SourcePtr& source);

}  // namespace ladon
