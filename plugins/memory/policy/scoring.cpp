#include <algorithm>
#include <span>

#include <ATen/ops/full.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <fmt/format.h>

#include <ladon/memory/deep_policy.h>

#include "plugins/memory/policy/shared_options.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

// An affine map whose weights are a stretch of the parameters: a row-major [inputs, outputs] matrix, then the bias.
struct Affine {
  std::int64_t inputs;
  std::int64_t outputs;
  bool bias;

  std::int64_t parameter_count() const { return (inputs + (bias ? 1 : 0)) * outputs; }

  // Removes its stretch from the front of `parameters`.
  at::Tensor apply(const at::Tensor& rows, at::Tensor& parameters) const {
    const at::Tensor own = parameters.narrow(0, 0, parameter_count()).view({-1, outputs});
    parameters = parameters.slice(0, parameter_count());
    const at::Tensor product = rows.matmul(own.narrow(0, 0, inputs));
    return bias ? product.add_(own[inputs]) : product;
  }
};

// One step of a scoring network. The network decides its sizes, and a config that states them must agree.
class ScoringLayer {
 public:
  virtual ~ScoringLayer() = default;

  virtual std::int64_t parameter_count(std::int64_t inputs, std::int64_t outputs) const = 0;
  // From [heads, slots, inputs] to [heads, slots, outputs]. Consumes the front of `parameters`.
  virtual at::Tensor forward(const at::Tensor& rows, std::int64_t outputs, at::Tensor& parameters) const = 0;
};

void check_size(std::string_view name, std::optional<std::int64_t> stated, std::int64_t needed) {
  if (stated && *stated != needed) throw Error(fmt::format("{} is {}, but must be {} or null", name, *stated, needed));
}

struct AttentionParams {
  std::optional<std::int64_t> inputs;
  std::optional<std::int64_t> outputs;
  std::int64_t hidden = 32;
  bool bias = true;
};

void describe(Fields& field, AttentionParams& params) {
  field("hidden_dim", params.hidden).help("The size of queries, keys and values").min(1);
  field("bias", params.bias).help("Both projections have a bias");
  field("input_dim", params.inputs).help("null: inferred");
  field("output_dim", params.outputs).help("null: inferred");
  field.only("num_heads", {1}, "the scorer's attention has one head");
  field.only("masking_strategy", {"backward"}, "a slot sees itself and the newer slots");
  field.only("use_rope", {false}, "the scorer knows positions through the recency features alone");
  field.idle("rope_theta", "the scorer uses no RoPE");
  field.idle("max_position_id", "the scorer uses no RoPE");
}

// Each slot attends to itself and to newer slots, so that an old token can learn that it has been superseded.
class BackwardAttention final : public ScoringLayer {
 public:
  struct Options {
    AttentionParams params;
  };

  explicit BackwardAttention(const Options& options) : params_(options.params) {}

  std::int64_t parameter_count(std::int64_t inputs, std::int64_t outputs) const override {
    check_size("input_dim", params_.inputs, inputs);
    check_size("output_dim", params_.outputs, outputs);
    return project_in(inputs).parameter_count() + project_out(outputs).parameter_count();
  }

  // With the slots reversed the mask is the causal one, and the fused kernel stores no slots x slots matrix.
  at::Tensor forward(const at::Tensor& rows, std::int64_t outputs, at::Tensor& parameters) const override {
    const auto qkv = project_in(rows.size(2)).apply(rows.flip(1), parameters).unsqueeze(0).chunk(3, 3);
    const at::Tensor mixed = at::scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], /*attn_mask=*/std::nullopt,
                                                              /*dropout_p=*/0, /*is_causal=*/true);
    return project_out(outputs).apply(mixed.squeeze(0).flip(1), parameters);
  }

 private:
  Affine project_in(std::int64_t inputs) const { return {inputs, 3 * params_.hidden, params_.bias}; }
  Affine project_out(std::int64_t outputs) const { return {params_.hidden, outputs, params_.bias}; }

  AttentionParams params_;
};

void describe(Fields& field, BackwardAttention::Options& options) {
  field("attention_params", options.params).help("The layer's sizes");
}

class Linear final : public ScoringLayer {
 public:
  struct Options {
    std::optional<std::int64_t> inputs;
    std::optional<std::int64_t> outputs;
    bool bias = true;
  };

  explicit Linear(const Options& options) : options_(options) {}

