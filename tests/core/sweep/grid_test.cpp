#include "core/sweep/sources/grid.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "core/sweep/sources/params.h"
#include "core/text/text.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

using Lines = std::vector<std::string>;

Grid grid_of(const Lines& lines, std::uint64_t seed = 0) {
  Composer composer({});
  return {sweep_params(composer.compose({}), parse_overrides(lines)), composer.repository(), seed};
}

Lines jobs(const Lines& lines, std::uint64_t seed = 0) {
  const Grid grid = grid_of(lines, seed);
  Lines all;
  for (std::uint64_t number = 0; number < grid.size(); ++number) all.push_back(text::join(grid.job(number), " "));
  return all;
}

TEST(Grid, FindsAnyJobOfAHugeGridByItsNumber) {
  const Grid grid = grid_of({"a=range(10000)", "b=range(0,-10000,-1)"});
  EXPECT_EQ(grid.size(), 100'000'000);
  EXPECT_EQ(grid.job(12'345'678), (Lines{"a=1234", "b=-5678"}));
}

TEST(Grid, RefusesMoreJobsThanItsLimit) {
  EXPECT_EQ(
      test::error_of([] { grid_of({"a=range(10001)", "b=range(10000)"}); }),
      "override 'b=range(10000)': this makes more than 100000000 jobs, which is ladon's limit\n  b=range(10000)\n  ^");
  EXPECT_THROW(grid_of({"a=range(0,1,1e-300)"}), ConfigError);
}

TEST(Grid, ZipPairsKeysAndKeepsTheKindsOfItsValues) {
  EXPECT_EQ(jobs({"pair=zip(optim.lr=[1,'1'],+n=range(2))", "s=a,b"}),
            (Lines{"optim.lr=1 +n=0 s=a", "optim.lr=1 +n=0 s=b", "optim.lr='1' +n=1 s=a", "optim.lr='1' +n=1 s=b"}));
}

TEST(Grid, SpellsValuesAsHydraDoes) {
  EXPECT_EQ(jobs({"a=bool(1,null)"}), (Lines{"a=True", "a=False"}));
  EXPECT_EQ(jobs({"a={n:1,m:'x',n:b c}"}), Lines{"a={n:b\\ c,m:'x'}"});
}

TEST(Grid, SortingARangeKeepsItsNumbers) {
  EXPECT_EQ(jobs({"a=sort(range(0,7,3),reverse=true)"}), (Lines{"a=6", "a=3", "a=0"}));
  EXPECT_EQ(jobs({"a=sort(range(7,0,-3))"}), (Lines{"a=1", "a=4", "a=7"}));
  EXPECT_EQ(jobs({"a=sort(range(0,1,0.375),reverse=true)"}), (Lines{"a=0.75", "a=0.375", "a=0.0"}));
}

TEST(Grid, ShufflingKeepsEachValueOnce) {
  const Lines ordered = jobs({"a=range(50)"});
  const Lines shuffled = jobs({"a=shuffle(range(50))"});
  EXPECT_TRUE(std::ranges::is_permutation(shuffled, ordered));
  EXPECT_NE(shuffled, ordered);
  EXPECT_EQ(shuffled, jobs({"a=shuffle(range(50))"}));
  EXPECT_NE(shuffled, jobs({"a=shuffle(range(50))"}, 1));
}

TEST(Grid, ASampleHasEveryValueOfEveryAxis) {
  const auto sample_of = [](const Lines& lines) {
    Lines sampled;
    grid_of(lines).sample(4, [&](const JobEntry& job) {
      sampled.push_back(std::to_string(job.number) + ": " + text::join(job.overrides, " "));
    });
    return sampled;
  };
  EXPECT_EQ(sample_of({"a=1,2", "b=1,2"}), (Lines{"0: a=1 b=1", "1: a=1 b=2", "2: a=2 b=1", "3: a=2 b=2"}));
  EXPECT_EQ(sample_of({"a=x,y,z", "b=1,2"}), (Lines{"0: a=x b=1", "3: a=y b=2", "4: a=z b=1"}));
}

TEST(Grid, GrowsWithoutRenumberingAndIsRebuiltFromItsRecord) {
  Composer composer({});
  const std::vector<Override> params = parse_overrides({"p=zip(+a=[1,2],b=[x,y])", "c=0"});
  Grid grid(params, composer.repository(), 0);
  SweepRecord record;
  for (const char* line : {"c=0.0,1", "p=zip(a=[2,3],b=['y',x])", "c=1,0"}) grid.grow(parse_override(line), record);
  EXPECT_EQ(record.swept, (Lines{"a", "b", "c"}));
  EXPECT_EQ(record.growth.size(), 2);

  Lines all;
  Grid(params, composer.repository(), 0, record.growth).sample(10, [&](const JobEntry& job) {
    EXPECT_EQ(job.overrides, grid.job(all.size()));
    all.push_back(text::join(job.overrides, " "));
  });
  EXPECT_EQ(all,
            (Lines{"+a=1 b=x c=0", "+a=2 b=y c=0", "+a=1 b=x c=1", "+a=2 b=y c=1", "+a=3 b=x c=0", "+a=3 b=x c=1"}));
  EXPECT_THROW(grid.grow(parse_override("p=zip(a=[4],d=[z])"), record), ConfigError);
  EXPECT_THROW(grid_of({"a=range(10000)", "b=range(10000)"}).grow(parse_override("a=-1,0"), record), ConfigError);
}

TEST(Grid, OnlyAJobsOwnSettingsMayBeSwept) {
  const Grid grid = grid_of({"hydra.job.name=n", "ladon.app=x", "ladon.nprocs=1,2"});
  EXPECT_EQ(grid.job(1), Lines{"ladon.nprocs=2"});
  EXPECT_THROW(grid_of({"ladon.sweep.retries=1,2"}), ConfigError);
  EXPECT_THROW(grid_of({"hydra.job.name=a,b"}), ConfigError);
}

}  // namespace
}  // namespace ladon
