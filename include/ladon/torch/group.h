#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include <c10/core/Device.h>
#include <c10/util/intrusive_ptr.h>

#include <ladon/group.h>

namespace at {
class Tensor;
}
namespace c10d {
class ProcessGroup;
}

namespace ladon {

class Job;

/// A group that also moves tensors, through c10d, libtorch's distributed engine. Tensors must be contiguous, and on
/// the CPU or on device().
class TorchGroup : public Group {
 public:
  enum class Reduction : std::uint8_t { sum, mean, min, max };

  /// A send or a receive that has begun. Its tensor must be left alone until wait() has returned; call that once.
  struct [[nodiscard]] Transfer {
    std::function<void()> wait;
  };

  /// This rank's device: its entry in a list of devices, and for a plain `cuda` the GPU of its place on its machine.
  virtual c10::Device device() const = 0;

  // These work in place, and return when the result is there.
  virtual void all_reduce(const at::Tensor& tensor, Reduction reduction) = 0;
  virtual void broadcast_from(int root, const at::Tensor& tensor) = 0;

  /// Transfers between two ranks with one tag arrive in order. NCCL has no tags, and needs one order for all transfers
  /// and collectives. So a program for it must also work if each call returns only once its peers have made theirs.
  virtual Transfer send(const at::Tensor& tensor, int to, int tag) = 0;
  virtual Transfer recv(const at::Tensor& tensor, int from, int tag) = 0;

  /// For c10d::Reducer and the other collectives.
  virtual c10::intrusive_ptr<c10d::ProcessGroup> process_group() = 0;
};

/// The job's group as a TorchGroup; in a job of one process, a new group of one. It must not outlive the job. Throws
/// ConfigError if the config's `device` names one that this machine lacks, or its `backend` is not one of c10d's.
std::shared_ptr<TorchGroup> torch_group(const Job& job);

}  // namespace ladon
