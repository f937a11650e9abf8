#pragma once

#include <string>
#include <vector>

#include <ladon/compose.h>

#include "core/text/text.h"
#include "tests/support/support.h"

namespace ladon::test {

/// A config tree on disk, whose primary config is `config`.
class Tree {
 public:
  Tree(std::initializer_list<std::pair<std::string, std::string>> files) {
    for (const auto& [name, content] : files) folder.write(name, content);
  }

  Config compose(const std::vector<std::string>& overrides = {}) const {
    return ladon::compose_as(version_base, folder.path(), "config", overrides, extensions);
  }

  /// The whole message, with the tree's folder as "conf".
  std::string error(const std::vector<std::string>& overrides = {}) const {
    return text::replace_all(error_of([&] { compose(overrides); }), folder.path().string(), "conf");
  }

  TempDir folder;
  Extensions extensions;
  std::string version_base;
};

}  // namespace ladon::test
