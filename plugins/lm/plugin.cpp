#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/plugin.h>

#include "plugins/lm/llama.h"
#include "plugins/lm/model_files.h"
#include "plugins/lm/tokenizer_json.h"

namespace ladon::lm {
namespace {

struct SourceOptions {
  std::string name;
  std::optional<std::string> revision;
};

void describe(Fields& field, SourceOptions& options) {
  field("name", options.name)
      .alias("pretrained_model_name_or_path")
      .help("A folder in Hugging Face's layout, or a model on the hub")
      .required();
  field("revision", options.revision).help("A branch, tag or commit on the hub; null: main");
}

struct ModelOptions {
  SourceOptions source;
  std::optional<RopeScaling> rope_scaling;
};

void describe(Fields& field, ModelOptions& options) {
  describe(field, options.source);
  field("rope_scaling", options.rope_scaling).help("Replaces the model's own; null keeps it");
}

// Whatever is wrong with a model's files, the config's part in it is the name.
template <class Open>
auto blaming_name(const SourceOptions& source, const Open& open) {
  try {
    return open(std::make_shared<ModelFiles>(source.name, source.revision));
  } catch (const ConfigError&) {
    throw;  // It already points into one of those files.
  } catch (const Error& error) {
    throw ArgumentError("name", error.diagnostic().message, error.diagnostic().notes);
  }
}

std::shared_ptr<LanguageModel> open_model(const ModelOptions& options) {
  return blaming_name(options.source, [&](const std::shared_ptr<ModelFiles>& files) {
    const Config json(load(files->get("config.json")));
    if (const auto type = json.get<std::string>("model_type"); type != "llama") {
      throw Error(fmt::format("the architecture '{}' is not supported; llama is", type));
    }
    LlamaConfig config = read_llama_config(json, options.rope_scaling);
    if (const auto generation = files->find("generation_config.json")) {
      for (const Token token : read_eos_tokens(Config(load(*generation)))) config.eos.push_back(token);
    }
    if (files->is_local()) files->weights();  // Looking for them costs nothing here.

    return std::make_shared<Llama>(std::move(config), [files] {
      Tensors weights;
      for (const std::filesystem::path& shard : files->weights()) weights.merge(read_safetensors(shard));
      return weights;
    });
  });
}

std::shared_ptr<Tokenizer> open_tokenizer(const SourceOptions& options) {
  return blaming_name(options, [](const std::shared_ptr<ModelFiles>& files) {
    const std::filesystem::path definition = files->get("tokenizer.json");
    return read_tokenizer(definition, files->find("tokenizer_config.json"));
  });
}

}  // namespace
}  // namespace ladon::lm

LADON_PLUGIN(registry) {
  registry.add("ladon.lm.PretrainedModel", ladon::lm::open_model)
      .alias("utils_hydra.AutoModelForCausalLM.from_pretrained")
      .help("A language model from a folder or the Hugging Face hub");
  registry.add("ladon.lm.PretrainedTokenizer", ladon::lm::open_tokenizer)
      .alias("utils_hydra.AutoTokenizer.from_pretrained")
      .help("A model's tokenizer.json, from a folder or the Hugging Face hub");
}
