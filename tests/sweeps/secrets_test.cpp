// Values from the environment and from private files reach no file that others may read.

#include <sys/stat.h>

#include <set>

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

const std::string secret = "dummy-0123456789-value";

class Secrets : public Sweeps {
 protected:
  Secrets() {
    options.env["TOKEN"] = secret;
    fs::permissions(work.path(), fs::perms(0755));
    work.write("conf/config.yaml", "x: 0\nname: plain\nhydra: {run: {dir: out}, sweep: {dir: sweep}}\n");
    for (const fs::path& path : {work.path() / "conf", work.path() / "conf/config.yaml"})
      fs::permissions(path, fs::perms(0755));
  }
  ~Secrets() override { umask(umask_before_); }

  bool is_public(const fs::path& file) const {
    return (fs::status(work.path() / file).permissions() & (fs::perms::group_read | fs::perms::others_read)) !=
           fs::perms::none;
  }
  /// The files below `folder` that hold the secret. None of them may be public.
  Names holders(const std::string& folder) const {
    Names names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(work.path() / folder)) {
      if (!entry.is_regular_file() || !has(read_file(entry), secret)) continue;
      EXPECT_FALSE(is_public(entry)) << entry.path();
      names.insert(entry.path().lexically_relative(work.path() / folder).string());
    }
    return names;
  }

 private:
  mode_t umask_before_ = umask(022);
};

TEST_F(Secrets, AJobWithoutAnyKeepsItsFilesPublic) {
  succeed({"-m", "x=1", "name=${oc.env:LADON_UNSET,a}", "--", "echo"});
  for (const char* name : {"multirun.yaml", ".ladon/sweep.json", "0/.ladon/job.yaml", "0/.ladon/config.json",
                           "0/.hydra/config.yaml", "0/output.log", "0/walker.log"})
    EXPECT_TRUE(is_public(fs::path("sweep") / name)) << name;
}

TEST_F(Secrets, ResolvedValuesAndOutputAreTheOwnersAlone) {
  succeed({"name=${oc.env:TOKEN}", "--", "echo", "${name}"});
  EXPECT_EQ(holders("out"), (Names{".ladon/config.json", "output.log"}));
  succeed(two_at_once + Words{"-m", "x=1", "--", "echo", "${oc.env:TOKEN}"});
  EXPECT_EQ(holders("sweep"), Names{"0/output.log"});
}

TEST_F(Secrets, ASweepsParameterFromAVariableGetsAWarning) {
  const auto warnings = [&](const std::string& param) {
    const RunResult result =
        run({"-m", "+hydra.sweeper.params.x='" + param + "'", "name=${oc.env:TOKEN}", "--", "true"});
    EXPECT_EQ(result.status, 0) << result.err;
    return count(result.err, "hydra.sweeper.params.x: this value comes from the environment");
  };
  EXPECT_EQ(warnings("${oc.env:LADON_UNSET,1},2"), 0);
  EXPECT_EQ(holders("sweep"), (Names{"0/.ladon/config.json", "1/.ladon/config.json"}));
  EXPECT_EQ(warnings("${oc.env:TOKEN},2"), 1);
}

TEST_F(Secrets, OneInASweptValueHidesTheLaunchersLogs) {
  succeed({"-m", "hydra/launcher=submitit_local", "name=a,${oc.env:TOKEN}", "--", "true"});
  EXPECT_FALSE(is_public("sweep/.submitit"));
}

TEST_F(Secrets, LoggersGetTheReference) {
  succeed({"name=${oc.env:TOKEN}", "+url=https://${name}@host", "+copy='${oc.decode:${name}}'",
           "+mode=${oc.env:LADON_UNSET,fast}", "ladon.loggers=[wandb]", "--", "true"});
  EXPECT_EQ(holders("out"), Names{".ladon/config.json"});
  std::string logged;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(work.path() / "out/wandb")) {
    if (entry.path().extension() == ".wandb") logged = read_file(entry);
  }
  for (const char* shown : {"\"${oc.env:TOKEN}\"", "\"https://${name}@host\"", "\"${oc.decode:${name}}\"", "\"fast\""})
    EXPECT_TRUE(has(logged, shown));
}

TEST_F(Secrets, TheOperativeConfigIsTheOwnersAlone) {
  succeed({"ladon.loggers=[{_target_:wandb,group:${oc.env:TOKEN}}]", "--", "true"});
  EXPECT_TRUE(has(work.read("out/operative.yaml"), secret));
  EXPECT_FALSE(is_public("out/operative.yaml"));
}

TEST_F(Secrets, AReportShowsTheReferenceInAnError) {
  for (const Words& mode : {Words{"-m", "x=1"}, Words{"x=1"}}) {
    const std::string folder = mode.size() > 1 ? "sweep" : "out";
    EXPECT_EQ(run(mode + Words{"--", "absent-${oc.env:TOKEN}"}).status, 1);
    succeed({"--report", folder});
    EXPECT_EQ(holders(folder), Names{mode.size() > 1 ? "0/walker.log" : "walker.log"});
  }
  EXPECT_TRUE(has(work.read("sweep/report.html"), "absent-${oc.env:TOKEN}"));
}

TEST_F(Secrets, ACopiedVariableMakesHydrasFilesPrivate) {
  succeed({"-m", "x=1", "hydra.job.env_copy=[TOKEN]", "--", "true"});
  EXPECT_EQ(holders("sweep"), (Names{"multirun.yaml", "0/.hydra/hydra.yaml", "0/.ladon/job.yaml"}));
}

TEST_F(Secrets, TheFrozenTreeKeepsPrivateFilesPrivateAndLeavesOutHiddenOnes) {
  work.write("conf/.hidden.yaml", "note: unseen\n");
  fs::permissions(work.write("conf/db/own.yaml", "password: " + secret), fs::perms(0600));
  fs::permissions(work.write("conf/closed/open.yaml", "key: " + secret).parent_path(), fs::perms(0700));
  EXPECT_EQ(run({"-m", "x=1", "--", "false"}).status, 1);
  EXPECT_EQ(holders("sweep"), Names{".ladon/private-tree.json"});
  EXPECT_FALSE(has(work.read("sweep/.ladon/sweep.json") + work.read("sweep/.ladon/private-tree.json"), "unseen"));

  succeed({"--resume", "sweep", "+db=own", "--", "echo", "${db.password}"});
  EXPECT_EQ(holders("sweep"), (Names{".ladon/private-tree.json", "0/.hydra/config.yaml", "0/.ladon/config.json",
                                     "0/.ladon/job.yaml", "0/output.log", "report.html"}));
}

}  // namespace
}  // namespace ladon::test
