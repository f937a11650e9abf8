#pragma once

#include <ladon/lm/language_model.h>

namespace ladon::lm {

/// Causal attention of the newest tokens' `queries` [query heads, tokens, head size] over a cache that already holds
/// those tokens. Consecutive query heads share a KV head. Returns [tokens, query heads * head size].
at::Tensor attend(const at::Tensor& queries, const LayerCache& cache, int layer, const Pass& pass);

/// The same within whole sequences and without a cache, for training. Each tensor has the sequences as a further first
/// dimension. `drop` is the share of the attention weights that is zeroed at random.
at::Tensor attend_within(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, double drop);

}  // namespace ladon::lm
