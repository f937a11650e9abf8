#include <algorithm>
#include <cmath>
#include <span>

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/full.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <fmt/format.h>

#include <ladon/memory/deep_policy.h>

#include "plugins/lm/kernels/cpu_attention.h"
#include "plugins/memory/policy/shared_options.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

// An affine map whose weights are a slice of the parameters: a row-major [inputs, outputs] matrix, then the bias.
struct Affine {
  std::int64_t inputs;
  std::int64_t outputs;
  bool bias;

  std::int64_t parameter_count() const { return (inputs + (bias ? 1 : 0)) * outputs; }

  // Takes the map's slice off the front of `parameters`.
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

enum class Mask : std::uint8_t { backward, forward };

void describe(Choices<Mask>& choice) {
  choice("backward", Mask::backward);
  choice("forward", Mask::forward);
}

struct AttentionParams {
  std::optional<std::int64_t> inputs;
  std::optional<std::int64_t> outputs;
  std::int64_t hidden = 32;
  std::int64_t heads = 1;
  std::optional<Mask> mask = Mask::backward;
  bool bias = true;
};

void describe(Fields& field, AttentionParams& params) {
  field("hidden_dim", params.hidden).help("The size of queries, keys and values").min(1);
  field("bias", params.bias).help("Both projections have a bias");
  field("input_dim", params.inputs).help("null: inferred");
  field("output_dim", params.outputs).help("null: inferred");
  field("num_heads", params.heads).help("The heads that share hidden_dim").min(1);
  field("masking_strategy", params.mask)
      .help("backward: a slot sees itself and newer slots; forward: older; null: all");
  field.only("use_rope", {false}, "the scorer knows positions through the recency features alone");
  field.idle("rope_theta", "the scorer uses no RoPE");
  field.idle("max_position_id", "the scorer uses no RoPE");
  field.check([&params] {
    if (params.hidden % params.heads == 0) return;
    throw ArgumentError("num_heads", fmt::format("must divide hidden_dim, which is {}", params.hidden));
  });
}

// The slots attend to each other. Under the backward mask an old token can learn that it has been superseded.
class Attention final : public ScoringLayer {
 public:
  struct Options {
    AttentionParams params;
  };

  explicit Attention(const Options& options) : params_(options.params) {}

  std::int64_t parameter_count(std::int64_t inputs, std::int64_t outputs) const override {
    check_size("input_dim", params_.inputs, inputs);
    check_size("output_dim", params_.outputs, outputs);
    return project_in(inputs).parameter_count() + project_out(outputs).parameter_count();
  }

  // With the slots reversed the backward mask is the causal one, and the fused kernel stores no slots x slots matrix.
  at::Tensor forward(const at::Tensor& rows, std::int64_t outputs, at::Tensor& parameters) const override {
    const auto ordered = [&](const at::Tensor& slots) {
      return params_.mask == Mask::backward ? slots.flip(1) : slots;
    };
    const at::Tensor projected = project_in(rows.size(2)).apply(ordered(rows), parameters);
    const std::int64_t size = params_.hidden / params_.heads;
    at::Tensor heads = projected.unflatten(2, {3 * params_.heads, size});
    // A GPU's fused kernel takes only multiples of four, and zeros change no product.
    if (!heads.is_cpu() && size % 4 != 0) heads = at::constant_pad_nd(heads, {0, 4 - size % 4});
    const at::Tensor mixed = attend(heads.transpose(1, 2).chunk(3, 1), size);
    return project_out(outputs).apply(ordered(mixed.narrow(3, 0, size).transpose(1, 2).flatten(2)), parameters);
  }

 private:
  // The queries, keys and values are each [KV heads, heads, slots, at least `size`].
  at::Tensor attend(const std::vector<at::Tensor>& qkv, std::int64_t size) const {
    if (params_.mask && qkv[0].is_cpu() && qkv[0].scalar_type() == at::kFloat) {
      return lm::attend_on_cpu(qkv[0].flatten(0, 1), qkv[1].flatten(0, 1), qkv[2].flatten(0, 1),
                               /*wants_weights=*/false)
          .mixed.unflatten(0, {-1, params_.heads});
    }
    return at::scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], /*attn_mask=*/std::nullopt, /*dropout_p=*/0,
                                            /*is_causal=*/params_.mask.has_value(), /*scale=*/1 / std::sqrt(size));
  }

  Affine project_in(std::int64_t inputs) const { return {inputs, 3 * params_.hidden, params_.bias}; }
  Affine project_out(std::int64_t outputs) const { return {params_.hidden, outputs, params_.bias}; }

  AttentionParams params_;
};

void describe(Fields& field, Attention::Options& options) {
  field("attention_params", options.params).help("The layer's sizes");
}

enum class Activation : std::uint8_t { relu, tanh };

void describe(Choices<Activation>& choice) {
  choice("relu", Activation::relu);
  choice("tanh", Activation::tanh);
}

// Maps each slot's features by themselves. At depth 1 it is one affine map.
class Mlp final : public ScoringLayer {
 public:
  struct Options {
    std::optional<std::int64_t> inputs;
    std::optional<std::int64_t> hidden;
    std::optional<std::int64_t> outputs;
    std::int64_t depth = 1;
    bool bias = true;
    Activation activation = Activation::relu;
    bool residual = true;
    bool residual_first = false;
  };

