#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace ladon {

/// The state of the files that git tracks in a checkout.
struct CodeVersion {
  std::string commit;
  /// Of the files' names and contents, so committing a change leaves it as it is. Empty if git could not tell.
  std::string digest;
  /// Why there is no digest.
  std::string problem;
  /// The first thousand files with uncommitted changes, each with git's hash of its content.
  std::map<std::string, std::string> changed;
};

struct Checkout {
  static constexpr std::size_t most_patch_bytes = 1 << 20;

  /// Asks git about the checkout that holds `folder`, and is empty if there is none or it has no commit yet. It writes
  /// nothing there, and no setting of the checkout's can make it run a program other than git.
  static std::optional<Checkout> read(const std::filesystem::path& folder);

  CodeVersion version;
  /// The uncommitted changes, for `git apply`. Its first lines name the files that are binary or did not fit.
  std::string patch;
  std::size_t files_left_out = 0;
};

}  // namespace ladon
