#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/compose/repository.h"
#include "core/config/tree/place.h"

namespace ladon {

struct Composition;

/// The Hydra of a Python script, which composes the same jobs as ladon does, and knows what only Python can know.
class Peer : public detail::ForeignResolvers {
 public:
  /// The whole search path, but for hydra.searchpath. Its last entry is that of the schemas.
  virtual SearchPath search_path() = 0;
  /// The folder of the package that `pkg://NAME` means; empty if there is none.
  virtual std::optional<std::filesystem::path> find_package(const std::string& name) = 0;
  /// Tells the peer where the compositions to come get their configs. The repository outlives its use.
  virtual void read_from(Repository& repository) = 0;
  /// Gives a job the values that the peer composes for it, unless it is sure of ladon's and they are not `in_doubt`. A
  /// stored config may be a dataclass, which converts values, adds its defaults and refuses what does not fit. Throws
  /// ConfigError.
  virtual void review(Composition& job, bool in_doubt) = 0;
};

}  // namespace ladon
