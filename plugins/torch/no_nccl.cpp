#include "plugins/torch/nccl.h"

namespace ladon {

void add_nccl_backend(Registry&) {}

}  // namespace ladon
