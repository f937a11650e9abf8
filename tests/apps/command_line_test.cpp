// The commands that only look, through the real program.

#include <algorithm>

#include <gtest/gtest.h>

#include <ladon/codec.h>
#include <ladon/formats.h>

#include "tests/support/support.h"

namespace ladon {
namespace {

using test::RunResult;
using Words = std::vector<std::string>;

class CommandLine : public testing::Test {
 protected:
  CommandLine() {
    work.write("conf/config.yaml", "defaults:\n  - optim: sgd\n  - _self_\noptim:\n  lr: 0.5\nname: run-${optim.lr}\n");
    work.write("conf/optim/sgd.yaml", "lr: 0.1\nmomentum: 0.9\n");
    work.write("conf/optim/adam.yaml", "lr: 0.001\n");
  }

  RunResult run(Words args) const {
    if (std::ranges::count(args, "-cn") == 0) args.insert(args.begin(), {"-cn", "config"});
    if (std::ranges::count(args, "-cp") == 0) args.insert(args.begin(), {"-cp", "conf"});
    return test::run_ladon(args, {work.path()});
  }
  std::string refusal(const Words& args) const {
    const RunResult result = run(args);
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.out, "");
    return result.err;
  }

  test::TempDir work;
};

TEST_F(CommandLine, TakesFlagsInEveryFormThatArgparseDoes) {
  const std::string expected = "# @package optim\nlr: 2\n";
  EXPECT_EQ(run({"optim=adam", "-c", "job", "optim.lr=2", "-p", "optim"}).out, expected);
  EXPECT_EQ(run({"--cfg=job", "--pack=optim", "optim=adam", "optim.lr=2"}).out, expected);
}

TEST_F(CommandLine, ChecksTheWordsOfACommandAndLeavesItsTargetsToIt) {
  EXPECT_EQ(run({"--check", "+model._target_=torch.nn.Linear", "--", "echo", "${name}"}).out, "No faults.\n");
  for (const Words& mode : {Words{"--check"}, Words{"--check", "-m"}, Words{"-m"}, Words{"--run"}}) {
    Words args = mode;
    args.insert(args.end(), {"--", "echo", "${nmae}"});
    EXPECT_NE(refusal(args).find("in the command's argument '${nmae}'"), std::string::npos) << mode.back();
  }
  EXPECT_FALSE(work.has("outputs") || work.has("multirun"));
}

TEST_F(CommandLine, RefusesWhatItCannotHonour) {
  EXPECT_EQ(refusal({"--cgf", "job"}), "error: there is no flag '--cgf'\n  did you mean '--cfg'?\n");
  EXPECT_EQ(refusal({"--cfg"}), "error: --cfg needs a value: --cfg job|hydra|ladon|all\n");
  EXPECT_EQ(refusal({"--cfg", "jbo"}),
            "error: expected one of job, hydra, ladon, all after --cfg, found 'jbo'\n  did you mean 'job'?\n");
  EXPECT_EQ(refusal({"--resolve"}), "error: --resolve goes with --cfg or --help\n");
  EXPECT_EQ(refusal({"-m", "--cfg", "job"}), "error: --multirun and --cfg do not go together\n");
  EXPECT_EQ(refusal({"--"}), "error: expected a command after --, as in: -- python train.py --lr '${lr}'\n");
  EXPECT_EQ(refusal({"--job", "1"}), "error: --job goes with --resume, and takes no overrides and no command\n");
  EXPECT_EQ(refusal({"-cp", "absent"}),
            "error: there is no config folder 'absent'\n"
            "  the path is relative to the working folder; --config-path names another\n");
  EXPECT_EQ(refusal({"-cp", "conf/config.yaml"}),
            "error: the config path 'conf/config.yaml' is a file, not a folder\n  write --config-path conf "
            "--config-name config.yaml\n");
}

TEST_F(CommandLine, SaysHowToNameAConfig) {
  EXPECT_EQ(refusal({"conf/config.yaml"}),
            "error: expected KEY=VALUE, found the file 'conf/config.yaml'\n  write --config-path conf --config-name "
            "config.yaml\n");
  EXPECT_TRUE(refusal({"-cn", "conf/config.yaml"}).starts_with("warning: a config's name is no path"));
  EXPECT_EQ(test::run_ladon({"-cp", "conf", "--cfg", "job"}, {work.path()}).err,
            "warning: no primary config is chosen\n  --config-name takes one of: config\n");
}

TEST_F(CommandLine, PrintsJson) {
  EXPECT_EQ(parse_json(run({"--cfg", "job", "--resolve", "--format", "json"}).out),
            parse_yaml("{optim: {lr: 0.5, momentum: 0.9}, name: run-0.5}"));
  EXPECT_EQ(run({"-m", "name='a\"b',c", "--dry-run", "--format", "json"}).out,
            "{\"job\": 0, \"overrides\": [\"name='a\\\"b'\"]}\n{\"job\": 1, \"overrides\": [\"name=c\"]}\n");
}

TEST_F(CommandLine, KeepsLadonsSettingsOutOfWhatHydraPrints) {
  EXPECT_FALSE(Config(parse_yaml(run({"--cfg", "all", "ladon.nprocs=2"}).out)).contains("ladon"));
  EXPECT_EQ(Config(parse_yaml(run({"--cfg", "ladon", "ladon.nprocs=2"}).out)).get<int>("ladon.nprocs"), 2);
}

TEST_F(CommandLine, ExplainsAValueAndThoseItRefersTo) {
  EXPECT_EQ(run({"--explain", "name", "optim.lr=0.5"}).out,
            "name = run-0.5\n"
            "  conf/config.yaml:6  run-${optim.lr}\n"
            "\n"
            "optim.lr = 0.5\n"
            "  conf/optim/sgd.yaml:1    0.1\n"
            "  conf/config.yaml:5       0.5\n"
            "  override 'optim.lr=0.5'  0.5\n");
  EXPECT_EQ(run({"--explain", "optim.momentum", "~optim.momentum"}).out,
            "optim.momentum is not set\n"
            "  conf/optim/sgd.yaml:2       0.9\n"
            "  override '~optim.momentum'  removed\n");
  EXPECT_EQ(refusal({"--explain", "nmae"}), "error: the config has no key 'nmae'\n  did you mean 'name'?\n");
}

TEST_F(CommandLine, HelpShowsTheGroupsEvenWhenTheConfigDoesNotCompose) {
  for (const char* override : {"optim=adam", "optim=absent"}) {
    const RunResult result = run({"--help", override});
    EXPECT_EQ(result.status, 0);
    EXPECT_NE(result.out.find("\noptim: adam, sgd\n"), std::string::npos) << result.out;
  }
  EXPECT_NE(run({"--hydra-help"}).out.find("\nhydra/launcher: basic, joblib, local, submitit_local, submitit_slurm\n"),
            std::string::npos);
  EXPECT_TRUE(run({"--version"}).out.starts_with("ladon 0."));
}

TEST_F(CommandLine, WarnsOfWhatHydraSilentlyIgnores) {
  work.write("conf/optim/late.yaml", "# Tuned.\n# @package _global_\nlr: 1\n");
  const RunResult result = run({"optim=late", "--cfg", "job"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err,
            "warning: conf/optim/late.yaml:2: as in Hydra, this line has no effect below an ordinary comment; move it "
            "to the top\n"
            "  2 | # @package _global_\n");
}

TEST_F(CommandLine, NoLibraryIsLoadedFromTheWorkingFolder) {
  for (const char* library : {"libyaml-cpp.so.0.8", "libstdc++.so.6", "libm.so.6"})
    work.write(library, "not a library");
  const RunResult result = test::run_ladon({"--version"}, {work.path(), {{"LD_LIBRARY_PATH", ""}}});
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST_F(CommandLine, AFullDiskBehindStandardOutputIsAFailure) {
  const RunResult result = test::run_program(
      {"sh", "-c", "\"$0\" -cp conf -cn config --cfg job >/dev/full", test::ladon_program()}, {work.path()});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.err, "error: cannot write to standard output\n");
}

}  // namespace
}  // namespace ladon
