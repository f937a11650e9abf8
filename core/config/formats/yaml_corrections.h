#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "core/config/formats/source.h"

namespace ladon {

/// Makes yaml-cpp read a file as PyYAML does, which Hydra uses. One pass over the tokens refuses what only yaml-cpp
/// would accept, and respells what it would misread. No line is added or removed.
struct CorrectedYaml {
  /// Characters that `text` has and the source has not.
  struct Insertion {
    std::size_t source_offset;
    std::size_t end;  ///< In `text`.
  };

  std::string text;  ///< For yaml-cpp to parse.
  std::vector<Insertion> insertions;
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
