#pragma once

#include <cstddef>
#include <string>

#include "core/config/formats/source.h"

namespace ladon {

struct YamlBlockScalar {
  std::string content;
  std::size_t end = 0;  ///< The start of the first line after it, or the end of the source.
};

/// Reads the scalar whose `|` or `>` is at `offset`, in a list or map at the column `parent_indent` (-1 for none).
/// yaml-cpp's own reading folds and chomps blank lines differently from PyYAML. Throws ConfigError for a bad header.
YamlBlockScalar read_block_scalar(const SourcePtr& source, std::size_t offset, int parent_indent);

}  // namespace ladon
