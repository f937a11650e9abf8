// The record of the code that a run had, with the real git.

#include <cstdlib>

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

/// The working folder is a checkout with one commit.
class Code : public Sweeps {
 protected:
  void SetUp() override {
    options.env.insert({{"GIT_CONFIG_GLOBAL", work.write("marks/gitconfig", "[user]\nname=A\nemail=a@example.com\n")},
                        {"GIT_CONFIG_NOSYSTEM", "1"}});
    if (run_program({"sh", "-c", "git --version"}).status != 0) GTEST_SKIP() << "git is not installed";
    work.write("model.py", "first\n");
    work.write("sub dir/na\"ïve.py", "first\n");
    shell("git init -q && git add model.py 'sub dir' && git commit -qm first");
  }

  std::string shell(const std::string& code) const {
    const RunResult result = run_program({"sh", "-c", code}, options);
    EXPECT_EQ(result.status, 0) << code << '\n' << result.err;
    return result.out;
  }

  std::string head() const { return shell("git rev-parse HEAD").substr(0, 12); }
  bool is_private(const std::string& file) const {
    return fs::status(work.path() / file).permissions() == (fs::perms::owner_read | fs::perms::owner_write);
  }

  /// Puts a script in front of git.
  void wrap_git(const std::string& code) {
    const std::string git = shell("command -v git | tr -d '\\n'");
    fs::permissions(work.write("bin/git", "#!/bin/sh\n" + code + "\nexec " + git + " \"$@\"\n"), fs::perms::owner_all);
    options.env["PATH"] = (work.path() / "bin").string() + ":" + std::getenv("PATH");
  }

  const Words job = {"id=0"};
};

TEST_F(Code, ThePatchIsPrivateAndRestoresTheFiles) {
  EXPECT_TRUE(has(succeed(job + Words{"hydra.run.dir=clean"}), "Code: commit " + head() + "\n"));
  EXPECT_FALSE(work.has("clean/.ladon/code/1.patch"));

  work.write("sub dir/na\"ïve.py", "diff --git a/x b/x\r\nindex 1..2\nno end \xff");
  work.write("staged.py", "new\n");
  work.write("intended.py", "new\n");
  work.write("untracked.env", "hunter2\n");
  shell("git add staged.py && git add -N intended.py && rm model.py");
  const std::string before = shell("git diff HEAD");
  const std::string index = work.read(".git/index");
  EXPECT_TRUE(
      has(succeed(job), " with uncommitted changes, kept in " + (work.path() / "out/.ladon/code/1.patch").string()));
  EXPECT_EQ(work.read(".git/index"), index);
  EXPECT_TRUE(is_private("out/.ladon/code/1.patch") && is_private("out/.ladon/code/versions.json"));
  EXPECT_FALSE(has(work.read("out/.ladon/code/1.patch"), "hunter2"));
  EXPECT_EQ(shell("git reset -q --hard && git apply --index out/.ladon/code/1.patch && git diff HEAD"), before);
}

TEST_F(Code, ResumeAndDiffSayWhenItDiffersButNotWhenItWasOnlyCommitted) {
  work.write("model.py", "second\n");
  shell("git mv 'sub dir' moved");
  succeed(job);
  succeed(job + Words{"hydra.run.dir=other"});
  shell("git commit -qam second && touch model.py");
  const std::string second = head();
  EXPECT_FALSE(has(run({"--resume", "out"}).err, "the code"));
  EXPECT_EQ(succeed({"--diff", "out", "other"}), "The configs are the same.\n");

  work.write("model.py", "third\n");
  EXPECT_TRUE(has(run({"--resume", "out"}).err,
                  "warning: since the job last ran, the code differs (uncommitted changes to model.py)\n"));
  EXPECT_FALSE(has(run({"--resume", "out"}).err, "the code"));
  EXPECT_TRUE(has(work.read("out/.ladon/code/1.patch"), "+second"));
  EXPECT_TRUE(has(work.read("out/.ladon/code/3.patch"), "+third"));
  EXPECT_TRUE(has(succeed({"--diff", "out", "other"}), "note: the code differs (commit " + second));
}

