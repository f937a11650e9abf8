#include "plugins/torch/nccl.h"

#include <cstdlib>

#include <ATen/cuda/CUDAContextLight.h>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

#include <ladon/torch/device.h>

#include "plugins/torch/backend_options.h"
#include "plugins/torch/c10d_group.h"

namespace ladon {
namespace {

struct NcclOptions : BackendOptions {
  bool yields_to_gloo = false;
};

void describe(Fields& field, NcclOptions& options) {
  describe(field, static_cast<BackendOptions&>(options));
  field("or_gloo", options.yields_to_gloo).help("Take Gloo if ranks share a GPU; the runner sets it for backend=auto");
}

std::string uuid_of(c10::Device gpu) {
  const auto& bytes = at::cuda::getDeviceProperties(gpu.index())->uuid.bytes;
  return {bytes, sizeof bytes};
}

c10::intrusive_ptr<c10d::Backend> connect_nccl(const c10::intrusive_ptr<c10d::Store>& store,
                                               const Rendezvous& rendezvous) {
  if (!spans_machines(rendezvous)) setenv("NCCL_SOCKET_IFNAME", "lo", /*overwrite=*/0);
  // Each pair of ranks that exchanges tensors gets a communicator beside the group's. Without this, a GPU may start
  // their kernels in another order than its rank has launched them, and deadlock.
  setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", /*overwrite=*/0);
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  options->timeout = rendezvous.timeout;
  return c10::make_intrusive<c10d::ProcessGroupNCCL>(store, rendezvous.rank, rendezvous.size, options);
}

std::shared_ptr<Group> make_nccl_group(const NcclOptions& options) {
  const Rendezvous& rendezvous = *options.rendezvous;
  if (!rendezvous.device || !rendezvous.device->as<c10::Device>().is_cuda())
    throw ConfigError("NCCL joins GPUs, and the config's device is not cuda");
  return join_group(rendezvous, DeviceBackend{"NCCL", uuid_of, connect_nccl, options.yields_to_gloo});
}

}  // namespace

void add_nccl_backend(Registry& registry) {
  registry.add("ladon.backend.nccl", make_nccl_group).help("Ranks whose GPUs talk through c10d's NCCL backend");
}

}  // namespace ladon
