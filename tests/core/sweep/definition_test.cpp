#include "core/sweep/definition.h"

#include <gtest/gtest.h>

namespace ladon {
namespace {

using Lines = std::vector<std::string>;

SweepRecord amended(const Lines& overrides) {
  SweepRecord record{.overrides = {"hydra/launcher=local", "hydra.launcher.n_jobs=2", "optim.lr=1,2"},
                     .swept = {"optim.lr"}};
  amend_record(record, parse_overrides(overrides));
  return record;
}

TEST(AmendRecord, KeepsSettingsApartFromValuesAndDropsTheOldLaunchersSettings) {
  const SweepRecord record = amended({"hydra/launcher=basic", "optim={decay:1}", "ladon.sweep.retries=1"});
  EXPECT_EQ(record.overrides, (Lines{"optim.lr=1,2", "hydra/launcher=basic", "ladon.sweep.retries=1"}));
  EXPECT_EQ(record.changes, Lines{"optim={decay:1}"});
}

TEST(AmendRecord, RefusesWhatWouldChangeTheJobsOrTheirFolders) {
  for (const char* line : {"optim.lr=3", "optim={lr:3}", "seed=1,2", "hydra/sweeper=optuna", "hydra.sweep.subdir=x"})
    EXPECT_THROW(amended({line}), ConfigError) << line;
}

}  // namespace
}  // namespace ladon
