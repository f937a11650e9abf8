#include <ATen/Context.h>

#include <ladon/job.h>
#include <ladon/plugin.h>

#include "plugins/torch/gloo_group.h"

namespace {

struct GlooOptions {
  std::shared_ptr<ladon::Rendezvous> rendezvous;
};

void describe(ladon::Fields& field, GlooOptions& options) {
  field("rendezvous", options.rendezvous).help("Where the ranks meet; the runner passes it").required();
}

std::shared_ptr<ladon::Group> make_gloo_group(const GlooOptions& options) {
  return ladon::join_gloo_group(*options.rendezvous);
}

void prepare_libtorch(const ladon::Job& job) {
  at::manual_seed(job.seed());
  at::globalContext().setDeterministicAlgorithms(job.deterministic(), /*warn_only=*/false);
}

}  // namespace

LADON_PLUGIN(registry) {
  registry.add("ladon.backend.gloo", make_gloo_group).help("Ranks that talk through c10d's Gloo backend");
  registry.on_job(prepare_libtorch);
}
