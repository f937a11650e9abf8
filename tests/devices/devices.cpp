#include "tests/devices/devices.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include <ATen/Context.h>

namespace ladon::test {

std::size_t count_gpus() { return at::hasCUDA() ? at::getNumGPUs() : 0; }

void OnDevice::SetUp() {
  // From then on libtorch takes it for the process's one accelerator, so a GPU's tests need a process of their own.
  if (GetParam() == "simulated") {
    ASSERT_NE(dlopen(SIMULATED_DEVICE, RTLD_NOW), nullptr) << dlerror();
  }
  at::manual_seed(1);
  if (GetParam() != "cuda" || count_gpus() > 0) return;
  ASSERT_EQ(std::getenv("LADON_REQUIRE_GPU"), nullptr) << "libtorch finds no GPU";
  GTEST_SKIP() << "needs a GPU and a libtorch for CUDA: scripts/test-gpu";
}

std::string OnDevice::succeed_on_device(const Words& arguments) const {
  RunOptions all = options();
  if (GetParam() == "simulated") {
    all.env["LD_PRELOAD"] = SIMULATED_DEVICE;
    all.env["SIMULATED_DEVICE_WAITS"] = dir.path() / "waits.txt";
  }
  const RunResult result = run_ladon(arguments + Words{"device=" + GetParam()}, all);
  if (result.status != 0) throw std::runtime_error(result.out + result.err);
  return result.out + result.err;
}

std::size_t OnDevice::count_waits() const {
  return static_cast<std::size_t>(std::ranges::count(dir.read("waits.txt"), '\n'));
}

}  // namespace ladon::test
