#pragma once

#include <ladon/registry.h>

namespace ladon {

/// Adds the target ladon.backend.nccl, in a build whose libtorch has NCCL.
void add_nccl_backend(Registry& registry);

}  // namespace ladon
