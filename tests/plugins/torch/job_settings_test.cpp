#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <gtest/gtest.h>

#include <ladon/evolution/algorithm.h>
#include <ladon/job.h>
#include <ladon/registry.h>

#include "registry/instantiator.h"
#include "tests/support/support.h"

namespace ladon::test {
namespace {

// The target is another plugin's, which only links the torch plugin.
TEST(JobSettings, ReachLibtorchBeforeAnyTargetThatUsesIt) {
  for (const auto& [seed, deterministic] : {std::pair(1338U, true), std::pair(7U, false)}) {
    Registry registry({ladon_program().parent_path() / "../lib/ladon/plugins"});
    const Job job(
        {.seed = seed, .deterministic = deterministic, .tf32 = deterministic, .threads = deterministic ? 3 : 1});
    Instantiator::of(registry).set_job(&job);
    registry.instantiate<evolution::Algorithm>(Config(Map{{"_target_", "memory_evolution.base.DummyEvolution"}}));
    EXPECT_EQ(at::globalContext().defaultGenerator(at::kCPU).current_seed(), seed);
    EXPECT_EQ(at::globalContext().deterministicAlgorithms(), deterministic);
    EXPECT_EQ(at::globalContext().allowTF32CuBLAS(), deterministic);
    EXPECT_EQ(at::get_num_threads(), deterministic ? 3 : 1);
  }
}

}  // namespace
}  // namespace ladon::test
