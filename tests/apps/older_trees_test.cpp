// --version-base 1.1 through the real program, and beside the real Hydra.

#include <unistd.h>

#include <gtest/gtest.h>

#include <ladon/formats.h>
#include <ladon/main.h>

#include "tests/support/support.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A tree with each of the forms that Hydra 1.2 dropped.
class OlderTree : public testing::Test {
 protected:
  OlderTree() {
    work.write("cfgs/config.yaml",
               "# @package _group_\n"
               "defaults:\n"
               "  - hydra/job_logging: stdout\n"
               "  - optim: sgd\n"
               "  - schedule: ${defaults.1.optim}\n"
               "  - {extra: none, optional: true}\n"
               "  - optim@spare._name_: adam\n"
               "  - _self_\n"
               "user: ${env:OLD_USER}\n"
               "hydra: {run: {dir: out}, sweep: {dir: out}}\n");
    work.write("cfgs/optim/sgd.yaml", "# @package _group_\nlr: 0.1\n");
    work.write("cfgs/optim/adam.yaml", "# @package _group_._name_\nlr: 0.01\n");
    work.write("cfgs/schedule/sgd.yaml", "# @package optim._group_\nsteps: 1\n");
    work.write("cfgs/schedule/adam.yaml", "steps: 2\n");
  }

  test::RunResult run(Words args) const {
    args.insert(args.begin(), {"-cn", "config", "--version-base", "1.1"});
    return test::run_ladon(args, options);
  }

  test::TempDir work;
  test::RunOptions options{work.path(), {{"OLD_USER", "ada"}}};
  /// Writes a note into its working folder, and fails until there is a file `go` where ladon started.
  Words noting_command = {"--", "sh", "-c", "echo ${user} ${optim.lr} > note; test -e '${hydra:runtime.cwd}/go'"};
};

TEST_F(OlderTree, ComposesWithoutAWarning) {
  const test::RunResult result = run({"--cfg", "job", "--resolve"});
  EXPECT_EQ(parse_yaml(result.out),
            parse_yaml("{optim: {lr: 0.1, schedule: {steps: 1}}, spare: {adam: {lr: 0.01}}, user: ada}"));
  EXPECT_EQ(result.err, "");
}

TEST_F(OlderTree, RunsAndResumesAJobInItsRunFolder) {
  EXPECT_EQ(run(noting_command).status, 1);
  EXPECT_EQ(work.read("out/note"), "ada 0.1\n");
  work.write("go", "");
  const test::RunResult resumed = test::run_ladon({"--resume", "out", "optim.lr=5"}, options);
  EXPECT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(work.read("out/note"), "ada 5\n");
}

TEST_F(OlderTree, ResumesASweepByTheSameRules) {
  noting_command.insert(noting_command.begin(), {"-m", "optim.lr=1,2"});
  EXPECT_EQ(run(noting_command).status, 1);
  fs::remove(work.path() / "out/1/note");
  work.write("go", "");
  const test::RunResult resumed = test::run_ladon({"--resume", "out"}, options);
  EXPECT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(work.read("out/1/note"), "ada 2\n");
  EXPECT_NE(work.read("out/1/cmd.sh").find("--version-base 1.1"), std::string::npos);
}

TEST_F(OlderTree, StaysInTheWorkingFolderIfAsked) {
  EXPECT_EQ(run({"hydra.job.chdir=false", "--", "touch", "note"}).status, 0);
  EXPECT_TRUE(work.has("note"));
}

TEST_F(OlderTree, SaysWhyACommandNoLongerFindsItsScript) {
  work.write("train.sh", "true\n");
  const test::RunResult lost = run({"--", "sh", "train.sh"});
  EXPECT_EQ(lost.status, 1);
  EXPECT_NE(lost.out.find("Write '${hydra:runtime.cwd}/train.sh'"), std::string::npos) << lost.out;
  EXPECT_EQ(run({"hydra.run.dir=again", "--", "sh", "${hydra:runtime.cwd}/train.sh"}).status, 0);
}

TEST_F(OlderTree, IsAProgramsDefaultThatTheFlagBeats) {
  const auto run_program = [&](std::vector<const char*> args) {
    const auto job_function = [](Job& job) {
      return Metrics{{"lr", job.config().get<double>("optim.lr")}, {"moved", fs::equivalent(".", job.output_dir())}};
    };
    fs::current_path(work.path());
    _exit(ladon::main(static_cast<int>(args.size()), args.data(), {.config_name = "config", .version_base = "1.1"},
                      job_function));
  };
  EXPECT_EXIT(run_program({"own"}), testing::ExitedWithCode(0), "");
  EXPECT_EQ(parse_json(work.read("out/metrics.json")), parse_yaml("{lr: 0.1, moved: 1.0}"));
  EXPECT_EXIT(run_program({"own", "--version-base", "1.3"}), testing::ExitedWithCode(2), "--version-base 1.1");
}

TEST_F(OlderTree, AgreesWithLiveHydra) {
  if (!test::reference_python()) GTEST_SKIP() << "Hydra is not installed; use scripts/test --reference";
  work.write("ladon.py",
             "import hydra\n"
             "@hydra.main(version_base='1.1', config_path='cfgs', config_name='config')\n"
             "def main(config): open('note', 'w').close()\n"
             "main()\n");
  const auto run_hydra = [&](Words args) {
    args.insert(args.begin(), {*test::reference_python(), "ladon.py"});
    const test::RunResult result = test::run_program(args, options);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  };
  for (const Words& args :
       {Words{"--cfg", "job"}, Words{"--cfg", "job", "optim=adam", "+optim@_name_=sgd"},
        Words{"--cfg", "hydra", "-p", "hydra.runtime"}, Words{"--cfg", "hydra", "-p", "hydra.job"}}) {
    EXPECT_EQ(run(args).out, run_hydra(args));
  }
  run_hydra({});
  EXPECT_TRUE(work.has("out/note"));
}

}  // namespace
}  // namespace ladon
