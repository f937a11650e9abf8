#pragma once

#include <optional>
#include <span>

#include <ladon/lm/language_model.h>

namespace ladon::lm {

struct AttentionLayer {
  int index = 0;
  /// A token attends only to this many of the latest positions, its own included, whether or not they are still cached.
  std::optional<std::int64_t> window;
};

/// Causal attention of the newest tokens' `queries` [query heads, tokens, head size] over a cache that already holds
/// those tokens. Consecutive query heads share a KV head. Returns [tokens, query heads * head size].
at::Tensor attend(const at::Tensor& queries, const LayerCache& cache, const AttentionLayer& layer, const Pass& pass);

/// How many of the first readings can form one batch: at least one, and only such as have as many tokens and want the
/// same of them.
std::size_t count_batchable(std::span<const Reading> readings, const AttentionLayer& layer);

/// `attend` for such a batch, whose tokens follow each other in `queries` and in the result. It copies the caches into
/// one tensor, which on a GPU takes less time than launching the kernels for each.
at::Tensor attend_in_batch(const at::Tensor& queries, std::span<const Reading> readings, const AttentionLayer& layer);

/// Causal attention within whole sequences and without a cache, for training. Each tensor has the sequences as a
/// further first dimension. `drop` is the share of the attention weights that is zeroed at random.
at::Tensor attend_within(std::optional<std::int64_t> window, const at::Tensor& queries, const at::Tensor& keys,
                         const at::Tensor& values, double drop);

}  // namespace ladon::lm
