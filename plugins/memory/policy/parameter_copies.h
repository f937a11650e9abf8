#pragma once

#include <ladon/memory/deep_policy.h>

namespace ladon::memory {

/// The values at the relative depth of `layer`, between the nearest two of `rows`, which stand at even depths from the
/// first layer to the last.
at::Tensor at_depth(const at::Tensor& rows, int layer, int layers);

/// One part's parameters, with a copy for each layer or head that has its own. They are stored as [layers, heads, n].
class ParameterCopies {
 public:
  ParameterCopies() = default;
  /// With `depths` above 1, that many copies stand in for one per layer, unless the part is shared.
  ParameterCopies(at::Tensor initial, Sharing own, Sharing policy, int depths = 1);

  void fit(const lm::ModelInfo& model);

  bool is_shared() const { return !per_layer_ && !per_head_ && depths_ == 1; }
  std::int64_t size() const { return rows() * heads() * initial_.numel(); }
  at::Tensor initial() const { return initial_.repeat({rows() * heads()}); }

  /// [heads, n] if each head has its own, and else [n].
  at::Tensor of_layer(const at::Tensor& all, int layer) const;

  /// Takes this part's parameters for a model of the shape `other` off the front of `all`, and gives them for the
  /// fitted model. Layers take those of the same relative depth. No head of one model corresponds to a head of another,
  /// so each takes the heads' mean.
  at::Tensor transfer(at::Tensor& all, const lm::ModelInfo& other) const;

 private:
  std::int64_t rows() const { return per_layer_ ? layers_ : depths_; }
  std::int64_t heads() const { return per_head_ ? kv_heads_ : 1; }

  at::Tensor initial_;
  bool per_layer_ = false;
  bool per_head_ = false;
  int depths_ = 1;
  int layers_ = 1;
  int kv_heads_ = 1;
};

/// A policy whose parameters can be carried from one model to another.
class Transferable {
 public:
  virtual ~Transferable() = default;

  /// From the parameters for a model of the shape `other` to those for the fitted model.
  virtual at::Tensor transfer(const at::Tensor& parameters, const lm::ModelInfo& other) const = 0;
};

}  // namespace ladon::memory
