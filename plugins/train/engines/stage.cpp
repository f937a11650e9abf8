#include "plugins/train/engines/stage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_foreach_zero.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>

#include "plugins/torch/transfer.h"
#include "plugins/train/seeding.h"

namespace ladon::train {
namespace {

constexpr std::int64_t loss_place = 0;
constexpr std::int64_t count_place = 1;
constexpr std::int64_t first_statistic = 2;

std::vector<at::Tensor> gradients_of(std::span<const at::Tensor> weights) {
  std::vector<at::Tensor> gradients;
  for (const at::Tensor& weight : weights) gradients.push_back(weight.grad());
  return gradients;
}

std::string state_key(std::string_view weight, std::string_view state) { return fmt::format("{}/{}", weight, state); }

}  // namespace

std::vector<MicroBatch> MicroBatch::pieces(std::int64_t most) const {
  const auto size = static_cast<std::size_t>(most);
  std::vector<MicroBatch> all;
  for (std::size_t first = 0; first < examples.size(); first += size) {
    all.push_back({split, examples.subspan(first, std::min(size, examples.size() - first)), step, offset + first});
  }
  return all;
}

MicroBatch MicroBatch::share(int index, int count) const {
  const auto edge = [&](int i) {
    return examples.size() * static_cast<std::size_t>(i) / static_cast<std::size_t>(count);
  };
  return {split, examples.subspan(edge(index), edge(index + 1) - edge(index)), step, offset + edge(index)};
}

Stage::Stage(const Workload& workload, c10::Device device, std::size_t first_layer, std::size_t end_layer)
    : workload_(workload), device_(device), first_layer_(first_layer), statistics_(workload.objective->statistics()) {
  std::map<std::string, std::size_t> places;
  for (std::size_t layer = first_layer; layer < end_layer; ++layer) {
    weight_indices_.emplace_back();
    for (const auto& [name, shape] : workload.layers[layer].weights) {
      const auto [place, is_new] = places.emplace(name, names_.size());
      weight_indices_.back().push_back(place->second);
      if (!is_new) continue;
      names_.push_back(name);
      shapes_.push_back(shape);
    }
  }
}

Stage::Weights Stage::allocate() const {
  Weights weights;
  for (const auto& shape : shapes_) weights.push_back(at::empty(shape, at::TensorOptions(device_)).requires_grad_());
  return weights;
}

void Stage::load(const Weights& weights, const Tensors& values) const {
  const c10::NoGradGuard no_grad;
  for (std::size_t i = 0; i < names_.size(); ++i) weights[i].copy_(require_tensor(values, names_[i], shapes_[i]));
}

Tensors Stage::named(const Weights& weights) const {
  Tensors tensors;
  for (std::size_t i = 0; i < names_.size(); ++i) tensors[names_[i]] = weights[i].detach();
  return tensors;
}

void Stage::start_optimizer(const Weights& weights) {
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (updates(i)) parameters_.push_back({names_[i], {}, {}, workload_.optimizer->initial_state(weights[i].detach())});
  }
}

void Stage::load_optimizer(const Weights& weights, const Tensors& state) {
  parameters_.clear();
  if (state.empty()) return;
  start_optimizer(weights);
  for (const Optimizer::Parameter& parameter : parameters_) {
    for (const auto& [name, tensor] : parameter.state) {
      tensor.copy_(require_tensor(state, state_key(parameter.name, name), tensor.sizes()));
    }
  }
}

Tensors Stage::optimizer_state() const {
  Tensors state;
  for (const Optimizer::Parameter& parameter : parameters_) {
    for (const auto& [name, tensor] : parameter.state) state[state_key(parameter.name, name)] = tensor;
  }
  return shards_ ? shards_->gather(std::move(state)) : state;
}

void Stage::seed(c10::Device device, const MicroBatch& batch, std::size_t stream) const {
  seed_generator(device, mix(workload_.seed, RandomUse::layers, batch.step, batch.offset, stream));
}

