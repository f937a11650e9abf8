#pragma once

#include <memory>

#include <ladon/torch/group.h>

namespace ladon {

/// Connects this rank to the others through Gloo. Returns once all have arrived.
std::shared_ptr<TorchGroup> join_gloo_group(const Rendezvous& rendezvous);

}  // namespace ladon
