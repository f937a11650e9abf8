// ladon beside Hydra: its recorded answers, and the live program.

#include <fstream>

#include <gtest/gtest.h>

#include <ladon/codec.h>
#include <ladon/formats.h>

#include "tests/support/support.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

TEST(Conformance, EveryCasePasses) {
  const std::optional<fs::path> shared = test::shared_dir();
  if (!shared) GTEST_SKIP() << "the conformance cases are not beside this checkout";
  const std::string python = test::reference_python().value_or("python3").string();
  const test::RunResult result = test::run_program({python, *shared / "conformance/check", test::ladon_program()});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_TRUE(result.out.ends_with(" passed, 0 failed\n")) << result.out;
}

TEST(Conformance, JsonInheritsAsInFtpipe) {
  const std::optional<fs::path> shared = test::shared_dir();
  if (!shared) GTEST_SKIP() << "FTPipe's samples are not beside this checkout";
  for (const fs::path name : {"cv/cifar100/wrn28x10/msnag", "cv/cifar100/wrn28x10/no_recomputation/stale_nr",
                              "lm/wt2/gpt2xl/untied/ws_msnag_ga_jfl"}) {
    const fs::path sample = *shared / "samples/ftpipe" / name;
    const test::RunResult result = test::run_ladon(
        {"-cp", sample.parent_path(), "-cn", name.filename().string() + ".json", "--cfg", "job", "--format", "json"});
    std::ifstream expected(sample.string() + ".expected.json");
    EXPECT_EQ(parse_json(result.out), parse_json({std::istreambuf_iterator<char>(expected), {}})) << name << result.err;
  }
}

/// One tree, with a Hydra app and a ladon program of the same name.
class LiveHydra : public testing::Test {
 protected:
  void SetUp() override {
    if (!test::reference_python()) GTEST_SKIP() << "Hydra is not installed; use scripts/test --reference";
    work.write("own_program.py",
               "import hydra\n"
               "@hydra.main(version_base=None, config_path='conf', config_name='config')\n"
               "def main(config): pass\n"
               "main()\n");
    work.write("conf/config.yaml",
               "defaults: [optim: sgd, optional extra: null, _self_]\nname: ${optim.lr}\n"
               "hydra:\n  run: {dir: out}\n  sweep: {dir: out}\n"
               "  help: {header: h, footer: f, template: \"$$1 ${hydra.help.app_name}\\n$APP_CONFIG_GROUPS$CONFIG\"}\n"
               "  hydra_help: {template: t}\n");
    work.write("conf/optim/sgd.yaml", "defaults: [schedule@warm: linear]\nlr: 0.1\n");
    work.write("conf/optim/schedule/linear.yaml", "steps: 5\n");
  }

  /// What the program printed, or else the files that it wrote.
  std::string outcome(Words command, const Words& args, const Words& files) const {
    command.insert(command.end(), args.begin(), args.end());
    const test::RunResult result = test::run_program(command, {work.path()});
    EXPECT_EQ(result.status, 0) << result.err;
    std::string text = files.empty() ? result.out : "";
    for (const std::string& file : files) text += work.read(file);
    fs::remove_all(work.path() / "out");
    return text;
  }

  void expect_same(const Words& args, const Words& files = {}) const {
    EXPECT_EQ(outcome({OWN_PROGRAM}, args, files), outcome({*test::reference_python(), "own_program.py"}, args, files));
  }

  test::TempDir work;
};

TEST_F(LiveHydra, WritesTheSameRunFolder) {
  expect_same({"optim.lr=1e-3", "+tags=[a, 'b c']"},
              {"out/.hydra/config.yaml", "out/.hydra/hydra.yaml", "out/.hydra/overrides.yaml"});
}

TEST_F(LiveHydra, WritesTheSameSweepFolder) {
  expect_same({"-m", "optim.lr=1,2"}, {"out/multirun.yaml", "out/1/.hydra/config.yaml", "out/1/.hydra/hydra.yaml",
                                       "out/1/.hydra/overrides.yaml"});
}

TEST_F(LiveHydra, PrintsTheSameInfoAndHelp) {
  expect_same({"--info", "config"});
  expect_same({"--help", "--resolve"});
  expect_same({"--cfg", "all"});
}

}  // namespace
}  // namespace ladon
