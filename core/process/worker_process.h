#pragma once

#include <functional>
#include <span>

#include "core/process/descriptor.h"
#include "core/process/subprocess.h"

namespace ladon {

/// A forked copy of this process, which sends it results through a pipe. It dies with this object, or with the thread
/// that made it.
///
/// It ignores the stop signals, which a terminal or a scheduler sends to every process, since its owner may need more
/// results before it can stop. In the files that are open for reading it has positions of its own.
class WorkerProcess {
 public:
  /// `work` runs in the copy, and writes to the pipe.
  explicit WorkerProcess(const std::function<void(const Descriptor& output)>& work);

  /// Waits for the next bytes. If the worker has ended without writing them, throws an Error that says how it ended.
  void read(std::span<char> bytes);

 private:
  WorkerProcess(Pipe pipe, const std::function<void(const Descriptor&)>& work);

  Subprocess process_;
  Descriptor input_;
};

}  // namespace ladon
