#include "plugins/train/data/token_data.h"

#include <typeinfo>
#include <utility>

#include <fmt/format.h>

#include "core/process/descriptor.h"
#include "core/text/lines.h"
#include "plugins/digest/digest.h"
#include "plugins/train/data/token_cache.h"
#include "plugins/train/split_name.h"

namespace ladon::train {
namespace {

// Raise it when the same files, tokenizer and settings give another token file.
constexpr int token_file_version = 1;

class WholeTexts final : public lm::TokenStream {
 public:
  explicit WholeTexts(const lm::Tokenizer& tokenizer) : tokenizer_(tokenizer) {}

  void add(std::string_view piece, bool ends, lm::Tokens& tokens) override {
    text_ += piece;
    if (!ends) return;
    const lm::Tokens added = tokenizer_.encode(std::exchange(text_, {}));
    tokens.insert(tokens.end(), added.begin(), added.end());
  }

 private:
  const lm::Tokenizer& tokenizer_;
  std::string text_;
};

// The tokens give the text away, so a private text has private tokens.
Readers readers_of_tokens(const SourceFiles& files) {
  for (const auto& [split, file] : files.by_split()) {
    if (readers_of(file) == Readers::owner) return Readers::owner;
  }
  return Readers::anyone;
}

}  // namespace

void describe(Fields& field, TextOptions& options) {
  describe(field, options.files);
  field("tokenizer", options.tokenizer).help("What turns the text into tokens").required();
  field("context_length", options.context_length).help("The most tokens that the model reads in one example").min(1);
  field("add_bos_token", options.add_bos)
      .help("Texts begin with the tokenizer's BOS token; auto: where transformers adds it");
}

DataInfo TokenData::load(DataCache& cache) {
  text_.files.declare();
  const lm::Tokenizer& tokenizer = *text_.tokenizer;
  DataInfo info;
  info.task = Task::next_token;
  info.inputs = text_.context_length;
  info.outputs = tokenizer.vocabulary();
  info.bos = tokenizer.bos();
  info.eos = tokenizer.eos();
  info.files = tokenizer.files();

  List settings{recipe(), info.inputs, text_bos().value_or(-1), info.eos.value_or(-1)};
  for (const auto& [name, content] : info.files) settings.emplace_back(sha256(content));
  info.fingerprint = text_.files.fingerprint(settings);
  // It changes no plain text's tokens, so it is no part of their fingerprint.
  if (const std::optional<std::string> jinja = chat_template()) info.files["chat_template.jinja"] = *jinja;

  // A tokenizer with a stream promises that its files define it. Another may also depend on arguments, or on its code.
  TokenRecipe tokens{.key = sha256(fmt::format("tokens {} {}", token_file_version, info.fingerprint)),
                     .is_key_complete = tokenizer.stream() != nullptr,
                     .shape = {info.inputs, info.outputs},
                     .readers = readers_of_tokens(text_.files)};
  // One that wraps another may even have the same files.
  if (!tokens.is_key_complete) tokens.key = sha256(tokens.key + typeid(tokenizer).name());
  tokens.tokenize = [&](TokenWriter& writer) {
    try {
      for (const auto& [split, file] : text_.files.by_split()) tokenize(split, file, writer);
    } catch (const text::ReadError& error) {
      throw Error(error.what());
    }
    // The cache would otherwise keep these tokens for the files' earlier content.
    if (text_.files.fingerprint(settings) != info.fingerprint) {
      throw Error("the data's files changed while they were tokenized");
    }
    return writer.finish();
  };
  tokens_ = find_or_tokenize(cache, tokens);

  LoadContext fallback;
  review(*tokens_, context_of(cache, fallback));
  for (const auto& [split, file] : text_.files.by_split()) {
    if (tokens_->examples(split) == 0) throw Error(file.string() + ": the file has no text to predict");
  }
  for (const Split split : all_splits) info.sizes[split] = tokens_->examples(split);
  return info;
}

std::unique_ptr<lm::TokenStream> TokenData::start_stream() const {
  std::unique_ptr<lm::TokenStream> stream = text_.tokenizer->stream();
  return stream ? std::move(stream) : std::make_unique<WholeTexts>(*text_.tokenizer);
}

std::optional<lm::Token> TokenData::text_bos() const {
  if (std::holds_alternative<lm::Auto>(text_.add_bos)) return text_.tokenizer->added_bos();
  return std::get<bool>(text_.add_bos) ? text_.tokenizer->bos() : std::nullopt;
}

// Where BOS is the same token as EOS, as in GPT-2, one of them stands between two texts.
lm::Tokens TokenData::begin_text(std::optional<lm::Token> previous) const {
  const std::optional<lm::Token> bos = text_bos();
  return bos && previous != bos ? lm::Tokens{*bos} : lm::Tokens();
}

void TokenData::end_text(lm::Tokens& tokens) const {
  if (const std::optional<lm::Token> eos = text_.tokenizer->eos()) tokens.push_back(*eos);
}

}  // namespace ladon::train
