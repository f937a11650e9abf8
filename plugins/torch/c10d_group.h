#pragma once

#include <memory>

#include <ladon/torch/group.h>

namespace c10d {
class Backend;
class Store;
}  // namespace c10d

namespace ladon {

/// Makes the backend that carries the tensors of a rank's GPU.
using GpuBackend = c10::intrusive_ptr<c10d::Backend> (*)(const c10::intrusive_ptr<c10d::Store>&, const Rendezvous&);

inline bool spans_machines(const Rendezvous& rendezvous) { return !rendezvous.address.starts_with("127."); }

/// Connects this rank to the others, and returns once all have arrived. Gloo carries what is on the CPU, and without
/// `nccl` all else too.
std::shared_ptr<TorchGroup> join_group(const Rendezvous& rendezvous, GpuBackend nccl = nullptr);

}  // namespace ladon
