// Jobs, ranks, sweeps and plugins, through the real program.

#include <algorithm>
#include <csignal>

#include <gtest/gtest.h>

#include <ladon/codec.h>
#include <ladon/formats.h>

#include "core/text/text.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using test::RunResult;
using Words = std::vector<std::string>;

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

class Runner : public testing::Test {
 protected:
  Runner() {
    work.write("cfgs/config.yaml",
               "part:\n  _target_: probe.Part\n  size: 3\n"
               "seed: 10\nbackend: sockets\nact: none\nactor: 0\nstep: 0\n"
               "ladon: {app: probe.App}\nhydra: {run: {dir: out}, sweep: {dir: sweep}}\n");
  }

  static Words command(Words args) {
    if (std::ranges::count(args, "-cn") == 0) args.insert(args.begin(), {"-cn", "config"});
    args.insert(args.begin(), test::ladon_program().string());
    return args;
  }
  RunResult run(const Words& args = {}) const { return test::run_program(command(args), options); }

  Config seen_by(int rank) const {
    return Config(load(work.path() / "out" / ("rank-" + std::to_string(rank) + ".json")));
  }
  bool is_running(int rank) const {
    // A rank whose supervisor was killed may stay a zombie until init reaps it.
    std::error_code gone;
    return !fs::read_symlink(fs::path("/proc") / seen_by(rank).get<std::string>("pid") / "exe", gone).empty();
  }
  bool has_started(int rank) const { return work.has("out/rank-" + std::to_string(rank) + ".json"); }

  /// A copy of the probe plugin in the folder `name`, with one text of its manifest replaced.
  std::string copy_plugin(const std::string& name, const std::string& old = "{",
                          const std::string& replacement = "{") const {
    fs::copy(PROBE_FOLDER, work.path() / name);
    work.write(name + "/probe.ladon.json", text::replace_all(work.read(name + "/probe.ladon.json"), old, replacement));
    return (work.path() / name).string();
  }

  test::TempDir work;
  test::RunOptions options{work.path(), {{"LADON_PLUGIN_PATH", PROBE_FOLDER}}};
};

