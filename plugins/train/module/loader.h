#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <ladon/train/step.h>

#include "core/process/worker_process.h"

namespace ladon::train {

/// A rank's examples for one step, or for one pass of an evaluation.
struct Loaded {
  std::vector<NamedBatch> passes;
  std::int64_t place = 0;  ///< In an evaluation, that of the first example in its split.
  Tensors position;        ///< Where a stream stands after them.
};

/// Gives the results of a function for 0, 1, 2 and so on. Workers take the numbers in turn, and compute ahead. They are
/// processes, because threads would share libtorch's generator with the module.
///
/// The number of workers changes no result: the function always runs on one thread, and tensors keep their strides.
class Loader {
 public:
  /// Gives nothing at the end. Only with at most one worker is it called for every number, in order, in one process.
  using Load = std::function<std::optional<Loaded>(std::int64_t number)>;

  /// Without workers, `next` itself calls `load`.
  Loader(int workers, Load load);

  /// Throws Error if `load` has thrown for this number, or if its worker has died.
  std::optional<Loaded> next();

 private:
  void work(std::int64_t first, std::int64_t stride, const Descriptor& output) const;

  Load load_;
  std::vector<WorkerProcess> workers_;
  std::int64_t number_ = 0;
};

}  // namespace ladon::train