  explicit Mlp(const Options& options) : options_(options) {}

  std::int64_t parameter_count(std::int64_t inputs, std::int64_t outputs) const override {
    check_size("input_features", options_.inputs, inputs);
    check_size("output_features", options_.outputs, outputs);
    if (options_.depth > 1 && options_.residual_first) {
      check_size("with residual_first, hidden_features", options_.hidden, inputs);
    }
    std::int64_t count = 0;
    for (std::int64_t i = 0; i < options_.depth; ++i) count += map(i, inputs, outputs).parameter_count();
    return count;
  }

  at::Tensor forward(const at::Tensor& rows, std::int64_t outputs, at::Tensor& parameters) const override {
    at::Tensor hidden = rows;
    for (std::int64_t i = 0; i + 1 < options_.depth; ++i) {
      at::Tensor next = map(i, rows.size(2), outputs).apply(hidden, parameters);
      next = options_.activation == Activation::relu ? next.relu_() : next.tanh_();
      hidden = (i == 0 ? options_.residual_first : options_.residual) ? next.add_(hidden) : next;
    }
    return map(options_.depth - 1, rows.size(2), outputs).apply(hidden, parameters);
  }

 private:
  Affine map(std::int64_t i, std::int64_t inputs, std::int64_t outputs) const {
    const std::int64_t hidden = options_.hidden.value_or(inputs);
    return {i == 0 ? inputs : hidden, i + 1 == options_.depth ? outputs : hidden, options_.bias};
  }

  Options options_;
};

void describe_hidden_layers(Fields& field, Mlp::Options& options) {
  field("hidden_depth", options.depth).help("The number of affine maps; 1 leaves no hidden layer").min(1).max(100);
  field("hidden_features", options.hidden).help("The size of each hidden layer; null: the input's").min(1);
  field("bias", options.bias).help("Each map has a bias");
  field("non_linearity", options.activation).help("What follows each map but the last");
  field("residual", options.residual).help("Each hidden layer but the first adds its input");
  field("residual_first", options.residual_first).help("The first hidden layer adds its input");
}

void describe(Fields& field, Mlp::Options& options) {
  describe_hidden_layers(field, options);
  field("input_features", options.inputs).help("null: inferred");
  field("output_features", options.outputs).help("null: inferred");
}

// Each layer but the last adjusts the features, as x (1 + gate) + shift or as x + shift. The last gives the score.
class LayeredScoring final : public ScoringNetwork {
 public:
  struct Options {
    std::vector<std::shared_ptr<ScoringLayer>> layers;
    bool gated = true;
    double initial_value = 0;
    std::optional<OutputParams> output;
    Sharing sharing;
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

  Sharing sharing() const override { return options_.sharing; }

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

void describe_any_scoring(Fields& field, LayeredScoring::Options& options) {
  field("initializer", options.initial_value).help("Every parameter's first value");
  field("output_params", options.output).help("Must ask for no reduction and no normalisation");
  describe_sharing(field, options.sharing);
}

void describe(Fields& field, LayeredScoring::Options& options) {
  field("layers", options.layers).alias("stateless_modules_list").help("The last one gives the score").required();
  field("mult", options.gated).help("The other layers scale the features as well as shift them");
  describe_any_scoring(field, options);
  field.only("residual", {true}, "a layer's output is always added to its input");
  field.only("mult_nonlinearity", {nullptr}, "the gate is linear");
}

struct MlpScoringOptions {
  Mlp::Options mlp;
  LayeredScoring::Options scoring;
};

void describe(Fields& field, MlpScoringOptions& options) {
  describe_hidden_layers(field, options.mlp);
  describe_any_scoring(field, options.scoring);
}

std::shared_ptr<ScoringNetwork> mlp_scoring(MlpScoringOptions options) {
  options.scoring.layers = {std::make_shared<Mlp>(options.mlp)};
  return std::make_shared<LayeredScoring>(std::move(options.scoring));
}

}  // namespace

void add_scoring(Registry& registry) {
  registry.add<ScoringNetwork, LayeredScoring>("ladon.memory.LayeredScoring")
      .alias("memory_policy.GeneralizedScoring")
      .help("Scores tokens with a stack of layers; backward attention and a linear map make BAM");
  registry.add("ladon.memory.MlpScoring", mlp_scoring)
      .alias("memory_policy.MLPScoring")
      .help("Scores each token by itself, with an MLP");
  registry.add<ScoringLayer, Attention>("ladon.memory.Attention")
      .alias("stateless_parallel_modules.StatelessAttention")
      .help("A scoring layer in which the tokens attend to each other");
  registry.add<AttentionParams>("ladon.memory.AttentionParams")
      .alias("stateless_parallel_modules.StatelessAttentionParams")
      .help("The sizes and the mask of ladon.memory.Attention");
  registry.add<ScoringLayer, Mlp>("ladon.memory.Mlp")
      .alias("stateless_parallel_modules.StatelessGeneralizedMLP")
      .help("A scoring layer that maps each token's features by themselves");
}

}  // namespace ladon::memory
