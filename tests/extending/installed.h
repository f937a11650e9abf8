#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/extending/shapes_tree.h"

namespace ladon::test {

/// An installed ladon, and beside it the folder of a user's project.
class Installed : public testing::Test {
 protected:
  void SetUp() override {
    install("core");
    std::filesystem::create_directory(project);
  }

  /// It is moved afterwards, so that no path to where it was put can be what makes it work.
  void install(const std::string& component) const {
    const std::filesystem::path first = folder.path() / "first";
    if (std::filesystem::exists(prefix)) std::filesystem::rename(prefix, first);
    succeed({CMAKE_PROGRAM, "--install", BUILD_FOLDER, "--prefix", first.string(), "--component", component});
    std::filesystem::rename(first, prefix);
  }

  std::string succeed(const std::vector<std::string>& command) const {
    const RunResult run =
        run_program(command, {std::filesystem::exists(project) ? project : "", {{"LADON_PLUGIN_PATH", "build"}}});
    EXPECT_EQ(run.status, 0) << command[0] << ' ' << command[1] << '\n' << run.out << run.err;
    return run.out;
  }
  std::string ladon(std::vector<std::string> args) const {
    args.insert(args.begin(), (prefix / "bin/ladon").string());
    return succeed(args);
  }
  /// `libraries` is where to look for other packages than ladon, before the system's.
  void build(const std::string& compiler = BUILD_COMPILER, const std::string& libraries = "") const {
    succeed({CMAKE_PROGRAM, "-B", "build", "-G", BUILD_GENERATOR,
             std::string("-DCMAKE_MAKE_PROGRAM=") + BUILD_MAKE_PROGRAM, "-DCMAKE_CXX_COMPILER=" + compiler,
             std::string("-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror ") + BUILD_FLAGS,
             "-DCMAKE_PREFIX_PATH=" + prefix.string() + ";" + libraries});
    succeed({CMAKE_PROGRAM, "--build", "build"});
  }
  void copy_example(const std::string& name) const {
    std::filesystem::copy(source_dir() / "examples" / name, project, std::filesystem::copy_options::recursive);
  }

  TempDir folder;
  std::filesystem::path prefix = folder.path() / "prefix";
  std::filesystem::path project = folder.path() / "project";
};

}  // namespace ladon::test
