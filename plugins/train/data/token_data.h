#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <ladon/error.h>
#include <ladon/lm/add_bos.h>
#include <ladon/lm/tokenizer.h>

#include "plugins/train/data/load_context.h"
#include "plugins/train/data/source_files.h"
#include "plugins/train/data/token_file.h"

namespace ladon::train {

struct TextOptions {
  SourceFiles files;
  std::shared_ptr<lm::Tokenizer> tokenizer;
  std::int64_t context_length = 128;
  lm::AddBos add_bos = true;
};

void describe(Fields& field, TextOptions& options);

/// Runs `action`, and puts what `place` returns before the message of its Error.
template <class Place, class Action>
auto at_place(const Place& place, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.message.insert(0, place() + ": ");
    throw Error(std::move(diagnostic));
  }
}

/// Files of text for a language model, which are tokenized into a token file.
class TokenData : public Data {
 public:
  explicit TokenData(TextOptions options) : text_(std::move(options)) {}

  DataInfo load(DataCache& cache) final;
  Batch batch(Split split, std::span<const std::int64_t> examples) const final {
    return tokens_->batch(split, examples);
  }

 protected:
  /// The settings that shape the examples, beyond the TextOptions.
  virtual List recipe() const = 0;
  /// Writes the examples of this split, and those that are held out from it. Only one process runs this, and only if
  /// the cache lacks the tokens.
  virtual void tokenize(Split split, const std::filesystem::path& file, TokenWriter& writer) const = 0;
  /// Warns of what `tokenize` has counted, or refuses it. Every rank of every job runs this.
  virtual void review(const TokenFile&, const LoadContext&) const {}

  /// The checkpoint's chat_template.jinja.
  virtual std::optional<std::string> chat_template() const { return text_.tokenizer->chat_template(); }

  /// The tokenizer's stream, or if it has none, one that collects each text.
  std::unique_ptr<lm::TokenStream> start_stream() const;
  /// The tokens before a text that follows the token `previous`.
  lm::Tokens begin_text(std::optional<lm::Token> previous) const;
  void end_text(lm::Tokens& tokens) const;

  TextOptions text_;

 private:
  /// The token that each plain text gets.
  std::optional<lm::Token> text_bos() const;

  std::optional<TokenFile> tokens_;
};

}  // namespace ladon::train
