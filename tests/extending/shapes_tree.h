#pragma once

#include <gtest/gtest.h>

#include "tests/support/support.h"

namespace ladon::test {

/// A config tree, and a copy of the plugin `shapes` that a test may damage.
class ShapesTree : public testing::Test {
 protected:
  ShapesTree() {
    std::filesystem::create_directory(plugins);
    for (const char* name : {"libshapes.so", "shapes.ladon.json", "shapes.ladon.cfgs"})
      std::filesystem::copy(built / name, plugins / name, std::filesystem::copy_options::recursive);
    configure("shape: {_target_: Square}\n");
  }

  void configure(const std::string& text) const { folder.write("conf/config.yaml", text + "ladon: {app: Measure}\n"); }
  RunResult ladon(std::vector<std::string> args) const {
    args.insert(args.begin(), {"-cp", "conf", "-cn", "config", "hydra.run.dir=out", "hydra/job_logging=none"});
    return run_ladon(args, options);
  }

  const std::filesystem::path built = SHAPES_FOLDER;
  TempDir folder;
  std::filesystem::path plugins = folder.path() / "plugins";
  RunOptions options{folder.path(), {{"LADON_PLUGIN_PATH", plugins.string()}, {"SHAPES_TRACE", "1"}}};
};

inline testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess() << text;
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

}  // namespace ladon::test
