#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace ladon {

/// A text that values were read from. All of its values share one copy.
struct Source {
  enum class Kind : std::uint8_t { file, command_line };

  Kind kind = Kind::file;
  std::string name;  ///< The file's path; empty for the command line.
  std::string text;  ///< The file's content or the override, kept so that errors can quote it.
};

/// Where a value was written. Values made in code have no source.
struct Origin {
  std::shared_ptr<const Source> source;
  int line = 0;    ///< From 1; 0 when unknown.
  int column = 0;  ///< In bytes, from 1; 0 when unknown.

  /// "conf/db.yaml:3", "override 'db.port=1'", or "" without a source.
  std::string str() const;
};

}  // namespace ladon
