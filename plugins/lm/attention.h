#pragma once

#include <ladon/lm/language_model.h>

namespace ladon::lm {

/// Causal attention of the newest tokens' `queries` [query heads, tokens, head size] over a cache that already holds
/// those tokens. Consecutive query heads share a KV head. Returns [tokens, query heads * head size].
at::Tensor attend(const at::Tensor& queries, const LayerCache& cache, int layer, const Pass& pass);

}  // namespace ladon::lm
