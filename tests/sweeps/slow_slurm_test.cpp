// SLURM tests that take minutes. They have the CTest label `slow`.

#include "tests/sweeps/slurm_fixture.h"

namespace ladon::test {
namespace {

TEST_F(Slurm, TwoHundredJobsSurviveTwentyKills) { expect_same_despite_kills(200, 20, slurm); }

}  // namespace
}  // namespace ladon::test
