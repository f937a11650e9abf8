#pragma once

// Each test here runs on the CPU, on a GPU, and where it can on the device of simulated_device.cpp. CTest gives the
// instances for CUDA the label `gpu`.

#include <string>

#include <c10/core/Device.h>
#include <gtest/gtest.h>

#include "tests/train/support.h"

namespace ladon::test {

std::size_t count_gpus();

/// Without a GPU, a test on `cuda` skips, or fails if LADON_REQUIRE_GPU is set.
class OnDevice : public Train, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override;

  c10::Device device() const { return {GetParam()}; }
  /// Runs ladon on the device and returns what it printed. Throws if it failed.
  std::string succeed_on_device(const Words& arguments) const;
  /// How often the simulated device has made the programs of this test wait.
  std::size_t count_waits() const;
};

}  // namespace ladon::test

#define LADON_ON_DEVICES(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), [](const auto& each) { return each.param; })