TEST_F(Code, AFreshStartKeepsTheEarlierRecordWithTheEarlierRun) {
  for (const char* content : {"second\n", "third\n"}) {
    work.write("model.py", content);
    succeed(job + script("true"));
  }
  EXPECT_TRUE(has(work.read("out/previous/1/.ladon/code/1.patch"), "+second"));
  EXPECT_TRUE(is_private("out/previous/1/.ladon/code/1.patch"));
  EXPECT_TRUE(has(work.read("out/.ladon/code/1.patch"), "+third"));
  EXPECT_TRUE(has(succeed({"--diff", "out", "out/previous/1"}), "the code differs (uncommitted changes to model.py)"));
}

TEST_F(Code, ASweepAsksGitOnceWhateverItsSize) {
  work.write("model.py", "second\n");
  wrap_git("echo >>$MARKS/git");
  succeed(job);
  const std::string for_one_job = work.read("marks/git");
  EXPECT_EQ(run(two_at_once + Words{"-m", "x=0,1,2,3"} + script("test $1 != 3", {"${x}"})).status, 1);
  run({"--resume", "sweep", "--job", "3"});
  EXPECT_EQ(work.read("marks/git"), for_one_job + for_one_job);
  EXPECT_TRUE(is_private("sweep/.ladon/sweep-code/1.patch"));
  EXPECT_FALSE(work.has("sweep/0/.ladon/code"));
  EXPECT_FALSE(has(succeed({"--diff", "sweep/0", "out"}), "the code"));
}

TEST_F(Code, AResumedSweepSaysWhichJobsHadTheEarlierCode) {
  EXPECT_EQ(run(Words{"-m", "x=0,1,2,3"} + script("test $1 -lt 2 -o -e $MARKS/go", {"${x}"})).status, 1);
  work.write("model.py", "second\n");
  EXPECT_TRUE(has(run({"--resume", "sweep/2"}).err, "since the sweep last ran, the code differs (uncommitted"));
  work.write("model.py", "third\n");
  let_go();
  const RunResult resumed = run({"--resume", "sweep"});
  EXPECT_TRUE(has(resumed.err, "since the sweep last ran, the code differs (uncommitted changes to model.py)"));
  EXPECT_TRUE(has(resumed.out, "note: jobs #0-1 ran before the code changed\n"));
  EXPECT_TRUE(has(succeed({"--diff", "sweep/1", "sweep/2"}), "note: the code differs"));
  EXPECT_FALSE(has(succeed({"--diff", "sweep/2", "sweep/3"}), "the code"));
  EXPECT_TRUE(has(run({"--resume", "sweep/0"}).err, "since the job last ran, the code differs"));
}

