#include "plugins/torch/nccl.h"

#include <cstdlib>

#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

#include <ladon/torch/device.h>

#include "plugins/torch/backend_options.h"
#include "plugins/torch/c10d_group.h"

namespace ladon {
namespace {

c10::intrusive_ptr<c10d::Backend> connect_nccl(const c10::intrusive_ptr<c10d::Store>& store,
                                               const Rendezvous& rendezvous) {
  if (!spans_machines(rendezvous)) setenv("NCCL_SOCKET_IFNAME", "lo", /*overwrite=*/0);
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  options->timeout = rendezvous.timeout;
  return c10::make_intrusive<c10d::ProcessGroupNCCL>(store, rendezvous.rank, rendezvous.size, options);
}

std::shared_ptr<Group> make_nccl_group(const BackendOptions& options) {
  const Rendezvous& rendezvous = *options.rendezvous;
  if (!rendezvous.device || !rendezvous.device->as<c10::Device>().is_cuda())
    throw ConfigError("NCCL joins GPUs, and the config's device is not cuda");
  return join_group(rendezvous, connect_nccl);
}

}  // namespace

void add_nccl_backend(Registry& registry) {
  registry.add("ladon.backend.nccl", make_nccl_group).help("Ranks whose GPUs talk through c10d's NCCL backend");
}

}  // namespace ladon
