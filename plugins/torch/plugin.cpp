#include <ATen/Context.h>

#include <ladon/job.h>
#include <ladon/plugin.h>

#include "plugins/torch/backend_options.h"
#include "plugins/torch/c10d_group.h"
#include "plugins/torch/nccl.h"

namespace {

std::shared_ptr<ladon::Group> make_gloo_group(const ladon::BackendOptions& options) {
  return ladon::join_group(*options.rendezvous);
}

void prepare_libtorch(const ladon::Job& job) {
  at::manual_seed(job.seed());
  at::globalContext().setDeterministicAlgorithms(job.deterministic(), /*warn_only=*/false);
}

}  // namespace

LADON_PLUGIN(registry) {
  registry.add("ladon.backend.gloo", make_gloo_group).help("Ranks that talk through c10d's Gloo backend");
  ladon::add_nccl_backend(registry);
  registry.on_job(prepare_libtorch);
}
