// `-- COMMAND`.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

using Command = Sweeps;

TEST_F(Command, GetsItsArgumentsItsFolderAndTheResolvedConfig) {
  work.write(
      "conf/config.yaml",
      "lr: 0.5\nsizes: [1, '${lr}']\nneeded: ???\nown: ${python_only:${lr}}\nseed: ${python_only:}\n"
      "device: [0, 1]\nmodel: {_target_: torch.nn.Linear}\nladon: {app: no.such.App}\nhydra: {run: {dir: out}}\n");
  const std::string out =
      succeed(script(R"(printf '<%s>' "$@"; cp "$LADON_CONFIG" seen.json; echo '{"loss": 2}' >metrics.json)",
                     {"--lr=${lr}", "${sizes}", "", "$HOME \\${HOME}"}));
  EXPECT_EQ(count(out, "<--lr=0.5><[1, 0.5]><><$HOME ${HOME}>"), 1) << out;
  EXPECT_TRUE(has(work.read("out/output.log"), "<--lr=0.5>"));
  EXPECT_EQ(
      parse_json(work.read("out/seen.json")),
      parse_yaml("{lr: 0.5, sizes: [1, 0.5], needed: '???', own: '${python_only:${lr}}', seed: '${python_only:}', "
                 "device: [0, 1], model: {_target_: torch.nn.Linear}}"));
  EXPECT_EQ(Config(load(work.path() / "out/metrics.json")).get<double>("loss"), 2);
}

TEST_F(Command, ItsSummaryIsPrintedLastAndAUsersOwnIsLeftAlone) {
  EXPECT_TRUE(succeed(Words{"id=0"} + script(R"(echo '{"loss": 2}' >metrics.json; echo Done. >summary.md)"))
                  .ends_with("loss: 2\n\nDone.\n"));
  work.write("notes/summary.md", "Mine.");
  EXPECT_FALSE(has(succeed({"id=0", "hydra.run.dir=notes", "--", "true"}), "Mine."));
  EXPECT_EQ(work.read("notes/summary.md"), "Mine.");
}

TEST_F(Command, AwkwardValuesStayTextInArgumentsCmdShAndTheCsv) {
  const Words values = {"a b", "it's \"so\"", "$(touch pwned)`touch pwned`", "<b>&", "=1+1", "two\nlines"};
  succeed(Words{"-m", "name='a b','it\\'s \"so\"','$(touch pwned)`touch pwned`','<b>&','=1+1','two\nlines'"} +
          script("printf %s \"$1\" >seen", {"${name}"}));
  for (std::size_t job = 0; job < values.size(); ++job) {
    const std::string folder = "sweep/" + std::to_string(job);
    EXPECT_EQ(work.read(folder + "/seen"), values[job]);
    std::filesystem::remove(work.path() / folder / "seen");
    EXPECT_EQ(run_program({work.path() / folder / "cmd.sh"}, options).status, 0);
    EXPECT_EQ(work.read(folder + "/seen"), values[job]);
    EXPECT_FALSE(work.has("pwned") || work.has(folder + "/pwned"));
  }
  EXPECT_EQ(work.read("sweep/results.csv"),
            "job,status,name,folder\n0,done,a b,0\n1,done,\"it's \"\"so\"\"\",1\n2,done,$(touch pwned)`touch pwned`,2\n"
            "3,done,<b>&,3\n4,done,'=1+1,4\n5,done,\"two\nlines\",5\n");
}

TEST_F(Command, SaysWhatWentWrong) {
  const auto error = [this](const Words& command, int status) {
    std::filesystem::remove_all(work.path() / "out");
    const RunResult result = run(Words{"id=0"} + command);
    EXPECT_EQ(result.status, status) << result.err;
    return result.err;
  };
  EXPECT_TRUE(has(error({"--", "echo", "${HOME}"}, 2), "a shell's own variable is written $NAME or \\${NAME}"));
  EXPECT_FALSE(work.has("out"));
  EXPECT_EQ(error({"--", "no-such-program"}, 1), "error: cannot run 'no-such-program': No such file or directory\n");
  EXPECT_EQ(error(script("exit 7"), 1), "error: 'sh' exited with status 7\n");
  EXPECT_EQ(error(script("kill -KILL $$"), 1), "error: 'sh' was ended by signal 9 (Killed)\n");
  EXPECT_TRUE(has(error(script("echo '{\"loss\": ' >metrics.json"), 1), "out/metrics.json:"));
}

TEST_F(Command, MetricsThatAreNotFlatNumbersAreNotLost) {
  succeed(Words{"id=0"} + script(R"(echo '{"val": {"acc": 0.5}, "loss": NaN, "note": "fine"}' >metrics.json)"));
  EXPECT_EQ(load(work.path() / "out/metrics.json"), parse_yaml("{loss: null, val/acc: 0.5}"));
  EXPECT_TRUE(has(work.read("out/metrics.original.json"), "fine"));
}

