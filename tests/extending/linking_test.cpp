// ladon as a library among a program's other libraries.

#include "tests/extending/installed.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

class InstalledBesideSpdlog : public Installed {
 protected:
  void SetUp() override {
    Installed::SetUp();
    fs::copy(source_dir() / "tests/extending/own_libraries", project, fs::copy_options::recursive);
    folder.write("project/cfgs/config.yaml", "sizes: [10, 20]\n");
  }

  /// Runs a job to its end, and returns its log.
  std::string log_of(std::vector<std::string> command) {
    const std::string run = "run" + std::to_string(++runs_);
    command.insert(command.end(), {"-cn", "config", "hydra.run.dir=" + run, "hydra.job.name=job"});
    output = succeed(command);
    return read_file(project / run / "job.log");
  }
  std::string log_of_plugin() { return log_of({(prefix / "bin/ladon").string(), "ladon.app=demo.Speaker"}); }

  std::string output;

 private:
  int runs_ = 0;
};

TEST_F(InstalledBesideSpdlog, AProgramMayBringTheSystemsSpdlogFmtAndYamlCpp) {
  if (!fs::exists("/usr/include/spdlog") || !fs::exists("/usr/include/yaml-cpp") || !fs::exists("/usr/bin/g++"))
    GTEST_SKIP() << "this needs the packages of scripts/packages/debian-build.txt";
  build("/usr/bin/g++");
  for (const std::string program : {"build/linked", "build/header_only"}) {
    EXPECT_TRUE(has(log_of({program}), "[INFO] - from ladon 2\n"));
    EXPECT_TRUE(has(output, "from spdlog 1\n"));
    EXPECT_TRUE(has(output, "product: 2\n"));

    const std::string captured = log_of({"/usr/bin/env", "CAPTURE=1", program});
    EXPECT_TRUE(has(captured, "[WARNING] - from spdlog 1\n"));
    EXPECT_FALSE(has(captured, "too detailed"));
    EXPECT_TRUE(has(output, "before the job\n"));
  }
  EXPECT_TRUE(has(log_of_plugin(), "[INFO] - from ladon 2\n"));
  EXPECT_TRUE(has(output, "from spdlog 1\n"));
}

TEST_F(InstalledBesideSpdlog, TheLinesOfASharedSpdlogReachTheJobsLog) {
  build(BUILD_COMPILER, BUILD_PREFIX_PATH);
  for (const std::string& log :
       {log_of({"build/linked"}), log_of({"/usr/bin/env", "CAPTURE=1", "build/linked"}), log_of_plugin()}) {
    EXPECT_TRUE(has(log, "[WARNING] - from spdlog 1\n"));
    EXPECT_TRUE(has(log, "[INFO] - from ladon 2\n"));
    EXPECT_FALSE(has(log, "too detailed"));
  }
}

TEST_F(Installed, TheConfigExampleNeedsOnlyTheConfigLibrary) {
  copy_example("config_only");
  build();
  fs::remove(prefix / "lib/libladon.so.2");
  EXPECT_EQ(succeed({"build/serve", "database=postgres", "port=80"}), "port 80, 8 x postgres://localhost/shop\n");
}

TEST_F(Installed, PkgConfigGivesAllThatAProgramNeeds) {
  if (!fs::exists("/usr/bin/pkg-config")) GTEST_SKIP() << "this needs pkg-config";
  const std::string compiler = fs::exists("/usr/bin/g++") ? "/usr/bin/g++" : BUILD_COMPILER;
  copy_example("config_only");
  for (const char* package : {"ladon", "ladon-config"}) {
    succeed({"/usr/bin/env", "PKG_CONFIG_PATH=" + (prefix / "lib/pkgconfig").string(), "sh", "-c",
             R"("$0" -std=c++20 serve.cpp -o "$1" $(pkg-config --cflags --libs "$1"))", compiler, package});
    EXPECT_EQ(succeed({(project / package).string()}), "port 8080, 1 x sqlite:///shop.db\n");
  }
}

/// Configures `source` as if the packages were not there, and returns what CMake complains of.
std::string configure_without(const std::vector<std::string>& packages, const fs::path& source) {
  const TempDir build;
  std::vector<std::string> command = {CMAKE_PROGRAM,
                                      "-S",
                                      source.string(),
                                      "-B",
                                      build.path().string(),
                                      "-G",
                                      BUILD_GENERATOR,
                                      std::string("-DCMAKE_MAKE_PROGRAM=") + BUILD_MAKE_PROGRAM,
                                      std::string("-DCMAKE_CXX_COMPILER=") + BUILD_COMPILER,
                                      std::string("-DCMAKE_PREFIX_PATH=") + BUILD_PREFIX_PATH,
                                      "-DLADON_WITH_TORCH=OFF"};
  for (const std::string& package : packages) command.push_back("-DCMAKE_DISABLE_FIND_PACKAGE_" + package + "=ON");
  const RunResult run = run_program(command);
  return run.status == 0 ? "no error" : run.err;
}

TEST(MissingLibraries, AreAllNamedAtOnceWithTheCommandsThatInstallThem) {
  const std::string error = configure_without({"yaml-cpp", "spdlog", "GTest"}, source_dir());
  EXPECT_TRUE(has(error, "yaml-cpp 0.7 or later\n    spdlog 1.10 or later\n    GTest 1.12 or later\n"));
  EXPECT_TRUE(has(error, "sudo apt-get install libyaml-cpp-dev libspdlog-dev libgtest-dev\n"));
  EXPECT_TRUE(has(error, "conda install -c conda-forge yaml-cpp spdlog gtest\n"));
}

TEST(MissingLibraries, MatterToAnEnclosingProjectOnlyIfItLinksWhatNeedsThem) {
  const auto configure_linking = [](const std::string& target) {
    const TempDir project;
    project.write("a.cpp", "int main() {}\n");
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(a CXX)\nadd_subdirectory(\"" +
                                        source_dir().string() + "\" ladon)\nadd_executable(a a.cpp)\n" +
                                        "target_link_libraries(a " + target + ")\n");
    return configure_without({"spdlog"}, project.path());
  };
  EXPECT_EQ(configure_linking("ladon::config"), "no error");
  EXPECT_TRUE(has(configure_linking("ladon::ladon"), "sudo apt-get install libspdlog-dev\n"));
}

}  // namespace
}  // namespace ladon::test