Batch Stage::fetch(const MicroBatch& batch) const {
  seed(c10::kCPU, batch, workload_.layers.size());
  const auto [inputs, targets] = workload_.data->batch(batch.split, batch.examples);
  return {upload(inputs.is_floating_point() ? inputs.to(workload_.dtype) : inputs, device_), upload(targets, device_)};
}

at::Tensor Stage::forward(const at::Tensor& input, const Weights& weights, const MicroBatch& batch) const {
  at::Tensor values = input;
  std::vector<at::Tensor> own;
  for (std::size_t i = 0; i < weight_indices_.size(); ++i) {
    own.clear();
    for (const std::size_t place : weight_indices_[i]) own.push_back(weights[place].to(workload_.dtype));
    seed(device_, batch, first_layer_ + i);
    values = workload_.layers[first_layer_ + i].forward(values, own, /*training=*/batch.step > 0);
  }
  return values;
}

Stage::Score Stage::score(const at::Tensor& outputs, const at::Tensor& targets) const {
  const Objective::Sums sums = workload_.objective->score(outputs.to(at::kFloat), targets);
  if (sums.statistics.size() != statistics_.size()) {
    throw Error(
        fmt::format("the objective names {} statistics, but gave {}", statistics_.size(), sums.statistics.size()));
  }
  // An objective may make a number that it knows, such as the count, on the CPU.
  std::vector<at::Tensor> totals{sums.loss.detach(), upload(sums.count, device_)};
  for (const at::Tensor& statistic : sums.statistics) totals.push_back(upload(statistic.detach(), device_));
  return {sums.loss, at::stack(totals).to(at::kFloat)};
}

at::Tensor Stage::zero_totals(c10::ScalarType dtype) const {
  return at::zeros({first_statistic + std::ssize(statistics_)}, at::TensorOptions(device_).dtype(dtype));
}

Engine::Numbers Stage::means(std::span<const double> totals) const {
  Engine::Numbers numbers{{"loss", totals[loss_place] / totals[count_place]}};
  for (std::size_t i = 0; i < statistics_.size(); ++i) {
    numbers[statistics_[i]] = totals[first_statistic + i] / totals[count_place];
  }
  return numbers;
}

void Stage::allocate_gradients(const Weights& weights) {
  for (const at::Tensor& weight : weights) {
    if (!weight.grad().defined()) weight.mutable_grad() = at::zeros_like(weight);
  }
}

Engine::Numbers Stage::update(const Weights& weights, const Step& step, std::span<const double> totals,
                              double squares) {
  const double count = totals[count_place];
  if (count == 0) throw Error(fmt::format("the batch of step {} has no target to learn from", step.number));
  Engine::Numbers numbers = means(totals);
  const double norm = numbers["gradient_norm"] = std::sqrt(squares) / count;
  if (weights.empty()) return numbers;

  const c10::NoGradGuard no_grad;
  const std::vector<at::Tensor> gradients = gradients_of(weights);
  const double clip = workload_.clip_norm ? std::min(1.0, *workload_.clip_norm / (norm + 1e-6)) : 1;  // As in PyTorch.
  at::_foreach_mul_(gradients, clip / count);

  if (parameters_.empty()) start_optimizer(weights);
  auto parameter = parameters_.begin();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!updates(i)) continue;
    parameter->weight = weights[i];
    parameter->gradient = gradients[i];
    ++parameter;
  }
  seed(device_, {.step = step.number}, workload_.layers.size() + 1);
  if (!parameters_.empty()) workload_.optimizer->update(parameters_, step.number, step.rate);
  if (shards_) shards_->share_updated();
  at::_foreach_zero_(gradients);
  return numbers;
}

at::Tensor gradient_squares(std::span<const at::Tensor> weights, c10::Device device) {
  if (weights.empty()) return at::zeros({}, at::TensorOptions(device));
  return at::stack(at::_foreach_norm(gradients_of(weights))).square().sum();
}

std::vector<std::int64_t> first_examples(std::int64_t count) {
  std::vector<std::int64_t> examples(static_cast<std::size_t>(count));
  std::iota(examples.begin(), examples.end(), 0);
  return examples;
}

}  // namespace ladon::train