TEST_F(Code, WhatDoesNotFitIsNamedAndStillCounts) {
  shell("touch a.csv b.csv huge.csv w.bin && git add *.csv w.bin && git commit -qm data");
  work.write("a.csv", std::string(700'000, 'a'));
  work.write("b.csv", std::string(600'000, 'b'));
  work.write("huge.csv", std::string(3'000'000, 'h'));
  work.write("w.bin", std::string(9, '\0'));
  work.write("model.py", "second\n");
  EXPECT_TRUE(has(succeed(job), "1.patch but for 3 binary or large files\n"));
  const std::string patch = work.read("out/.ladon/code/1.patch");
  EXPECT_LE(patch.size(), 1U << 20);
  for (const std::string name : {"a.csv", "huge.csv", "w.bin"}) EXPECT_TRUE(has(patch.substr(0, 200), name + "\n"));

  work.write("huge.csv", std::string(3'000'000, 'H'));
  EXPECT_TRUE(has(run({"--resume", "out"}).err, "the code differs (uncommitted changes to huge.csv)"));
  EXPECT_EQ(shell("git reset -q --hard && git apply out/.ladon/code/1.patch && git diff --name-only"),
            "b.csv\nmodel.py\n");
}

TEST_F(Code, TheCheckoutsConfigRunsNoProgram) {
  const std::string mark = work.write("marks/mark", "#!/bin/sh\necho \"$0 $*\" >>$MARKS/ran\ncat\n");
  fs::permissions(mark, fs::perms::owner_all);
  options.env["MARK"] = mark;
  work.write(".gitattributes", "model.py filter=One.x diff=one\n*ve.py filter=two diff=two\n");
  shell(R"(git init -q inner && cd inner && echo 1 >f && git add f && git commit -qm inner && cd .. &&
           git add inner 2>/dev/null && git commit -qm outer && echo 2 >inner/f && echo second | tee model.py sub*/* &&
           echo '* filter=inner' >inner/.gitattributes && git -C inner config filter.inner.clean $MARK &&
           git -C inner config core.fsmonitor $MARK && cp $MARK .git/hooks/post-index-change &&
           for key in core.fsmonitor core.pager diff.external diff.one.command diff.two.textconv filter.One.x.clean
           do git config $key $MARK; done && git config filter.One.x.required true &&
           git config -f .git/more filter.two.process "$MARK </dev/null" && git config include.path more)");
  EXPECT_TRUE(has(succeed(job), "with uncommitted changes, kept in"));
  EXPECT_EQ(count(work.read("out/.ladon/code/1.patch"), "+second"), 2U);
  EXPECT_FALSE(work.has("marks/ran"));

  shell("echo 'model.py filter=a=b' >.gitattributes && git config filter.a=b.clean $MARK");
  EXPECT_TRUE(has(succeed(job), "uncommitted changes are not recorded: git cannot switch off a filter"));
  EXPECT_FALSE(work.has("marks/ran"));
  run_program({"sh", "-c", "git diff HEAD </dev/null"}, options);
  EXPECT_TRUE(work.has("marks/ran")) << "plain git would not have run anything either";
}

TEST_F(Code, APartialCloneFetchesNothing) {
  shell(R"sh(rm -f .git/objects/$(git rev-parse HEAD:model.py | sed 's|..|&/|') && echo second >model.py &&
             git config core.repositoryFormatVersion 1 && git config extensions.partialClone origin &&
             git config remote.origin.url "$PWD/nowhere" && git config protocol.file.allow always &&
             git config remote.origin.uploadpack "touch $MARKS/ran; false")sh");
  EXPECT_TRUE(has(succeed(job), "Code: commit " + head() + "; uncommitted changes are not recorded: git says: "));
  EXPECT_FALSE(work.has("marks/ran"));
  run_program({"env", "-u", "GIT_NO_LAZY_FETCH", "git", "diff", "HEAD"}, options);
  EXPECT_TRUE(work.has("marks/ran")) << "plain git would not have run anything either";
}

TEST_F(Code, WithoutARecordTheJobRunsAndNothingIsClaimed) {
  succeed(job + Words{"hydra.run.dir=known"});
  EXPECT_FALSE(has(succeed(job + Words{"ladon.record_code=false"}), "Code"));
  EXPECT_FALSE(work.has("out/.ladon/code"));
  EXPECT_TRUE(has(succeed({"--diff", "known", "out"}), "note: the code may differ"));

  options.env["PATH"] = work.path() / "marks";
  EXPECT_TRUE(has(succeed(job + Words{"hydra.run.dir=lost"}), "The code is not recorded: cannot run 'git'"));
  fs::remove_all(work.path() / ".git");
  EXPECT_TRUE(has(run({"--resume", "known"}).err, "the code may differ (the working folder is in no git checkout)"));
  EXPECT_FALSE(has(succeed(job + Words{"hydra.run.dir=plain"}), "ode"));
}

}  // namespace
}  // namespace ladon::test