TEST_F(Command, ManyMetricsFitTheTerminalAndAllReachTheCsv) {
  const std::string out = succeed(
      Words{"-m"} + script(R"(echo '{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1,"loss":2}' >metrics.json)"));
  EXPECT_TRUE(
      has(out, "job  status  loss  a  b  c  d  e  f  g\n0    done    2     1  1  1  1  1  1  1\n2 more metrics"));
  EXPECT_TRUE(has(work.read("sweep/results.csv"), ",g,h,i,folder\n"));
}

TEST_F(Command, TheTerminalPrefersMetricsThatDifferAndAreHeldOut) {
  const std::string out = succeed(Words{"-m", "id=1,2"} + script(R"(
      echo {\"a\":0, $(printf "\"%s\":$1, " b c d e f g h val_acc) \"loss\":$1} >metrics.json)",
                                                                 {"${id}"}));
  EXPECT_TRUE(has(out, "job  status  id  loss  b  c  d  e  f  g  val_acc\n"));
}

TEST_F(Command, GetsAStopSignalAndFindsItsFilesWhenResumed) {
  const auto ladon = start(Words{"id=0"} + script(R"(
      [ -e last.ckpt ] && { echo "{\"x\": $1}" >metrics.json; exit; }
      trap 'touch last.ckpt; exit 0' TERM
      echo holds >>$MARKS/ledger
      while :; do sleep 0.01; done)",
                                                  {"${x}"}));
  ASSERT_TRUE(await("holds"));
  kill(ladon->pid(), SIGTERM);
  EXPECT_EQ(ladon->wait().status, 128 + SIGTERM);
  EXPECT_TRUE(has(succeed({"--resume", "out", "x=5"}), "x: 5\n"));
  EXPECT_TRUE(has(work.read("out/cmd.sh"), " x=5 \"$@\"\n"));
}

TEST_F(Command, ASecondCtrlCEndsOneThatIgnoresTheFirst) {
  for (const Words& mode : {Words{"id=0"}, Words{"-m", "ladon.sweep.grace_s=600"}}) {
    work.write("marks/ledger", "");
    const auto ladon = start(
        mode +
        script("trap 'echo ignores >>$MARKS/ledger' INT; echo holds >>$MARKS/ledger; while :; do sleep 0.05; done"));
    ASSERT_TRUE(await("holds"));
    kill(ladon->pid(), SIGINT);
    ASSERT_TRUE(await("ignores"));
    EXPECT_TRUE(eventually([&] { return kill(ladon->pid(), SIGINT) == 0 && !is_alive(ladon->pid()); }));
    EXPECT_EQ(ladon->wait().status, 128 + SIGINT);
  }
}

TEST_F(Command, ARestartEndsWhatAnEarlierRunLeftBehind) {
  succeed(Words{"id=0"} + script("setsid sleep 600 & echo $! >>$MARKS/ledger"));
  const pid_t orphan = std::stoi(ledger());
  EXPECT_TRUE(is_alive(orphan));
  succeed(Words{"--resume", "out"} + script("! grep -qs sleep /proc/$1/cmdline", {std::to_string(orphan)}));
}

TEST_F(Command, RunsInEachRankWithTheVariablesOfTorchrun) {
  if (!has(succeed({"--targets"}), "ladon.backend.gloo")) GTEST_SKIP() << "this build has no libtorch to join ranks";
  succeed(Words{"id=0", "ladon.nprocs=2"} +
          script("echo $RANK $LOCAL_RANK $WORLD_SIZE $MASTER_ADDR:$MASTER_PORT >rank$RANK"));
  const std::string first = work.read("out/rank0");
  EXPECT_TRUE(first.starts_with("0 0 2 127.0.0.1:")) << first;
  EXPECT_EQ(work.read("out/rank1"), "1 1" + first.substr(3));
}

TEST_F(Command, AStopIsNoFailureWhenAnotherRankHasAlreadyFinished) {
  if (!has(succeed({"--targets"}), "ladon.backend.gloo")) GTEST_SKIP() << "this build has no libtorch to join ranks";
  const auto ladon = start(Words{"id=0", "ladon.nprocs=2"} + script(R"(
      echo $TORCHELASTIC_USE_AGENT_STORE >>$MARKS/ledger
      [ $RANK = 1 ] && { echo $$ >$MARKS/finished; exit; }
      until [ -s $MARKS/finished ] && ! kill -0 $(cat $MARKS/finished); do sleep 0.01; done
      echo alone >>$MARKS/ledger
      sleep 600)"));
  ASSERT_TRUE(await("alone"));
  kill(ladon->pid(), SIGUSR2);
  EXPECT_EQ(ladon->wait().status, 128 + SIGUSR2);
  EXPECT_EQ(ledger(), "False\nFalse\nalone\n");
}

}  // namespace
}  // namespace ladon::test
