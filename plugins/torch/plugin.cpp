#include <cstdlib>

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <fmt/format.h>
#include <torch/version.h>

#include <ladon/job.h>
#include <ladon/log.h>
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
  at::Context& context = at::globalContext();
  context.setDeterministicAlgorithms(job.deterministic(), /*warn_only=*/false);
  context.setDeterministicCuDNN(job.deterministic());
  // Without a fixed workspace, cuBLAS is not deterministic and libtorch refuses to call it.
  if (job.deterministic()) setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*overwrite=*/0);
  context.setAllowTF32CuBLAS(job.tf32());
  context.setAllowTF32CuDNN(job.tf32());
  if (job.threads() > 0) at::set_num_threads(job.threads());

  if (job.rank() != 0) return;
  ladon::log::info(fmt::format("libtorch {}; threads: {}, CPU: {}, GPUs: {}", TORCH_VERSION, at::get_num_threads(),
                               at::get_cpu_capability(), at::hasCUDA() ? at::getNumGPUs() : 0));
}

}  // namespace

LADON_PLUGIN(registry) {
  registry.add("ladon.backend.gloo", make_gloo_group).help("Ranks that talk through c10d's Gloo backend");
  ladon::add_nccl_backend(registry);
  registry.on_job(prepare_libtorch);
}
