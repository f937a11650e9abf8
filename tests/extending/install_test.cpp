// Building against `cmake --install`, outside the checkout, as a user would.

#include <ladon/ladon.h>

#include "tests/extending/installed.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

/// The fenced blocks of one language in a Markdown file.
std::vector<std::string> code_blocks(const fs::path& page, const std::string& language) {
  const std::string text = read_file(page);
  const std::string fence = "```" + language + "\n";
  std::vector<std::string> blocks;
  for (std::size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
    at += fence.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

TEST_F(Installed, TheSampleOfAModuleWorksAsWritten) {
  if (!shared_dir()) GTEST_SKIP() << "this needs ../shared";
  if (WITH_TORCH == 0) GTEST_SKIP() << "this needs libtorch";
  install("torch");
  for (const char* name : {"lab.cpp", "CMakeLists.txt", "conf/experiment/lab.yaml"})
    folder.write(fs::path("project") / name, read_file(*shared_dir() / "samples/own_module" / name));
  build();
  ladon({"-cn", "train", "experiment=lab", "ladon.nprocs=2", "hydra.run.dir=out"});
  EXPECT_GT(Config(load(project / "out/metrics.json")).get<double>("test_accuracy"), 0.9);
}

TEST_F(Installed, TheOneHeaderNeedsOnlyTheStandardLibrary) {
  folder.write("project/a.cpp", "#include <ladon/ladon.h>\n");
  const std::string headers =
      succeed({BUILD_COMPILER, "-std=c++20", "-M", "-I", (prefix / "include").string(), "a.cpp"});
  EXPECT_TRUE(has(headers, "ladon/registry.h"));
  for (const char* library : {"/boost/", "/torch/", "/ATen/", "/c10/", "/fmt/", "/spdlog/", "/yaml-cpp/"})
    EXPECT_FALSE(has(headers, library));
}

TEST_F(Installed, ThePluginExampleRunsAndInstalls) {
  copy_example("schedule_plugin");
  folder.write("project/CMakeLists.txt", folder.read("project/CMakeLists.txt") + "ladon_install_plugin(schedules)\n");
  build();
  EXPECT_EQ(ladon({"-cp", "conf", "-cn", "config", "--check"}).substr(0, 9), "No faults");
  succeed({CMAKE_PROGRAM, "--install", "build", "--prefix", prefix.string()});
  fs::remove_all(project / "build");

  const std::string out = ladon({"-cp", "conf", "-cn", "config", "schedule.steps=20"});
  EXPECT_TRUE(has(out, "first: 0.01\nhighest: 0.2\n"));
  EXPECT_TRUE(has(out, "The curve is in "));
}

TEST_F(Installed, TheProgramExampleSweepsWithTheSystemsCompiler) {
  copy_example("own_program");
  const bool can_mix = fs::exists("/usr/bin/g++") && std::string_view(BUILD_FLAGS).empty();
  build(can_mix ? "/usr/bin/g++" : BUILD_COMPILER);
  succeed({"build/fit", "-m", "optim=sgd,momentum", "optim.lr=0.25", "steps=1", "hydra.sweep.dir=out"});
  EXPECT_EQ(load(project / "out/1/metrics.json"), parse_yaml("loss: 0.25"));
  EXPECT_TRUE(has(run_program({"build/fit", "optim.lr=0", "--check"}, {project}).err, "expected more than 0, found 0"));
}

TEST_F(Installed, TheLibtorchExampleIsSeededAndResumesExactly) {
  if (WITH_TORCH == 0) GTEST_SKIP() << "this needs libtorch";
  install("torch");
  copy_example("torch_program");
  build();
  const auto weights = [&](const std::string& run) {
    return read_file(project / run / "checkpoints/last/model.safetensors");
  };
  for (const std::string ranks : {"1", "2"}) {
    const std::string parts = "parts" + ranks;
    succeed({"build/regress", "optimizer=adam", "ladon.nprocs=" + ranks, "steps=10", "hydra.run.dir=" + parts});
    succeed({"build/regress", "--resume", parts, "steps=20"});
    succeed({"build/regress", "optimizer=adam", "ladon.nprocs=" + ranks, "steps=20", "hydra.run.dir=whole" + ranks});
    EXPECT_TRUE(weights(parts) == weights("whole" + ranks)) << ranks;
  }
  succeed({"build/regress", "hydra.run.dir=long"});
  EXPECT_LT(Config(load(project / "long/metrics.json")).get<double>("loss"), 1e-6);

  const auto loss_in = [&](const std::string& run) { return read_file(project / run / "metrics.json"); };
  succeed({"build/regress", "steps=5", "hydra.run.dir=same"});
  succeed({"build/regress", "steps=5", "hydra.run.dir=changed"});
  succeed({"build/regress", "--resume", "same", "steps=10"});
  succeed({"build/regress", "--resume", "changed", "steps=10", "optimizer.lr=0.01"});
  EXPECT_NE(loss_in("changed"), loss_in("same"));
}

TEST_F(Installed, TheManualsModuleTrainsOnTwoRanks) {
  if (WITH_TORCH == 0) GTEST_SKIP() << "this needs libtorch";
  install("torch");
  for (const auto& [name, language] : {std::pair("spirals.cpp", "cpp"), std::pair("CMakeLists.txt", "cmake"),
                                       std::pair("conf/experiment/spirals.yaml", "yaml")}) {
    const std::string text = code_blocks(source_dir() / "docs/modules.md", language).at(0);
    EXPECT_EQ(text, read_file(source_dir() / "examples/own_module" / name));
    folder.write(fs::path("project") / name, text);
  }
  build();
  ladon({"-cn", "train", "experiment=spirals", "ladon.nprocs=2", "hydra.run.dir=out"});
  EXPECT_GT(Config(load(project / "out/metrics.json")).get<double>("test_accuracy"), 0.9);
}

TEST_F(Installed, TheManualsMemoryPolicyRunsInNamm) {
  if (WITH_TORCH == 0) GTEST_SKIP() << "this needs libtorch";
  install("torch");
  const fs::path page = source_dir() / "docs/plugins.md";
  for (const auto& [name, language] : {std::pair("landmarks.cpp", "cpp"), std::pair("CMakeLists.txt", "cmake"),
                                       std::pair("conf/policy/landmarks.yaml", "yaml")}) {
    const std::string text = code_blocks(page, language).at(0);
    EXPECT_EQ(text, read_file(source_dir() / "examples/memory_policy" / name));
    folder.write(fs::path("project") / name, text);
  }
  build();
  ladon(
      {"-cn", "namm", "experiment=smoke", "policy=landmarks", "-m", "memory_policy.every=2,8", "hydra.sweep.dir=out"});
  const auto cache_size = [&](const char* job) {
    return Config(load(project / "out" / job / "metrics.json")).get<double>("test_cache_size");
  };
  EXPECT_GT(cache_size("0"), cache_size("1"));
  EXPECT_GT(cache_size("1"), 16);
}

}  // namespace
}  // namespace ladon::test
