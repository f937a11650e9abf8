#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <ladon/train/data.h>

namespace ladon::train {

/// One link in a model's chain, and the unit in which a pipeline divides it.
struct Layer {
  struct Weight {
    std::string name;  ///< Layers that name the same weight share it.
    std::vector<std::int64_t> shape;
  };

  std::vector<Weight> weights;
  /// A function of its arguments and of libtorch's generator, and of nothing else: the trainer may call it again for
  /// the same input, or with older weights. The weights come in the order above, cast to the type that the run
  /// computes in, and each must affect the result.
  std::function<at::Tensor(const at::Tensor& input, std::span<const at::Tensor> weights, bool training)> forward;
};

/// The structure of a network. The trainer holds the weights, in float32.
class Model {
 public:
  virtual ~Model() = default;

  /// Called once, before the other functions. Throws Error if the model cannot learn this kind of data.
  virtual std::vector<Layer> layers(const DataInfo& data) = 0;
  /// Pretrained weights, or new ones from libtorch's generator, which is then seeded alike in all ranks. It is not
  /// called for a run that starts from a checkpoint.
  virtual Tensors initial_weights() const = 0;

  /// Convert between the layers' weights and the tensors of model.safetensors, where the two differ.
  virtual Tensors to_stored(Tensors weights) const { return weights; }
  virtual Tensors from_stored(Tensors stored) const { return stored; }
  /// Files by name that belong beside model.safetensors, such as config.json.
  virtual std::map<std::string, std::string> files() const { return {}; }
};

}  // namespace ladon::train
