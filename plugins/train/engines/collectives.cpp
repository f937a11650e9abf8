#include "plugins/train/engines/collectives.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/distributed/c10d/reducer.hpp>
#include <torch/headeronly/version.h>

#include <ladon/error.h>

namespace ladon::train {
namespace {

using Buckets = std::vector<std::vector<std::size_t>>;

// Gradients are ready in about the reverse order of the weights. The first bucket is small, so that it leaves early.
Buckets fill_buckets(const std::vector<at::Tensor>& weights, std::int64_t bucket_bytes) {
  Buckets buckets;
  std::int64_t room = 0;
  for (std::size_t i = weights.size(); i-- > 0;) {
    if (room <= 0 || weights[i].dtype() != weights[i + 1].dtype()) {
      room = buckets.empty() ? std::min<std::int64_t>(bucket_bytes, c10d::kDefaultFirstBucketBytes) : bucket_bytes;
      buckets.emplace_back();
    }
    buckets.back().push_back(i);
    room -= static_cast<std::int64_t>(weights[i].nbytes());
  }
  return buckets;
}

// The reducer warns if it was told to look for unused weights and finds none. Here it always looks.
struct NoWarnings final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

}  // namespace

TorchGroup::Transfer start_sum(TorchGroup& group, const at::Tensor& tensor) {
  if (group.size() == 1) return {[] {}};
  std::vector<at::Tensor> tensors{tensor};
  return {[work = group.process_group()->allreduce(tensors)] { work->wait(); }};
}

// Bytes let tensors of any dtype travel in one message.
void broadcast_together(TorchGroup& group, int root, const std::vector<at::Tensor>& tensors) {
  if (group.size() == 1 || tensors.empty()) return;
  const c10::NoGradGuard no_grad;
  if (const at::Tensor& only = tensors.front(); tensors.size() == 1 && only.numel() > 1 && only.is_contiguous()) {
    return group.broadcast_from(root, only.detach().view(-1).view(at::kByte));  // A large weight is not copied.
  }
  std::vector<at::Tensor> dense;
  std::vector<at::Tensor> bytes;
  for (const at::Tensor& tensor : tensors) {
    dense.push_back(at::empty(tensor.sizes(), tensor.options()).copy_(tensor));
    bytes.push_back(dense.back().view(-1).view(at::kByte));
  }
  const at::Tensor message = at::cat(bytes);
  group.broadcast_from(root, message);
  if (group.rank() == root) return;
  std::int64_t start = 0;
  for (std::size_t i = 0; i < tensors.size(); start += bytes[i++].numel()) {
    bytes[i].copy_(message.narrow(0, start, bytes[i].numel()));
    tensors[i].copy_(dense[i]);
  }
}

std::uint64_t count_collectives(TorchGroup& group) {
  return group.size() == 1 ? 0 : group.process_group()->getBackend(group.device().type())->getSequenceNumberForGroup();
}

class GradientAverager::Reducer : public c10d::Reducer {
 public:
  Reducer(TorchGroup& group, const std::vector<at::Tensor>& weights, std::int64_t bucket_bytes, Unused unused)
      : c10d::Reducer(
            weights, fill_buckets(weights, bucket_bytes), group.process_group(),
            /*expect_sparse_gradients=*/{}, bucket_bytes, /*find_unused_parameters=*/unused == Unused::allowed,
            /*gradient_as_bucket_view=*/unused == Unused::refused, /*param_names=*/{}, c10d::kDefaultFirstBucketBytes,
            /*skip_all_reduce_unused_params=*/false, /*use_python_reducer=*/false
#if TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR > 10
            ,
            /*bucket_bytes_cap_list=*/{}
#endif
        ) {
    // PyTorch rearranges the buckets after a process's first step. A value's place in its bucket decides the order in
    // which the ranks' values are added, so a resumed run would round differently from an undisturbed one.
    has_rebuilt_bucket_ = true;
    // Otherwise the first change in the set of unused weights goes to a logger, which only Python supplies.
    ddp_graph_static_ = false;
  }

  bool has_finished() const { return !require_finalize_; }
};

GradientAverager::GradientAverager(TorchGroup& group, const std::vector<at::Tensor>& weights,
                                   const at::Tensor& totals_like, std::int64_t bucket_bytes, Unused unused)
    : carrier_(totals_like.new_zeros(totals_like.sizes()).requires_grad_()), leaves_(weights) {
  // The reducer divides a gradient that it already holds, and multiplies a new one by the reciprocal. Those round
  // differently, so without this a process's first step would differ from the same step in an undisturbed run.
  carrier_.mutable_grad() = carrier_.new_zeros(carrier_.sizes());
  leaves_.push_back(carrier_);
  reducer_ = std::make_unique<Reducer>(group, leaves_, bucket_bytes, unused);
}

GradientAverager::~GradientAverager() = default;

at::Tensor GradientAverager::backward(const at::Tensor& loss, const at::Tensor& totals) {
  const at::Tensor root = loss.add(carrier_.dot(totals));
  reducer_->prepare_for_forward();
  {
    NoWarnings silence;
    const c10::WarningUtils::WarningHandlerGuard guard(&silence);
    reducer_->prepare_for_backward({root});
  }
  root.backward({}, /*retain_graph=*/false, /*create_graph=*/false, leaves_);
  if (!reducer_->has_finished()) {
    throw Error("a weight got no gradient; on several ranks, each weight of each layer must affect the loss");
  }
  at::Tensor average = carrier_.grad().clone();
  carrier_.grad().zero_();
  return average;
}

}  // namespace ladon::train
