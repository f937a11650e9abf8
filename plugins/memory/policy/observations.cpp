#include "plugins/memory/policy/observations.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <ATen/ops/arange.h>
#include <ATen/ops/avg_pool1d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/max_pool1d.h>

#include <ladon/error.h>

#include "plugins/memory/policy/slots.h"

namespace ladon::memory {

void AttentionWindow::observe(const at::Tensor& attention) {
  const at::Tensor newest = attention.slice(1, -tokens_);
  rows_ = rows_.defined() ? at::cat({pad_slots(rows_, newest.size(2)), newest}, 1).slice(1, -tokens_) : newest.clone();
}

void AttentionWindow::keep(const at::Tensor& slots) {
  if (rows_.defined()) rows_ = rows_.gather(2, slots.unsqueeze(1).expand({-1, rows_.size(1), -1}));
}

// The heads may hold different tokens, so their attention is matched by position.
at::Tensor AttentionWindow::newest_of_all_heads(const at::Tensor& positions) const {
  const at::Tensor by_token =
      rows_.new_zeros({positions.size(0), tokens_read(positions)}).scatter_(1, positions, rows_.select(1, -1));
  return by_token.mean(0).take(positions);
}

at::Tensor pool_slots(const at::Tensor& scores, std::int64_t kernel, Pooling pooling) {
  if (pooling == Pooling::max) return at::max_pool1d(scores, kernel, /*stride=*/1, /*padding=*/kernel / 2);
  return at::avg_pool1d(scores, kernel, /*stride=*/1, /*padding=*/kernel / 2);
}

void QueryStatistics::observe(const at::Tensor& queries) {
  const std::int64_t first = std::exchange(tokens_, tokens_ + queries.size(1));
  const std::int64_t from = std::max(first, sinks_);
  if (from >= tokens_) return;
  const at::Tensor back = at::arange(from, tokens_, queries.options().dtype(at::kLong)).neg_();
  const at::Tensor plain = rotary_->move(queries.slice(1, from - first), back).to(at::kDouble);
  const at::Tensor sum = plain.sum(1, /*keepdim=*/true);
  const at::Tensor products = plain.transpose(1, 2).bmm(plain);
  sum_ = sum_.defined() ? sum.add_(sum_) : sum;
  products_ = products_.defined() ? products.add_(products_) : products;
}

// For a normal query q, the mean of exp(q·k) is exp(mean·k + k·covariance·k / 2). Moving the queries on to the coming
// positions is the same as moving the keys back.
at::Tensor QueryStatistics::expected_attention(const at::Tensor& keys, const at::Tensor& positions,
                                               std::int64_t horizon, bool with_covariance) const {
  if (tokens_ == 0) throw Error("expected attention needs the queries, which this language model does not give");
  if (!sum_.defined()) return keys.new_ones(positions.sizes(), at::kFloat);
  const auto count = static_cast<double>(tokens_ - sinks_);
  const auto by_kv_head = [&](const at::Tensor& all) { return all.to(at::kFloat).unflatten(0, {keys.size(0), -1}); };
  const at::Tensor back = at::arange(tokens_, tokens_ + horizon, positions.options()).neg_();
  // [KV heads, 1, slots, head size], for all the query heads of each.
  const at::Tensor scaled = rotary_->move_on_average(keys, back).div(std::sqrt(keys.size(2))).unsqueeze(1);

  const at::Tensor mean = sum_.div(count);
  const at::Tensor logits = scaled.matmul(by_kv_head(mean.transpose(1, 2))).squeeze(3);
  if (with_covariance) {
    const at::Tensor covariance = products_.div(count).sub_(mean.transpose(1, 2).bmm(mean));
    logits.add_(scaled.matmul(by_kv_head(covariance)).mul_(scaled).sum(3), 0.5);
  }
  logits.masked_fill_(positions.lt(sinks_).unsqueeze(1), -std::numeric_limits<double>::infinity());
  return logits.softmax(2).mean(1);
}

}  // namespace ladon::memory
