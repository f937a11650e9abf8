#pragma once

#include <functional>
#include <map>
#include <string>

#include <ladon/train/model.h>
#include <ladon/value.h>

#include "plugins/lm/models/architecture.h"
#include "plugins/train/tuning/tunable.h"

namespace ladon::lm {

/// An architecture as the trainer's chain of layers: the embedding, each block, and the output. Its checkpoints are
/// models in Hugging Face's layout.
class TrainableModel final : public train::Model, public train::Tunable {
 public:
  struct Source {
    /// Gives config.json. A new model takes its vocabulary from the data.
    std::function<Value(const train::DataInfo&)> config;
    /// Gives the weights of a layout. Without it they are drawn at random.
    std::function<Tensors(const Layout&)> weights;
    std::map<std::string, std::string> files;  ///< Other files for the checkpoint, such as generation_config.json.
    std::optional<train::ModelName> origin;
  };

  explicit TrainableModel(Source source) : source_(std::move(source)) {}

  std::vector<train::Layer> layers(const train::DataInfo& data) override;
  Tensors initial_weights() const override;
  Tensors to_stored(Tensors weights) const override { return lm::to_stored(layout_, weights); }
  Tensors from_stored(Tensors stored) const override;
  std::map<std::string, std::string> files() const override { return source_.files; }

  std::vector<Piece> pieces() const override;
  at::Tensor with_hook(const Hook& hook, const std::function<at::Tensor()>& forward) const override;
  std::optional<train::ModelName> origin() const override { return source_.origin; }

 private:
  void check_fit(const train::DataInfo& data) const;
  /// The positions of a sequence of this many tokens. The last result is cached, since every layer asks for it.
  const Positions& positions(std::int64_t tokens, const at::Tensor& like);

  Source source_;
  std::shared_ptr<const Architecture> architecture_;
  Layout layout_;
  Positions positions_;
  std::tuple<std::int64_t, c10::ScalarType> positions_for_;
};

}  // namespace ladon::lm
