#pragma once

#include <utility>

#include <ladon/launcher.h>
#include <ladon/uses.h>

#include "plugins/launch/submitit_options.h"

namespace ladon::launch {

/// Submits the jobs as arrays, and follows them with squeue. Jobs whose settings are the same share an array.
class SlurmLauncher final : public Launcher {
 public:
  using Options = SlurmOptions;

  explicit SlurmLauncher(Options options) : options_(std::move(options)) {}

  /// Each job has its own value of every setting but array_parallelism.
  static void declare(Uses& use);
  void run(JobQueue& queue) override;

 private:
  Options options_;
};

}  // namespace ladon::launch
