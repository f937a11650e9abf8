#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/log.h>
#include <ladon/plugin.h>

#include "plugins/hub/model_files.h"
#include "plugins/lm/models/architectures/table.h"
#include "plugins/lm/models/cached_model.h"
#include "plugins/lm/models/config_json.h"
#include "plugins/lm/models/new_models.h"
#include "plugins/lm/models/trainable_model.h"
#include "plugins/lm/tokenizer/tokenizer_json.h"

namespace ladon::lm {
namespace {

using hub::ModelFiles;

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

// Opens a model's files, and reports an Error from them at the argument `name`.
template <class Open>
auto blaming_name(const SourceOptions& source, const Open& open) {
  try {
    return open(std::make_shared<ModelFiles>(source.name, source.revision));
  } catch (const ConfigError&) {
    throw;  // It already points into one of those files.
  } catch (const hub::http::TransientFailure&) {
    throw;  // A restart may get through.
  } catch (const Error& error) {
    throw ArgumentError("name", error.diagnostic().message, error.diagnostic().notes);
  }
}

Tensors read_weights(ModelFiles& files, const Layout& layout) {
  Tensors stored;
  for (const std::filesystem::path& shard : files.weights()) {
    Tensors part = read_safetensors(shard);
    stored.merge(part);
    if (!part.empty())
      throw Error(fmt::format("'{}' is in {} and in another shard", part.begin()->first, shard.string()));
  }
  try {
    return from_stored(layout, std::move(stored));
  } catch (const Error& error) {
    throw Error(fmt::format("the model's weights do not fit its config.json: {}", error.diagnostic().message));
  }
}

std::shared_ptr<LanguageModel> open_model(const ModelOptions& options) {
  return blaming_name(options.source, [&](const std::shared_ptr<ModelFiles>& files) {
    const auto architecture = read_architecture(Config(load(files->get("config.json"))), options.rope_scaling);
    ModelInfo info = architecture->info();
    if (const auto generation = files->find("generation_config.json")) {
      for (const Token token : read_eos_tokens(Config(load(*generation)))) info.eos.push_back(token);
    }
    if (files->is_local()) files->weights();  // Reports missing weights early, since that needs no download.
    return std::make_shared<CachedModel>(architecture, std::move(info),
                                         [=] { return read_weights(*files, architecture->layout()); });
  });
}

struct FineTuneOptions {
  SourceOptions source;
  std::optional<double> dropout;
};

void describe(Fields& field, FineTuneOptions& options) {
  describe(field, options.source);
  field("dropout", options.dropout).help("Replaces the model's own rates; null keeps them").min(0).max(1);
}

// A smaller vocabulary fits the model's shapes, so nothing else would show that its tokens mean other words.
void warn_of_other_tokenizer(ModelFiles& files, const std::string& name, const train::DataInfo& data) {
  const auto used = data.files.find("tokenizer.json");
  const auto own = used == data.files.end() ? std::nullopt : files.find("tokenizer.json");
  if (!own) return;
  const auto vocabulary = [](const std::string& definition) {
    const auto json = nlohmann::json::parse(definition, nullptr, /*allow_exceptions=*/false);
    const nlohmann::json::json_pointer place("/model/vocab");
    return json.contains(place) ? json[place] : nlohmann::json();
  };
  if (const std::string text = read_file(*own); text == used->second || vocabulary(text) == vocabulary(used->second))
    return;
  log::warn(
      fmt::format("The data's tokenizer is not that of {0}; data.tokenizer.name={0} gives it the model's own", name));
}

std::shared_ptr<train::Model> open_for_training(const FineTuneOptions& options) {
  return blaming_name(options.source, [&](const std::shared_ptr<ModelFiles>& files) {
    Value config = load(files->get("config.json"));
    read_architecture(Config(config), std::nullopt);  // Refuses an unsupported model before the data is loaded.
    if (options.dropout) set_dropout(config, *options.dropout);

    TrainableModel::Source source;
    source.config = [config, files, name = options.source.name](const train::DataInfo& data) {
      warn_of_other_tokenizer(*files, name, data);
      return config;
    };
    const std::string& name = options.source.name;
    source.origin =
        train::ModelName{files->is_local() ? std::filesystem::canonical(name).string() : name, options.source.revision};
    source.weights = [files](const Layout& layout) { return read_weights(*files, layout); };
    if (const auto file = files->find("generation_config.json")) source.files[file->filename()] = read_file(*file);
    return std::make_shared<TrainableModel>(std::move(source));
  });
}

std::shared_ptr<Tokenizer> open_tokenizer(const SourceOptions& options) {
  return blaming_name(options, [](const std::shared_ptr<ModelFiles>& files) {
    return read_tokenizer(files->get("tokenizer.json"), [files](const std::string& name) { return files->find(name); });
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
  registry.add("ladon.lm.FineTune", ladon::lm::open_for_training)
      .help("A language model to train further, from a folder or the Hugging Face hub");
  ladon::lm::add_new_models(registry);
}