TEST_F(Runner, WritesTheRunFolder) {
  const RunResult result = run({"part.size=5"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(result.out.ends_with("ranks: 1\nsize: 5\n")) << result.out;
  EXPECT_EQ(work.read("out/.hydra/config.yaml"), run({"part.size=5", "--cfg", "job"}).out);
  EXPECT_EQ(work.read("out/.hydra/overrides.yaml"), "- part.size=5\n");
  EXPECT_EQ(Config(load(work.path() / "out/.hydra/hydra.yaml")).get<fs::path>("hydra.runtime.output_dir"),
            work.path() / "out");
  EXPECT_EQ(work.read("out/metrics.json"), "{\n  \"ranks\": 1.0,\n  \"size\": 5.0\n}\n");
  EXPECT_EQ(work.read("out/metrics.csv"), "step,size\n0,5\n");
  EXPECT_TRUE(has(work.read("out/ladon.log"), "][rank 0][INFO] - second line\n"));
}

TEST_F(Runner, CmdShRepeatsTheRunAndTheEarlierOneIsKept) {
  ASSERT_EQ(run({"+note='$(touch oops) it\\'s'"}).status, 0);
  const std::string first = work.read("out/rank-0.json");
  ASSERT_EQ(test::run_program({(work.path() / "out/cmd.sh").string()}, {"/", options.env}).status, 0);
  EXPECT_EQ(work.read("out/.hydra/config.yaml"), work.read("out/previous/1/.hydra/config.yaml"));
  EXPECT_EQ(work.read("out/previous/1/rank-0.json"), first);
  EXPECT_FALSE(work.has("oops"));
}

TEST_F(Runner, RunsThatAreNamedByTheClockNeverShareAFolder) {
  for (int i = 0; i < 2; ++i) ASSERT_EQ(run({"hydra.run.dir=runs/${now:%Y}"}).status, 0);
  EXPECT_EQ(std::distance(fs::directory_iterator(work.path() / "runs"), {}), 2);
}

TEST_F(Runner, FollowsHydrasJobSettings) {
  const RunResult result =
      run({"hydra.job.chdir=true", "+hydra.job.env_set.PROBE_VARIABLE=${seed}", "hydra.job.name=own",
           "hydra.output_subdir=null", "hydra.verbose=true", "+hydra.callbacks.mail={_target_:py.Mail}"});
  EXPECT_EQ(seen_by(0).get<fs::path>("cwd"), work.path() / "out");
  EXPECT_EQ(seen_by(0).get<std::string>("variable"), "10");
  EXPECT_TRUE(has(work.read("out/own.log"), "[DEBUG] - a detail"));
  EXPECT_TRUE(has(result.err, "there is no target 'py.Mail', so this callback is not run"));
  EXPECT_FALSE(work.has("out/.hydra"));
}

TEST_F(Runner, FollowsHydrasLoggingOptions) {
  EXPECT_EQ(run({"hydra/job_logging=disabled"}).out, "ranks: 1\nsize: 3\n");
  EXPECT_FALSE(work.has("out/ladon.log"));
  EXPECT_TRUE(has(run({"hydra/job_logging=stdout"}).out, "\nfirst line\nsecond line\n"));
  EXPECT_TRUE(has(run({"hydra/job_logging=stdout", "ladon.nprocs=2"}).out, "[rank 1] second line\n"));
  EXPECT_TRUE(has(run({"hydra/job_logging=colorlog"}).out, "][rank 0][INFO] - first line\n"));
}

TEST_F(Runner, EachRankGetsItsSeedAndTheTreesSettings) {
  const RunResult result = run({"ladon.nprocs=3", "+deterministic_behavior=true", "+ddp_timeout_limit=0:1:30"});
  ASSERT_EQ(result.status, 0) << result.err;
  for (int rank = 0; rank < 3; ++rank) {
    EXPECT_EQ(seen_by(rank).get<int>("seed"), 10 + rank);
    EXPECT_EQ(seen_by(rank).get<std::string>("prepared"), std::to_string(10 + rank));
    EXPECT_TRUE(seen_by(rank).get<bool>("deterministic"));
    EXPECT_EQ(seen_by(rank).get<int>("timeout_ms"), 90 * 60 * 1000);
    EXPECT_TRUE(has(work.read("out/ladon.log"), "[rank " + std::to_string(rank) + "][INFO] - first line\n"));
  }
  EXPECT_EQ(work.read("out/metrics.csv"), "step,size\n0,3\n");
}

TEST_F(Runner, AFailingRankIsNamedAndNoneIsLeft) {
  for (const auto& [act, why] :
       {std::pair("act=throw", "it was told to"), std::pair("act=die", "the process was ended by signal 9 (Killed)")}) {
    const RunResult result = run({"ladon.nprocs=3", "actor=1", act});
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.err, std::string("error: rank 1 failed: ") + why + "\n");
    EXPECT_TRUE(has(work.read("out/ladon.log"), std::string("[rank 1][ERROR] - ") + why));
    EXPECT_FALSE(is_running(0) || is_running(1) || is_running(2) || work.has("out/metrics.json"));
  }
}

TEST_F(Runner, ASignalToLadonEndsEveryRank) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    fs::remove_all(work.path() / "out");
    test::Process ladon(command({"ladon.nprocs=2", "act=hang"}), options);
    ASSERT_TRUE(test::eventually([&] { return has_started(0) && has_started(1); }));
    kill(ladon.pid(), signal);
    EXPECT_EQ(ladon.wait().status, 128 + signal);
    EXPECT_TRUE(test::eventually([&] { return !is_running(0) && !is_running(1); }));
  }
}

TEST_F(Runner, TheFolderOfALiveRunIsRefused) {
  const test::Process first(command({"act=hang"}), options);
  ASSERT_TRUE(test::eventually([&] { return has_started(0); }));
  const RunResult second = run();
  EXPECT_EQ(second.status, 2);
  EXPECT_EQ(second.err, "error: another ladon is running in '" + (work.path() / "out").string() +
                            "'\n  wait for it, or choose another folder with hydra.run.dir\n");
  EXPECT_FALSE(work.has("out/previous"));
}

