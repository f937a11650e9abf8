#pragma once

#include <memory>

#include <ladon/memory/policy.h>

namespace ladon::memory {

/// The policy that evicts nothing.
std::shared_ptr<Policy> full_cache();

}  // namespace ladon::memory