  std::int64_t parameter_count(std::int64_t inputs, std::int64_t outputs) const override {
    check_size("input_features", options_.inputs, inputs);
    check_size("output_features", options_.outputs, outputs);
    return Affine{inputs, outputs, options_.bias}.parameter_count();
  }

  at::Tensor forward(const at::Tensor& rows, std::int64_t outputs, at::Tensor& parameters) const override {
    return Affine{rows.size(2), outputs, options_.bias}.apply(rows, parameters);
  }

 private:
  Options options_;
};

void describe(Fields& field, Linear::Options& options) {
  field("bias", options.bias).help("The map has a bias");
  field("input_features", options.inputs).help("null: inferred");
  field("output_features", options.outputs).help("null: inferred");
  field.only("hidden_depth", {1}, "the layer is one linear map");
  for (const char* name : {"hidden_features", "non_linearity", "residual", "residual_first"}) {
    field.idle(name, "one linear map has no hidden layer");
  }
}

// Each layer but the last adjusts the features, as x (1 + gate) + shift or as x + shift. The last gives the score.
class LayeredScoring final : public ScoringNetwork {
 public:
  struct Options {
    std::vector<std::shared_ptr<ScoringLayer>> layers;
    bool gated = true;
    double initial_value = 0;
    std::optional<OutputParams> output;
  };

  explicit LayeredScoring(Options options) : options_(std::move(options)) {
    if (options_.layers.empty() || std::ranges::count(options_.layers, nullptr) > 0) {
      throw ArgumentError("layers", "expected at least one layer, and no null");
    }
    if (options_.output && (options_.output->reduction || options_.output->normalize)) {
      throw ArgumentError("output_params", "scores are neither averaged nor normalised",
                          {"set its reduction_mode to null and its online_output_normalization to false"});
    }
  }

  at::Tensor initial_parameters(std::int64_t features) const override {
    std::int64_t count = options_.layers.back()->parameter_count(features, 1);
    for (const auto& layer : inner_layers()) count += layer->parameter_count(features, inner_outputs(features));
    return at::full({count}, options_.initial_value, at::kFloat);
  }

  at::Tensor score(const at::Tensor& features, const at::Tensor& parameters) const override {
    const std::int64_t size = features.size(2);
    at::Tensor unused = parameters;
    at::Tensor rows = features;
    for (const auto& layer : inner_layers()) {
      const at::Tensor change = layer->forward(rows, inner_outputs(size), unused);
      if (options_.gated) rows = rows.addcmul(rows, change.narrow(2, size, size));
      rows = rows.add(change.narrow(2, 0, size));
    }
    return options_.layers.back()->forward(rows, 1, unused).squeeze(2);
  }

 private:
  std::span<const std::shared_ptr<ScoringLayer>> inner_layers() const {
    return std::span(options_.layers).first(options_.layers.size() - 1);
  }
  std::int64_t inner_outputs(std::int64_t features) const { return options_.gated ? 2 * features : features; }

  Options options_;
};

void describe(Fields& field, LayeredScoring::Options& options) {
  field("layers", options.layers).alias("stateless_modules_list").help("The last one gives the score").required();
  field("mult", options.gated).help("The other layers scale the features as well as shift them");
  field("initializer", options.initial_value).help("Every parameter's first value");
  field("output_params", options.output).help("Must ask for no reduction and no normalisation");
  field.only("residual", {true}, "a layer's output is always added to its input");
  field.only("mult_nonlinearity", {nullptr}, "the gate is linear");
  describe_parameter_sharing(field);
}

}  // namespace

void add_scoring(Registry& registry) {
  registry.add<ScoringNetwork, LayeredScoring>("ladon.memory.LayeredScoring")
      .alias("memory_policy.GeneralizedScoring")
      .help("Scores tokens with a stack of layers; backward attention and a linear map make BAM");
  registry.add<ScoringLayer, BackwardAttention>("ladon.memory.BackwardAttention")
      .alias("stateless_parallel_modules.StatelessAttention")
      .help("A scoring layer in which each token attends to the newer ones");
  registry.add<AttentionParams>("ladon.memory.AttentionParams")
      .alias("stateless_parallel_modules.StatelessAttentionParams")
      .help("The sizes of a BackwardAttention");
  registry.add<ScoringLayer, Linear>("ladon.memory.Linear")
      .alias("stateless_parallel_modules.StatelessGeneralizedMLP")
      .help("A scoring layer that maps each token's features by themselves");
}

}  // namespace ladon::memory
