// --diff.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

using Diff = Sweeps;

TEST_F(Diff, ListsGroupsResolvedValuesAndTheCommand) {
  succeed({"hydra.run.dir=a", "id=0", "+twice='${x}'", "+sizes=[1,2]"});
  succeed(
      {"hydra.run.dir=x=1", "id=0", "+twice='${x}'", "x=1", "optim=adam", "name='1'", "+new.key=null", "--", "true"});
  EXPECT_EQ(succeed({"--diff", "a", "x=1"}),
            "key         a         x=1\n"
            "optim       sgd       adam\n"
            "optim.lr    0.5       0.25\n"
            "x           0         1\n"
            "name        plain     '1'\n"
            "twice       0         1\n"
            "sizes       [1, 2]    (absent)\n"
            "new.key     (absent)  null\n"
            "-- COMMAND  null      'true'\n");
  EXPECT_EQ(succeed({"--diff", "a", "a/"}), "The configs are the same.\n");
  const Config json(parse_json(succeed({"--diff", "a", "x=1", "--format", "json"})));
  EXPECT_EQ(json["config.1"].written(), Value(Map{{"key", "optim.lr"}, {"a", 0.5}, {"b", 0.25}}));
  EXPECT_EQ(json["config.5"].written(), Value(Map{{"key", "sizes"}, {"a", List{1, 2}}}));
}

TEST_F(Diff, NamesAVariableThatDiffersAndShowsNoValueOfIt) {
  const Words job = {"id=0", "+token=${oc.env:TOKEN,none}"};
  options.env["TOKEN"] = "first-dummy-value";
  succeed(job + Words{"hydra.run.dir=a"});
  options.env["TOKEN"] = "second-dummy-value";
  succeed(job + Words{"hydra.run.dir=b", "name=a-${token}", "hydra.job.env_copy=[TOKEN]"});
  EXPECT_EQ(succeed({"--diff", "a", "b"}),
            "key                      a         b\n"
            "name                     plain     a-${token}\n"
            "hydra.job.env_set.TOKEN  (absent)  ${oc.env:TOKEN}\n"
            "note: the environment variable TOKEN differs\n");
  std::filesystem::remove(work.path() / "a/.ladon/inputs.json");
  EXPECT_TRUE(has(succeed({"--diff", "a", "b"}), "note: the environment variable TOKEN may differ"));
}

TEST_F(Diff, TakesTwoJobsAndNothingElse) {
  succeed({"-m", "x=1,2"});
  EXPECT_TRUE(has(run({"--diff", "sweep", "sweep/0"}).err, "'sweep' is the folder of a sweep, and --diff compares"));
  EXPECT_EQ(run({"--diff", "sweep/0", "absent"}).err,
            "error: 'absent' is not the folder of a job\n  there is no such folder\n");
  for (const Words& folders : {Words{"sweep/0"}, Words{"sweep/0", "sweep/1", "sweep/0"}})
    EXPECT_TRUE(has(run(Words{"--diff"} + folders).err, "--diff takes the folders of two jobs"));
}

}  // namespace
}  // namespace ladon::test
