#include "plugins/lm/models/new_models.h"

#include <fmt/format.h>

#include "plugins/lm/models/trainable_model.h"

namespace ladon::lm {
namespace {

struct Sizes {
  int layers = 2;
  int hidden_size = 64;
  int heads = 4;
  std::optional<int> inner_size;
  std::optional<int> positions;
  bool tied_embeddings = true;
  double dropout = 0;
  double initial_deviation = 0.02;

  int inner() const { return inner_size.value_or(4 * hidden_size); }
};

void describe(Fields& field, Sizes& sizes) {
  field("layers", sizes.layers).help("Transformer blocks").min(1);
  field("hidden_size", sizes.hidden_size).help("Values per token").min(1).max(1 << 20);
  field("heads", sizes.heads).help("Attention heads").min(1);
  field("inner_size", sizes.inner_size).help("The width of a block's MLP; null: four times hidden_size").min(1);
  field("positions", sizes.positions).help("The longest sequence; null: the data's context_length").min(1);
  field("tied_embeddings", sizes.tied_embeddings).help("The output layer uses the embedding's matrix");
  field("dropout", sizes.dropout).help("The share of values that training zeroes").min(0).max(1);
  field("initial_deviation", sizes.initial_deviation).help("The standard deviation of new weights").min(0);
}

void require_divisor(const char* argument, int divisor, const char* other, int multiple) {
  if (multiple % divisor != 0)
    throw ArgumentError(argument, fmt::format("must divide {}, which is {}", other, multiple));
}

// Completes `config` with the keys that the architectures share, and with those that depend on the data.
std::shared_ptr<train::Model> new_model(const Sizes& sizes, const Map& config, const char* positions_key) {
  TrainableModel::Source source;
  source.config = [=](const train::DataInfo& data) {
    Map whole = config;
    whole.set("vocab_size", data.outputs);
    whole.set(positions_key, sizes.positions ? *sizes.positions : data.inputs);
    whole.set("tie_word_embeddings", sizes.tied_embeddings);
    whole.set("initializer_range", sizes.initial_deviation);
    whole.set("bos_token_id", Codec<std::optional<Token>>::write(data.bos));
    whole.set("eos_token_id", Codec<std::optional<Token>>::write(data.eos));
    return whole;
  };
  return std::make_shared<TrainableModel>(std::move(source));
}

struct Gpt2Options {
  Sizes sizes;
};

void describe(Fields& field, Gpt2Options& options) {
  describe(field, options.sizes);
  field.check([&sizes = options.sizes] { require_divisor("heads", sizes.heads, "hidden_size", sizes.hidden_size); });
}

std::shared_ptr<train::Model> new_gpt2(const Gpt2Options& options) {
  const Sizes& sizes = options.sizes;
  const Map config{{"architectures", List{"GPT2LMHeadModel"}},
                   {"model_type", "gpt2"},
                   {"n_layer", sizes.layers},
                   {"n_embd", sizes.hidden_size},
                   {"n_head", sizes.heads},
                   {"n_inner", sizes.inner()},
                   {"activation_function", "gelu_new"},
                   {"layer_norm_epsilon", 1e-5},
                   {"embd_pdrop", sizes.dropout},
                   {"attn_pdrop", sizes.dropout},
                   {"resid_pdrop", sizes.dropout}};
  return new_model(sizes, config, "n_positions");
}

struct LlamaOptions {
  Sizes sizes;
  std::optional<int> kv_heads;
  std::optional<int> head_size;
  double rope_theta = 10000;

  int head() const { return head_size.value_or(sizes.hidden_size / sizes.heads); }
};

void describe(Fields& field, LlamaOptions& options) {
  describe(field, options.sizes);
  field("kv_heads", options.kv_heads).help("Heads of keys and values; null: as many as heads").min(1);
  field("head_size", options.head_size).help("Values per head; null: hidden_size divided by heads").min(2);
  field("rope_theta", options.rope_theta).help("The base of the rotary embedding").min(1);
  field.check([&options] {
    require_divisor("heads", options.sizes.heads, "hidden_size", options.sizes.hidden_size);
    require_divisor("kv_heads", options.kv_heads.value_or(1), "heads", options.sizes.heads);
    if (options.head() % 2 != 0) {
      throw ArgumentError(options.head_size ? "head_size" : "heads",
                          fmt::format("a head has {} values, and the rotary embedding needs pairs", options.head()));
    }
  });
}

std::shared_ptr<train::Model> new_llama(const LlamaOptions& options) {
  const Sizes& sizes = options.sizes;
  const Map config{{"architectures", List{"LlamaForCausalLM"}},
                   {"model_type", "llama"},
                   {"num_hidden_layers", sizes.layers},
                   {"hidden_size", sizes.hidden_size},
                   {"num_attention_heads", sizes.heads},
                   {"num_key_value_heads", options.kv_heads.value_or(sizes.heads)},
                   {"head_dim", options.head()},
                   {"intermediate_size", sizes.inner()},
                   {"hidden_act", "silu"},
                   {"rms_norm_eps", 1e-6},
                   {"rope_theta", options.rope_theta},
                   {"attention_dropout", sizes.dropout}};
  return new_model(sizes, config, "max_position_embeddings");
}

}  // namespace

void add_new_models(Registry& registry) {
  registry.add("ladon.lm.Llama", new_llama).help("A Llama to train from scratch");
  registry.add("ladon.lm.Gpt2", new_gpt2).help("A GPT-2 to train from scratch");
}

}  // namespace ladon::lm
