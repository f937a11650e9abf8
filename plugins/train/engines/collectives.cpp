#include "plugins/train/engines/collectives.h"

#include <algorithm>
#include <utility>

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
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

// Bytes let tensors of any dtype travel in one message.
class ByteBundle {
 public:
  explicit ByteBundle(std::vector<at::Tensor> tensors) : tensors_(std::move(tensors)) {
    for (const at::Tensor& tensor : tensors_) {
      dense_.push_back(at::empty(tensor.sizes(), tensor.options()).copy_(tensor));
      bytes_.push_back(dense_.back().view(-1).view(at::kByte));
    }
  }

  const std::vector<at::Tensor>& bytes() const { return bytes_; }

  // Fills the tensors from a message that begins with the bytes of others like them.
  void take_from(const at::Tensor& message) const {
    std::int64_t start = 0;
    for (std::size_t i = 0; i < tensors_.size(); start += bytes_[i++].numel()) {
      bytes_[i].copy_(message.narrow(0, start, bytes_[i].numel()));
      tensors_[i].copy_(dense_[i]);
    }
  }

 private:
  std::vector<at::Tensor> tensors_;
  std::vector<at::Tensor> dense_;
  std::vector<at::Tensor> bytes_;
};

// Each rank receives every rank's copy, so the bound is on their sum.
std::int64_t most_bytes_to_gather(const Group& group) { return (1 << 18) / group.size(); }

std::int64_t count_bytes(const std::vector<at::Tensor>& tensors) {
  std::int64_t bytes = 0;
  for (const at::Tensor& tensor : tensors) bytes += tensor.numel() * tensor.element_size();
  return bytes;
}

std::vector<at::Tensor> gather_from_all(TorchGroup& group, const at::Tensor& own) {
  std::vector<at::Tensor> inputs{own};
  std::vector<std::vector<at::Tensor>> outputs(1);
  for (int rank = 0; rank < group.size(); ++rank) outputs[0].push_back(at::empty_like(own));
  group.process_group()->allgather(outputs, inputs)->wait();
  return outputs[0];
}

}  // namespace

TorchGroup::Transfer start_sum(TorchGroup& group, const at::Tensor& tensor) {
  if (group.size() == 1) return {[] {}};
  std::vector<at::Tensor> tensors{tensor};
  return {[work = group.process_group()->allreduce(tensors)] { work->wait(); }};
}

void broadcast_together(TorchGroup& group, int root, const std::vector<at::Tensor>& tensors) {
  if (group.size() == 1 || tensors.empty()) return;
  const c10::NoGradGuard no_grad;
  if (const at::Tensor& only = tensors.front(); tensors.size() == 1 && only.numel() > 1 && only.is_contiguous()) {
    return group.broadcast_from(root, only.detach().view(-1).view(at::kByte));  // A large weight is not copied.
  }
  const ByteBundle bundle(tensors);
  const at::Tensor message = at::cat(bundle.bytes());
  group.broadcast_from(root, message);
  if (group.rank() != root) bundle.take_from(message);
}

bool fit_one_message(const TorchGroup& group, const std::vector<at::Tensor>& weights, std::int64_t bucket_bytes) {
  const auto is_plain = [](const at::Tensor& weight) {
    return weight.is_cpu() && weight.scalar_type() == at::kFloat && weight.is_non_overlapping_and_dense();
  };
  return std::ranges::all_of(weights, is_plain) &&
         count_bytes(weights) <= std::min(bucket_bytes, most_bytes_to_gather(group));
}

// The message has the totals, then for each weight a 1 if it has a gradient and that gradient, and then the buffers.
at::Tensor average_in_one_message(TorchGroup& group, const std::vector<at::Tensor>& weights, const at::Tensor& totals,
                                  const std::vector<at::Tensor>& buffers) {
  const c10::NoGradGuard no_grad;
  std::vector<std::int64_t> marks;
  std::int64_t count = totals.numel();
  for (const at::Tensor& weight : weights) {
    marks.push_back(count);
    count += 1 + weight.numel();
  }
  const auto gradient_in = [&](const at::Tensor& floats, std::size_t i) {
    return floats.as_strided(weights[i].sizes(), weights[i].strides(), marks[i] + 1);
  };

  const at::Tensor own = at::zeros({count}, at::kFloat);
  own.narrow(0, 0, totals.numel()).copy_(totals);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!weights[i].grad().defined()) continue;
    own.mutable_data_ptr<float>()[marks[i]] = 1;
    gradient_in(own, i).copy_(weights[i].grad().to_dense());
  }
  const bool carries_buffers = count_bytes(buffers) <= most_bytes_to_gather(group);
  const ByteBundle bundle(carries_buffers ? buffers : std::vector<at::Tensor>());
  std::vector<at::Tensor> pieces{own.view(at::kByte)};
  pieces.insert(pieces.end(), bundle.bytes().begin(), bundle.bytes().end());
  const std::vector<at::Tensor> messages = gather_from_all(group, at::cat(pieces));

  const std::int64_t float_bytes = pieces[0].numel();
  const at::Tensor mean = at::zeros_like(own);
  for (const at::Tensor& message : messages) mean.add_(message.narrow(0, 0, float_bytes).view(at::kFloat));
  mean.div_(group.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (mean.const_data_ptr<float>()[marks[i]] > 0) weights[i].mutable_grad() = gradient_in(mean, i).clone();
  }
  if (!carries_buffers) broadcast_together(group, 0, buffers);
  if (group.rank() != 0) bundle.take_from(messages[0].slice(0, float_bytes));
  return mean.narrow(0, 0, totals.numel());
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
