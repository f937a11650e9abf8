#include "core/job/job_runtime.h"

#include <csignal>

#include <gtest/gtest.h>

#include "core/process/signals.h"

namespace ladon {
namespace {

/// A plugin that was compiled against release 0.1 reads a job at these offsets, and may copy one or make its own.
TEST(Job, HasTheLayoutThatCompiledPluginsRelyOn) {
#if defined(__GLIBCXX__) && _GLIBCXX_USE_CXX11_ABI && defined(__LP64__)
  const Job::Context context;
  const auto offset = [&](const auto& member) {
    return reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&context);
  };
  // The binding fails to compile if a member is added, even one that fits into the padding.
  const auto& [config, folder, seed, deterministic, tf32, threads, changed, group, builder, log, add, should, stop] =
      context;
  const std::vector offsets{offset(context.config),
                            offset(context.output_dir),
                            offset(context.seed),
                            offset(context.deterministic),
                            offset(context.tf32),
                            offset(context.threads),
                            offset(context.config_changed),
                            offset(context.group),
                            offset(context.builder),
                            offset(context.log_metrics),
                            offset(context.add_logger),
                            offset(context.should_stop),
                            offset(context.stop)};
  EXPECT_EQ(offsets, (std::vector<std::ptrdiff_t>{0, 16, 56, 64, 65, 68, 72, 80, 96, 112, 144, 176, 208}));
  EXPECT_EQ(offset(stop) + sizeof stop, sizeof(Job));
#else
  GTEST_SKIP() << "the offsets are those of 64-bit libstdc++";
#endif
}

TEST(JobRuntime, IsFoundFromItsJobAndFromACopyButNotFromAnotherJob) {
  JobRuntime runtime({}, nullptr);
  EXPECT_EQ(JobRuntime::of(runtime.job()), &runtime);
  EXPECT_EQ(JobRuntime::of(Job(runtime.job())), &runtime);
  EXPECT_EQ(JobRuntime::of(Job(Job::Context())), nullptr);
}

TEST(JobRuntime, StopsItsJobOnlyAfterShouldStopHasSeenTheSignal) {
  const StopHandler handler(StopHandler::Role::alone);
  JobRuntime runtime({}, nullptr);
  EXPECT_FALSE(runtime.job().should_stop());
  std::raise(SIGUSR1);
  EXPECT_NO_THROW(runtime.stop_if_agreed());
  EXPECT_TRUE(runtime.job().should_stop());
  EXPECT_THROW(runtime.job().stop(), Stopped);
}

}  // namespace
}  // namespace ladon
