// Ways of using release 0.1's headers that an added overload or member would break.

#include <future>

#include <gtest/gtest.h>

#include <ladon/ladon.h>
#include <ladon/sweeper.h>

#include "tests/support/support.h"

namespace ladon::test {
namespace {

TEST(Idioms, AFunctionCanBePassedByItsName) {
  const TempDir folder;
  std::async(write_file, folder.path() / "config.yaml", "steps: 3").get();
  const Config config = std::async(compose, folder.path(), "config", std::vector<std::string>(), Extensions()).get();
  EXPECT_EQ(config.get<int>("steps"), 3);
}

TEST(Idioms, ATrialComesApartIntoItsPointAndItsLoss) {
  Trial trial{{1, 2}, 0.5};
  auto& [point, loss] = trial;
  loss = 0.25;
  const auto [copied_point, copied_loss] = trial;
  auto [own_point, own_loss] = trial;
  EXPECT_EQ(&point, &trial.point);
  EXPECT_EQ(copied_loss, 0.25);
  EXPECT_EQ(own_point, Point({1, 2}));
}

}  // namespace
}  // namespace ladon::test
