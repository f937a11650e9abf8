// The advice in a message works when it is followed, and so do words after cmd.sh.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

class Advice : public Sweeps {
 protected:
  Advice() {
    work.write("conf/optim/wide.yaml", "lr: 1\nwidth: 2\n");
    work.write("conf/optim/deep.yaml", "lr: 1\nwidth: 3\n");
  }

  /// The rest of the line after `lead` in the error that `args` give.
  std::string advice(const Words& args, const std::string& lead) const {
    const std::string error = run(args).err;
    EXPECT_TRUE(has(error, lead));
    const std::size_t start = error.find(lead) + lead.size();
    return error.substr(start, error.find('\n', start) - start);
  }

  /// The config that the walker prints when `pasted` is typed into a shell after its name.
  Config paste(const std::string& pasted) const {
    const RunResult result =
        run_program({"/bin/sh", "-c", "\"$0\" --cfg job --format json " + pasted, WALKER}, options);
    EXPECT_EQ(result.status, 0) << pasted << '\n' << result.err;
    return Config(parse_json(result.out));
  }

  std::string run_script(const std::string& folder, const Words& args) const {
    const RunResult result = run_program(Words{work.path() / folder / "cmd.sh"} + args, options);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }
};

TEST_F(Advice, CanBePastedIntoAShell) {
  EXPECT_EQ(paste(advice({"new=[a b, '${x}']"}, "to add it, write "))["new"].resolved(), parse_yaml("[a b, 0]"));
  EXPECT_EQ(paste(advice({"name='a;b',${x}"}, "for a list, write "))["name"].resolved(), parse_yaml("[a;b, 0]"));
  EXPECT_EQ(paste(advice({"name='a;b',${x}"}, "for a string, write ")).get<std::string>("name"), "'a;b',0");
  work.write("my conf/a b.yaml", "x: 7");
  EXPECT_EQ(paste(advice({"my conf/a b.yaml"}, "  write ")).get<int>("x"), 7);
}

TEST_F(Advice, AboutGroupsKeepsASweepWhole) {
  work.write("conf/extra/a.yaml", "a: 1");
  work.write("conf/extra/b.yaml", "b: 2");
  EXPECT_EQ(advice({"-m", "extra=a,b"}, "to add the group, "), "start the override with '+'");
  EXPECT_EQ(succeed({"-m", "+extra=a,b", "--dry-run"}), "#0 : +extra=a\n#1 : +extra=b\n");
  EXPECT_EQ(advice({"+extra=a", "+extra=b"}, "to change that choice, "), "leave out the '+'");
  EXPECT_EQ(paste("+extra=a extra=b")["extra"].resolved(), parse_yaml("b: 2"));
  EXPECT_EQ(advice({"~optim", "optim=adam", "--cfg", "job"}, "warning: "),
            "override 'optim=adam': this has no effect beside '~optim'");
}

TEST_F(Advice, OnlyTheJobsOfASweepJudgeAnOverride) {
  const Words print = {"--", "echo", "width ${optim.width}"};
  EXPECT_EQ(count(succeed(Words{"-m", "optim=wide,deep", "optim.width=8"} + print), "width 8\n"), 2);
  work.write("conf/swept.yaml", "defaults: [config, _self_]\nhydra: {sweeper: {params: {optim: 'wide,deep'}}}");
  EXPECT_EQ(count(succeed(Words{"-m", "-cn", "swept", "optim.width=8"} + print), "width 8\n"), 2);

  EXPECT_EQ(advice({"-m", "optim=wide,sgd", "optim.width=8"}, "to add it where a job lacks it, "),
            "start the override with '++'");
  EXPECT_EQ(advice({"-m", "optim=wide,sgd", "+optim.width=8"}, "  write "),
            "'++' to add or change it, as each job needs");
  EXPECT_EQ(count(succeed(Words{"-m", "optim=wide,sgd", "++optim.width=8"} + print), "width 8\n"), 2);
}

TEST_F(Advice, ChangingAMapIntoAListWorksInASweepToo) {
  work.write("conf/config.yaml", "sizes: {a: 1}\nhydra: {sweep: {dir: sweep}}");
  const std::string first = advice({"-m", "sizes=[1]"}, "set it to null first, with ");
  EXPECT_TRUE(has(succeed({"-m", first, "sizes=[1]", "--", "echo", "is ${sizes}"}), "is [1]\n"));
}

TEST_F(Advice, AFlagThatIsGivenTwiceIsHonouredOrRefused) {
  const RunResult chosen = run({"-cn", "absent", "-cn", "config", "--cfg", "job"});
  EXPECT_EQ(chosen.status, 0);
  EXPECT_EQ(chosen.err, "warning: --config-name is given twice, as 'absent' and 'config'; the later one counts\n");
  EXPECT_EQ(run({"--resume", "a", "--resume", "b"}).err,
            "error: --resume is given twice, as 'a' and 'b'\n  run ladon once for each\n");

  work.write("one/first/a.yaml", "a: 1");
  work.write("the other/second/b.yaml", "b: 2");
  const Config both = paste("+first=a +second=b hydra.searchpath=[] " +
                            advice({"-cd", "one", "-cd", "the other"}, "for several folders, write "));
  EXPECT_EQ(both.get<int>("first.a") + both.get<int>("second.b"), 3);
}

TEST_F(Advice, WordsAfterCmdShGoToLadon) {
  const Words print = {"--", "echo", "is ${x} ${optim.lr}"};
  succeed(Words{"id=0", "x=1"} + print);
  EXPECT_TRUE(has(run_script("out", {"x=7", "optim=adam", "hydra.run.dir=new"}), "is 7 0.25\n"));
  EXPECT_TRUE(has(run_script("new", {}), "is 7 0.25\n"));
  EXPECT_TRUE(has(run_script("out", {"x=8", "--", "echo", "now ${x}"}), "now 8\n"));

  succeed(Words{"-m", "x=1", "optim=adam"} + print);
  EXPECT_TRUE(has(run_script("sweep/0", {"x=9", "optim=sgd", "hydra.run.dir=copy"}), "is 9 0.5\n"));
  EXPECT_TRUE(work.has("copy/cmd.sh"));
}

}  // namespace
}  // namespace ladon::test
