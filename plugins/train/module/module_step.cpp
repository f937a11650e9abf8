#include "plugins/train/module/module_step.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "plugins/torch/transfer.h"
#include "plugins/train/failures.h"
#include "plugins/train/messages.h"
#include "plugins/train/module/autocast.h"
#include "plugins/train/parts/objectives.h"
#include "plugins/train/seeding.h"

namespace ladon::train {
namespace {

// A callback may change which parameters require a gradient, so this is asked for each update.
std::vector<at::Tensor> trained_by(std::span<const Optimizers::Named> optimizers) {
  std::vector<at::Tensor> tensors;
  for (const Optimizers::Named& optimizer : optimizers) {
    for (const ModuleParameter& parameter : optimizer.updater.parameters()) {
      if (parameter.tensor.requires_grad()) tensors.push_back(parameter.tensor);
    }
  }
  return tensors;
}

// Gradients stay until the next update, so that callbacks can look at them.
void drop_gradients(std::span<const Optimizers::Named> optimizers) {
  for (const Optimizers::Named& optimizer : optimizers) {
    for (const ModuleParameter& parameter : optimizer.updater.parameters()) parameter.tensor.mutable_grad().reset();
  }
}

std::vector<at::Tensor> dense_gradients(const std::vector<at::Tensor>& parameters) {
  std::vector<at::Tensor> gradients;
  for (const at::Tensor& parameter : parameters) {
    if (parameter.grad().defined()) gradients.push_back(parameter.mutable_grad() = parameter.grad().to_dense());
  }
  return gradients;
}

at::Tensor norm_of(const std::vector<at::Tensor>& tensors) {
  return tensors.empty() ? at::zeros({}) : at::stack(at::_foreach_norm(tensors)).to(at::kDouble).norm();
}

at::Tensor at_least_float32(const at::Tensor& tensor) {
  return tensor.to(at::promote_types(tensor.scalar_type(), at::kFloat));
}

}  // namespace

void ModuleStep::train(const Scheduler::Position& position, std::vector<NamedBatch> passes, std::int64_t offset,
                       Tally& tally) {
  position_ = position;
  run(std::move(passes), offset, tally);
  if (std::exchange(has_trained_, true)) return;
  report_unregistered();
  if (parts_.objective != nullptr && !has_scored_) {
    warn_once(parts_.job, "The config's objective is not used, since the module's step does not call score");
  }
}

void ModuleStep::evaluate(NamedBatch pass, std::int64_t offset, Tally& tally) {
  position_.reset();
  run({std::move(pass)}, offset, tally);
}

void ModuleStep::run(std::vector<NamedBatch> passes, std::int64_t offset, Tally& tally) {
  passes_ = std::move(passes);
  offset_ = offset;
  tally_ = &tally;
  losses_ = 0;
  const auto take_step = [&] {
    for (NamedBatch& pass : passes_) {
      for (auto& [name, tensor] : pass.tensors) tensor = upload(tensor, parts_.device);
    }
    seed_generators(parts_.device, mix(parts_.seed, RandomUse::step, number(), losses_));
    parts_.network.step(*this);
    if (is_training() && losses_ == 0) throw Error("the module's step did not call minimize");
  };
  blame_failure(node_, at_step(number()), take_step, Blamed::ladon_errors);
  passes_.clear();
}

void ModuleStep::minimize(std::string_view optimizer, const LossFunction& loss) {
  if (pass_ != nullptr) throw Error("minimize was called inside a loss function");
  const std::span<Optimizers::Named> optimizers = parts_.optimizers.select(optimizer);
  const std::vector<at::Tensor> parameters = is_training() ? trained_by(optimizers) : std::vector<at::Tensor>();
  if (is_training()) {
    drop_gradients(optimizers);
    parts_.replicas.watch(parameters);
  }
  ++losses_;

  std::vector<double> counts;
  std::vector<at::Tensor> unread;  // Each pass's loss; in training, then the ranks' mean count and the gradients' norm.
  at::Tensor mean_count;
  double factor = 1;
  std::int64_t offset = offset_;
  for (const NamedBatch& pass : passes_) {
    const Loss summed = summed_loss(loss, pass, offset);
    offset += pass.size;
    counts.push_back(*summed.count);
    unread.push_back(summed.value.detach());
    if (is_training()) {
      if (!has_trained_) leaves_.look_at(summed.value);
      if (&pass == &passes_.front()) factor = backward_factor(counts.front());
      const at::Tensor scaled = factor == 1 ? summed.value : summed.value.mul(factor);
      if (&pass == &passes_.back()) {
        mean_count = parts_.replicas.average(scaled, parameters, std::accumulate(counts.begin(), counts.end(), 0.0));
      } else {
        Replicas::accumulate(scaled, parameters);
      }
    }
  }
  const std::vector<at::Tensor> gradients = dense_gradients(parameters);
  if (is_training()) unread.insert(unread.end(), {mean_count, norm_of(gradients)});
  const std::vector<double> values = read_together(unread);
  for (std::size_t i = 0; i < counts.size(); ++i) tally_->add(metric_of(optimizer, "loss"), values[i], counts[i]);

  seed_generators(parts_.device, mix(parts_.seed, RandomUse::step, number(), losses_));
  if (!is_training()) return;
  const double count = values[counts.size()];
  if (count == 0) throw Error("the batch has no target to learn from");
  report_unused(optimizers);
  const std::optional<double> norm = update(optimizers, gradients, values.back(), count * factor);
  if (norm && parts_.job.rank() == 0) tally_->add(metric_of(optimizer, "gradient_norm"), *norm, 1);
}

// As in PyTorch, the scale is that of a rank's mean loss. What the later passes will count is not known yet, so the
// first stands for them. The update divides by the same factor, so an estimate costs no accuracy.
double ModuleStep::backward_factor(double count_of_first_pass) const {
  if (parts_.scaler == nullptr) return 1;
  double examples = 0;
  for (const NamedBatch& pass : passes_) examples += static_cast<double>(pass.size);
  const double count = parts_.replicas.mean(count_of_first_pass * examples / static_cast<double>(passes_.front().size));
  return parts_.scaler->scale() / (count > 0 ? count : 1);
}

Loss ModuleStep::summed_loss(const LossFunction& loss, const NamedBatch& pass, std::int64_t offset) {
  seed_generators(parts_.device, mix(parts_.seed, RandomUse::pass, number(), losses_, offset));
  std::optional<Loss> given;
  pass_ = &pass;
  blame_failure(node_, at_step(number()), [&] {
    const Autocast autocast(parts_.device, parts_.dtype);
    given = loss(pass);
  });
  pass_ = nullptr;
  if (!given->value.defined()) throw Error("the loss is an undefined tensor");
  if (given->value.numel() != 1) {
    throw Error(fmt::format("the loss must be one number, and has the shape {}", given->value.sizes().vec()));
  }
  const at::Tensor value = at_least_float32(given->value.squeeze());
  return given->count ? Loss(value, *given->count) : Loss(value.mul(pass.size), static_cast<double>(pass.size));
}

// The gradients and the count are both averaged over the ranks, so their quotient equals that of their sums.
std::optional<double> ModuleStep::update(std::span<Optimizers::Named> optimizers,
                                         const std::vector<at::Tensor>& gradients, double undivided_norm,
                                         double divisor) {
  const c10::NoGradGuard no_grad;
  const double norm = undivided_norm / divisor;
  if (!gradients.empty()) {
    if (parts_.scaler != nullptr && !std::isfinite(norm)) {
      parts_.scaler->note_overflow();
      return std::nullopt;
    }
    const double clip = parts_.clip_norm ? std::min(1.0, *parts_.clip_norm / (norm + 1e-6)) : 1;  // As in PyTorch.
    at::_foreach_mul_(gradients, clip / divisor);
  }
  for (Optimizers::Named& optimizer : optimizers) {
    const ParameterGroups::Pace pace = pace_at(*optimizer.scheduler, *position_);
    blame_failure(optimizer.node, at_step(number()), [&] { optimizer.updater.update(pace); });
    optimizer.updater.share_updated();
  }
  return norm;
}

void ModuleStep::report_unused(std::span<const Optimizers::Named> optimizers) {
  std::vector<std::string> names;
  bool has_gradient = false;
  for (const Optimizers::Named& optimizer : optimizers) {
    for (const ModuleParameter& parameter : optimizer.updater.parameters()) {
      if (!parameter.tensor.requires_grad()) continue;
      has_gradient = has_gradient || parameter.tensor.grad().defined();
      if (parameter.tensor.grad().defined() || !reported_unused_.insert(parameter.name()).second) continue;
      names.push_back(parameter.name());
    }
  }
  // Later on, a batch that needs no parameter must not end a long run.
  if (!has_gradient && number() == 1) {
    if (parameters_of(*parts_.network.module()).empty()) {
      throw Error(Diagnostic{.message = "the module has no parameters to train",
                             .notes = {"in C++ they need register_module or register_parameter; in a script, "
                                       "torch.jit.freeze turns them into constants"}});
    }
    throw Error(Diagnostic{.message = "the loss depends on none of the parameters that it should train",
                           .notes = {"look for a detach, a NoGradGuard, or a submodule without register_module"}});
  }
  if (names.empty()) return;
  warn_once(parts_.job, fmt::format("At step {} these parameters got no gradient, and were left alone: {}", number(),
                                    fmt::join(names, ", ")));
}

void ModuleStep::report_unregistered() const {
  const std::vector<std::string> shapes = leaves_.outside(*parts_.network.module());
  if (shapes.empty()) return;
  warn_once(parts_.job,
            fmt::format("The loss depends on tensors that require a gradient but are not the module's, so they "
                        "are neither trained nor saved; is a register_module or register_parameter "
                        "missing? Their shapes: {}",
                        fmt::join(shapes, ", ")));
}

const Objective& ModuleStep::objective_for(const at::Tensor& targets) {
  static const auto for_numbers = default_objective({.task = Task::regression});
  static const auto for_classes = default_objective({.task = Task::classification});
  if (parts_.objective != nullptr) return *parts_.objective;
  return targets.is_floating_point() ? *for_numbers : *for_classes;
}

Loss ModuleStep::score(const at::Tensor& outputs, const at::Tensor& targets) {
  has_scored_ = true;
  const Objective& objective = objective_for(targets);
  const Autocast off(parts_.device, c10::kFloat);
  const at::Tensor precise = at_least_float32(outputs);
  measure("", precise, targets);
  const Objective::Sums sums = objective.score(precise, targets);
  const std::vector<std::string> names = objective.statistics();
  if (sums.statistics.size() != names.size()) {
    throw Error(fmt::format("the objective names {} statistics, but gave {}", names.size(), sums.statistics.size()));
  }
  std::vector<at::Tensor> unread = sums.statistics;
  unread.push_back(sums.count);
  const std::vector<double> values = read_together(unread);
  if (values.size() != unread.size()) throw Error("the objective's count and statistics must be one number each");
  for (std::size_t i = 0; i < names.size(); ++i) tally_->add(names[i], values[i], values.back());
  return {sums.loss, values.back()};
}

void ModuleStep::measure(std::string_view metric, const at::Tensor& outputs, const at::Tensor& targets) {
  const Autocast off(parts_.device, c10::kFloat);
  const bool are_floats = outputs.defined() && outputs.is_floating_point();
  parts_.measurements.add(metric, are_floats ? at_least_float32(outputs) : outputs, targets);
}

void ModuleStep::log(const std::string& name, double value) {
  bool is_taken = name.empty() || name == "step" || name == "epoch";
  for (const char* metric : {"loss", "gradient_norm", "lr"}) {
    const auto reports_it = [&](const Optimizers::Named& each) { return name == metric_of(each.name, metric); };
    is_taken = is_taken || name == metric || std::ranges::any_of(parts_.optimizers.select(""), reports_it);
  }
  if (is_taken) throw Error(fmt::format("cannot log '{}': the trainer keeps that name for itself", name));
  double examples = 0;
  for (const NamedBatch& pass : passes_)
    examples += pass_ == nullptr || pass_ == &pass ? static_cast<double>(pass.size) : 0;
  tally_->add(name, value * examples, examples);
}

}  // namespace ladon::train
