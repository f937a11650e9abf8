#include "plugins/train/metrics/classes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/error.h>

namespace ladon::train {

ClassScores pair_with_classes(const at::Tensor& outputs, const at::Tensor& targets) {
  const auto fits = [&](const at::Tensor& scores) {
    return scores.dim() > 0 && scores.size(-1) > 0 &&
           scores.select(-1, 0).squeeze().sizes() == targets.squeeze().sizes();
  };
  const at::Tensor classes = targets.flatten().to(at::kLong);
  if (outputs.dim() > 2) {
    // With as many classes as pixels in a row, both dimensions fit. Only images have four dimensions.
    const at::Tensor moved = outputs.movedim(1, -1);
    if (fits(moved) && (outputs.dim() > 3 || !fits(outputs))) return {moved.flatten(0, -2), classes};
  }
  if (outputs.dim() > 1 && fits(outputs)) return {outputs.flatten(0, -2), classes};
  if (outputs.squeeze().sizes() == targets.squeeze().sizes()) return {outputs.reshape({-1, 1}), classes};
  throw Error(fmt::format("outputs of the shape {} are no scores for classes of the shape {}", outputs.sizes().vec(),
                          targets.sizes().vec()));
}

}  // namespace ladon::train
