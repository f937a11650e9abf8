#pragma once

#include <ladon/group.h>

namespace c10d {
class Backend;
}

namespace ladon {

/// A group that runs on c10d, libtorch's distributed engine. Cast a job's group to this for collectives on tensors.
class TorchGroup : public Group {
 public:
  virtual c10d::Backend& backend() = 0;
};

}  // namespace ladon
