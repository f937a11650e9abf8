#pragma once

#include <string>
#include <string_view>

#include <ladon/value.h>

namespace ladon {

/// Hydra's `version_base`: the release whose rules a tree is written for. 1.2 and 1.3 have the same rules.
class VersionBase {
 public:
  /// The latest.
  VersionBase() = default;
  /// Empty stands for the latest. Throws ConfigError for a release that Hydra 1.3 does not follow.
  explicit VersionBase(std::string_view release);
  /// The one that a tree with its `hydra` node was composed for.
  static VersionBase of(const Value& root);

  const std::string& str() const { return release_; }
  bool is_1_1() const { return release_ == "1.1"; }

 private:
  std::string release_ = "1.3";
};

/// The note for a message about something that only Hydra 1.1's rules allow.
inline constexpr const char* version_base_advice =
    "if the tree is written for Hydra 1.1 or 1.0, add --version-base 1.1";

}  // namespace ladon
