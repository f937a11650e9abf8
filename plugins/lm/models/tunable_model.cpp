// What TrainableModel gives the trainer for `freeze` and LoRA. It holds for any architecture whose blocks pass their
// matrices to `project`.

#include <set>

#include "plugins/lm/kernels/projection.h"
#include "plugins/lm/models/trainable_model.h"

namespace ladon::lm {

std::vector<train::Tunable::Piece> TrainableModel::pieces() const {
  std::set<std::string> in_blocks;
  for (const WeightSpec& spec : Layout{.blocks = layout_.blocks}.all()) in_blocks.insert(spec.name);
  std::vector<Piece> all;
  for (const WeightSpec& spec : layout_.all()) {
    std::int64_t row = 0;
    for (const auto& [name, shape] : spec.pieces) {
      all.push_back({name, spec.name, row, shape, spec.stored_transposed,
                     /*is_projection=*/shape.size() == 2 && in_blocks.contains(spec.name)});
      row += shape[0];
    }
  }
  return all;
}

at::Tensor TrainableModel::with_hook(const Hook& hook, const std::function<at::Tensor()>& forward) const {
  const ProjectionHook hooked(hook);
  return forward();
}

}  // namespace ladon::lm
