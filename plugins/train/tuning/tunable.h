#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

namespace ladon::train {

/// A folder or a model on the hub, by the name that transformers would be given.
struct ModelName {
  std::string name;
  std::optional<std::string> revision;
};

/// What a language model tells the trainer beside its layers, so that `freeze` and LoRA can use transformers' names.
/// The functions are called after Model::layers.
class Tunable {
 public:
  /// A tensor of model.safetensors, as some rows of one of the layers' weights.
  struct Piece {
    std::string name;
    std::string weight;
    std::int64_t first_row = 0;
    std::vector<std::int64_t> shape;  ///< Within the weight, where a projection is [outputs, inputs].
    bool is_stored_transposed = false;
    bool is_projection = false;  ///< It is a matrix of a block, whose products a Hook sees.
  };

  /// May add to `product` in place. That is `rows` times the transpose of `matrix`, one of the layer's weights.
  using Hook = std::function<void(const at::Tensor& rows, const at::Tensor& matrix, const at::Tensor& product)>;

  virtual ~Tunable() = default;

  virtual std::vector<Piece> pieces() const = 0;
  /// Calls `forward`, and shows `hook` each projection that it computes.
  virtual at::Tensor with_hook(const Hook& hook, const std::function<at::Tensor()>& forward) const = 0;
  /// Where the initial weights come from, unless they are random.
  virtual std::optional<ModelName> origin() const = 0;
};

}  // namespace ladon::train