TEST_F(Runner, ConfigMistakesGiveStatus2AndOneMessageOnAnyNumberOfRanks) {
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{"-cn", "confg"}, "error: there is no config 'confg'\n  did you mean 'config'?\n  looked in cfgs\n"},
      {{"sed=1"},
       "error: override 'sed=1': sed: there is no such key\n  sed=1\n  ^\n  did you mean 'seed'?\n  to add it, write "
       "+sed=1\n"},
      {{"ladon.app=probe.Ap"},
       "error: override 'ladon.app=probe.Ap': ladon.app._target_: there is no target 'probe.Ap'\n  "
       "ladon.app=probe.Ap\n            ^\n  did you mean 'probe.App'?\n"},
      {{"part._target_=probe.Prat"},
       "error: override 'part._target_=probe.Prat': part._target_: there is no target 'probe.Prat'\n  "
       "part._target_=probe.Prat\n                ^\n  did you mean 'probe.Part'?\n"},
      {{"+part.sise=1"},
       "error: override '+part.sise=1': part.sise: probe.Part has no argument 'sise'\n  +part.sise=1\n   ^\n  did you "
       "mean 'size'?\n"}};
  for (auto [args, message] : mistakes) {
    for (const char* ranks : {"ladon.nprocs=1", "ladon.nprocs=2"}) {
      args.emplace_back(ranks);
      const RunResult result = run(args);
      EXPECT_EQ(result.status, 2);
      EXPECT_EQ(result.err, message);
    }
  }
}

TEST_F(Runner, BadSettingsForRanksStopTheJobBeforeItHasAFolder) {
  EXPECT_TRUE(has(run({"ladon.nprocs=2", "backend=ucc"}).err,
                  "backend: this build of ladon has no backend 'ucc' to join several ranks"));
  const bool has_nccl = has(run({"--targets"}).out, "ladon.backend.nccl");
  EXPECT_TRUE(has(run({"ladon.nprocs=2", "backend=nccl"}).err,
                  has_nccl ? "backend: NCCL joins GPUs, and the config's device is not cuda"
                           : "NCCL comes with the CUDA build: scripts/build cuda"));
  EXPECT_TRUE(has(run({"ladon.nprocs=2", "+ddp_timeout_limit=soon"}).err,
                  "expected a time as 'DAYS:HOURS:MINUTES', found the string 'soon'"));
  EXPECT_TRUE(has(run({"+ladon.nproc=2"}).err, "did you mean 'nprocs'?"));
  EXPECT_TRUE(has(run({"nprocs=2"}).err, "did you mean 'ladon.nprocs'?"));
  EXPECT_TRUE(has(run({"seed=???"}).err, "seed: this has no value yet"));
  EXPECT_TRUE(has(run({"ladon.nprocs=0"}).err, "ladon.nprocs: expected from 1 to 1024 ranks, found 0"));
  EXPECT_FALSE(work.has("out"));
}

TEST_F(Runner, ACheckpointIsContinuedOnlyWithItsOwnConfigOrByResume) {
  ASSERT_EQ(run({"act=checkpoint"}).status, 0);
  EXPECT_EQ(run({"act=checkpoint", "ladon.nprocs=2"}).status, 0);
  EXPECT_FALSE(work.has("out/previous"));

  const std::string out = (work.path() / "out").string();
  const RunResult changed = run({"act=checkpoint", "step=1", "+new=[a]"});
  EXPECT_EQ(changed.status, 2);
  EXPECT_EQ(changed.err, "error: '" + out +
                             "' holds the checkpoint of a job with another config\n"
                             "  step: was 0, is 1\n"
                             "  new: was absent, is [a]\n"
                             "  to continue it with changes: " +
                             test::ladon_program().string() + " --resume " + out +
                             " KEY=VALUE\n"
                             "  to start afresh, choose another folder with hydra.run.dir\n");

  fs::remove_all(work.path() / "cfgs");
  const RunResult resumed = test::run_ladon({"--resume", out, "step=1"}, {"/", options.env});
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(work.read("out/metrics.csv"), "step,size\n0,3\n1,3\n");
  EXPECT_EQ(work.read("out/.hydra/overrides.yaml"), "- act=checkpoint\n- step=1\n");
  EXPECT_EQ(work.read("out/previous/1/.hydra/overrides.yaml"), "- act=checkpoint\n");
  EXPECT_EQ(seen_by(1).get<fs::path>("cwd"), work.path());
}

TEST_F(Runner, ASweepRunsEachJobInItsOwnFolderAndGoesOnAfterAFailure) {
  const RunResult result = run({"-m", "act=die,none", "part.size=1,2"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(has(result.err, "error: job #1 failed: ") && result.err.ends_with("error: 2 of 4 jobs failed\n"))
      << result.err;
  EXPECT_EQ(work.read("sweep/3/.hydra/overrides.yaml"), "- act=none\n- part.size=2\n");
  EXPECT_EQ(work.read("sweep/3/metrics.csv"), "step,size\n0,2\n");
  EXPECT_TRUE(work.has("sweep/multirun.yaml"));
  EXPECT_EQ(test::run_program({(work.path() / "sweep/3/cmd.sh").string()}, options).status, 0);
  EXPECT_EQ(work.read("sweep/3/.hydra/config.yaml"), work.read("sweep/3/previous/1/.hydra/config.yaml"));
}

TEST_F(Runner, ASweepPutsItsJobsWhereHydraDoes) {
  EXPECT_EQ(run({"-m", "seed=1,2", "hydra.sweep.dir=by/${seed}"}).status, 0);
  EXPECT_TRUE(work.has("by/1/0/metrics.json") && work.has("by/2/1/metrics.json"));
  EXPECT_EQ(run({"-m", "seed=1,2", "hydra.sweep.subdir=" + work.path().string() + "/abs/${seed}"}).status, 0);
  EXPECT_TRUE(work.has("abs/2/metrics.json"));
  EXPECT_EQ(run({"-m", "seed=1,2", "hydra.sweep.dir=flat", "hydra.sweep.subdir=''"}).status, 0);
  EXPECT_TRUE(work.has("flat/multirun.yaml") && work.has("flat/metrics.json") &&
              work.has("flat/previous/1/metrics.json"));
}

TEST_F(Runner, AResumeThatFailsLeavesTheJobAsItWas) {
  ASSERT_EQ(run({"act=checkpoint"}).status, 0);
  const auto state = [&] {
    return work.read("out/.ladon/job.yaml") + work.read("out/.hydra/config.yaml") + work.read("out/cmd.sh") +
           work.read("out/metrics.json");
  };
  const std::string before = state();
  EXPECT_EQ(test::run_ladon({"--resume", "out", "part.size=oops"}, options).status, 2);
  EXPECT_EQ(test::run_ladon({"--resume", "out", "act=throw"}, options).status, 1);
  EXPECT_EQ(test::run_ladon({"--resume", "out", "hydra.run.dir=other"}, options).status, 2);
  EXPECT_EQ(state(), before);
  EXPECT_FALSE(work.has("out/previous"));
}

TEST_F(Runner, FilesThatAreNotLadonsStayAsTheyAre) {
  const test::TempDir project;
  const Words args = {"-cp", work.path() / "cfgs", "hydra.run.dir=."};
  options.cwd = project.path();
  ASSERT_EQ(run(args).status, 0);
  for (const char* name : {"notes.txt", "checkpoints/pretrained"}) project.write(name, "mine");
  ASSERT_EQ(run(args).status, 0);
  EXPECT_TRUE(project.has("notes.txt") && project.has("checkpoints/pretrained") &&
              project.has("previous/1/metrics.json"));

  for (const char* name : {"other/checkpoints/last/weights", "other/metrics.json"}) project.write(name, "theirs");
  EXPECT_EQ(run({"-cp", work.path() / "cfgs", "hydra.run.dir=other"}).status, 2);
  EXPECT_EQ(project.read("other/metrics.json"), "theirs");
}

TEST_F(Runner, ASweepThatCannotRunStartsNoJob) {
  EXPECT_EQ(run({"-m", "ladon.app=probe.App,absent"}).status, 2);
  EXPECT_EQ(run({"-m", "seed=1,2", "--dry-run"}).out, "#0 : seed=1\n#1 : seed=2\n");
  EXPECT_FALSE(work.has("sweep"));
}

TEST_F(Runner, APluginIsOpenedOnlyToBuildOneOfItsTargets) {
  options.env["PROBE_TRACE"] = "1";
  for (const Words& args :
       std::vector<Words>{{"--cfg", "job"}, {"--targets"}, {"--dry-run"}, {"ladon.app=probe.Part"}}) {
    EXPECT_FALSE(has(run(args).err, "the probe was opened")) << args[0];
  }
  EXPECT_EQ(run().err, "the probe was opened\n");
}

TEST_F(Runner, PrintingAConfigLoadsNoLibtorch) {
  options.env["LD_DEBUG"] = "files";
  const std::string loaded = run({"--cfg", "job", "--resolve"}).err;
  EXPECT_TRUE(has(loaded, "libladon.so"));
  EXPECT_FALSE(has(loaded, "libtorch") || has(loaded, "libc10") || has(loaded, "libprobe"));
}

TEST_F(Runner, ListsTargetsAndTheirArguments) {
  EXPECT_TRUE(has(run({"--targets"}).out, "probe::Part\n  probe.Part "));
  const Config listing(parse_json(run({"--targets", "probe.Part", "--format", "json"}).out));
  const Config argument = listing.items().at(0).node["arguments.0"];
  EXPECT_EQ(argument.get<std::string>("name"), "size");
  EXPECT_EQ(argument.get<int>("default"), 1);
  EXPECT_EQ(argument.get<std::string>("help"), "How large it is");
}

TEST_F(Runner, ABrokenPluginIsRefusedByName) {
  const auto error_with = [&](const std::string& folders) {
    options.env["LADON_PLUGIN_PATH"] = folders;
    const RunResult result = run();
    EXPECT_EQ(result.status, 2);
    return result.err;
  };
  EXPECT_TRUE(has(error_with(PROBE_FOLDER "/libprobe.so"), "libprobe.so', which is no folder"));
  EXPECT_TRUE(has(error_with(copy_plugin("old", "ABI 2", "ABI 1")), "old/libprobe.so' was built for 'ladon ABI 1"));
  EXPECT_TRUE(
      has(error_with(copy_plugin("stale", "sockets", "pipes")), "stale/probe.ladon.json' does not match its library"));
  EXPECT_TRUE(has(error_with(copy_plugin("lost", "libprobe", "libgone")),
                  "has lost its library '" + (work.path() / "lost/libgone.so").string()));
  EXPECT_TRUE(has(error_with(copy_plugin("twin") + ":" PROBE_FOLDER), "two plugins offer the target 'probe.App'"));
  EXPECT_TRUE(has(error_with(copy_plugin("torn", "}", "")), "torn/probe.ladon.json was left out: invalid JSON"));

  options.env["LADON_PLUGIN_PATH"] = (work.path() / "torn").string() + ":" PROBE_FOLDER ":" PROBE_FOLDER;
  EXPECT_EQ(run().status, 0);
}

TEST_F(Runner, AProgramOfOnesOwnHasTheWholeCommandLine) {
  work.write("conf/config.yaml", "optim:\n  lr: ${half:${base}}\nbase: 1\n");
  const RunResult result = test::run_program({OWN_PROGRAM, "base=3", "hydra.run.dir=own"}, options);
  EXPECT_TRUE(result.out.ends_with("lr: 1.5\n")) << result.out << result.err;
  EXPECT_TRUE(work.has("own/own_program.log"));
}

}  // namespace
}  // namespace ladon
