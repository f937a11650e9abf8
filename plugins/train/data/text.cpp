#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/text/json_lines.h"
#include "plugins/digest/digest.h"
#include "plugins/train/data/load_context.h"
#include "plugins/train/data/record_template.h"
#include "plugins/train/data/source_files.h"
#include "plugins/train/data/token_examples.h"
#include "plugins/train/split_name.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

namespace fs = std::filesystem;

struct TextOptions {
  SourceFiles files;
  std::shared_ptr<lm::Tokenizer> tokenizer;
  std::int64_t context_length = 128;
};

void describe(Fields& field, TextOptions& options) {
  describe(field, options.files);
  field("tokenizer", options.tokenizer).help("What turns the text into tokens").required();
  field("context_length", options.context_length).help("The most tokens that the model reads in one example").min(1);
}

// Runs `action`, and puts `place` before the message of its Error.
template <class Action>
auto at_place(const std::string& place, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.message = fmt::format("{}: {}", place, diagnostic.message);
    throw Error(std::move(diagnostic));
  }
}

class TokenData : public Data {
 public:
  explicit TokenData(TextOptions options) : text_(std::move(options)) {}

  DataInfo load(DataCache& cache) final {
    LoadContext fallback;
    const LoadContext& context = context_of(cache, fallback);
    text_.files.declare();
    const lm::Tokenizer& tokenizer = *text_.tokenizer;
    DataInfo info;
    info.task = Task::next_token;
    info.inputs = text_.context_length;
    info.outputs = tokenizer.vocabulary();
    info.bos = tokenizer.bos();
    info.eos = tokenizer.eos();
    info.files = tokenizer.files();

    List settings{recipe(), info.inputs, info.bos.value_or(-1), info.eos.value_or(-1)};
    for (const auto& [name, content] : info.files) settings.emplace_back(sha256(content));
    info.fingerprint = text_.files.fingerprint(settings);
    tensors_ = read_or_reuse(cache, info.fingerprint, [&] {
      Tensors tensors;
      for (const auto& [split, file] : text_.files.by_split()) {
        preprocess(split, file, context, tensors);
        if (TokenExamples::count(split, tensors) == 0) throw Error(file.string() + ": the file has no text to predict");
      }
      return tensors;
    });
    for (const Split split : all_splits) info.sizes[split] = TokenExamples::count(split, tensors_);
    return info;
  }

  Batch batch(Split split, std::span<const std::int64_t> examples) const final {
    return TokenExamples::batch(split, tensors_, examples);
  }

 protected:
  /// The settings that shape the examples, beyond the TextOptions.
  virtual List recipe() const = 0;
  /// Adds the tensors of this split, and of what is held out from it.
  virtual void preprocess(Split split, const fs::path& file, const LoadContext& context, Tensors& tensors) const = 0;

  // Where BOS is the same token as EOS, as in GPT-2, one of them stands between two texts.
  void begin_text(lm::Tokens& tokens) const {
    const std::optional<lm::Token> bos = text_.tokenizer->bos();
    if (bos && (tokens.empty() || tokens.back() != *bos)) tokens.push_back(*bos);
  }
  void append(lm::Tokens& tokens, std::string_view text) const {
    const lm::Tokens added = text_.tokenizer->encode(text);
    tokens.insert(tokens.end(), added.begin(), added.end());
  }
  void end_text(lm::Tokens& tokens) const {
    if (const std::optional<lm::Token> eos = text_.tokenizer->eos()) tokens.push_back(*eos);
  }

  TextOptions text_;

 private:
  Tensors tensors_;
};

// Each file is one text. The end of the training file is held out for validation.
class Text final : public TokenData {
 public:
  using Options = TextOptions;
  using TokenData::TokenData;

 private:
  List recipe() const override { return {"text"}; }

  void preprocess(Split split, const fs::path& file, const LoadContext&, Tensors& tensors) const override {
    std::string text;
    for (text::LineReader lines(file); const std::optional<text::Line> line = lines.next_utf8();) {
      text.append(line->text).append(line->end);
    }
    if (text.empty()) return;
    lm::Tokens tokens;
    begin_text(tokens);
    at_place(file.string(), [&] { append(tokens, text); });
    end_text(tokens);

    const auto store = [&](Split as, std::span<const lm::Token> stream) {
      TokenExamples examples(text_.context_length);
      examples.add_stream(stream);
      examples.store(as, tensors);
    };
    const std::size_t held_out = split == Split::train ? text_.files.held_out(tokens.size() - 1) : 0;
    store(split, std::span(tokens).first(tokens.size() - held_out));
    if (held_out > 0) store(Split::validation, std::span(tokens).last(held_out + 1));
  }
};

struct JsonlOptions {
  TextOptions text;
  std::string text_template = "{text}";
  std::optional<std::string> completion;
  std::optional<bool> pack;
  bool distinct = false;

  bool packs() const { return pack.value_or(!completion); }
};

void describe(Fields& field, JsonlOptions& options) {
  describe(field, options.text);
  field("template", options.text_template).help("A record's text, with {field} or {list[0]} for its values");
  field("completion", options.completion).help("A template for what follows; if there is one, only it is learnt");
  field("pack", options.pack).help("Join the records and cut them into full examples; null: if there is no completion");
  field("distinct", options.distinct).help("Skip a record whose text the file has had before");
  field.check([&options] {
    if (options.completion && options.packs()) throw ArgumentError("pack", "records with a completion are not packed");
  });
}

// Each line is a record, and whole records are held out.
class Jsonl final : public TokenData {
 public:
  using Options = JsonlOptions;

  explicit Jsonl(const Options& options)
      : TokenData(options.text), options_(options), template_(options.text_template, "template") {
    if (options.completion) completion_.emplace(*options.completion, "completion");
  }

 private:
  using Document = std::pair<std::string, std::string>;  // The text and its completion.

  List recipe() const override {
    return {"jsonl", options_.text_template, options_.completion.value_or(""), options_.packs(), options_.distinct};
  }

  void preprocess(Split split, const fs::path& file, const LoadContext& context, Tensors& tensors) const override {
    std::vector<Document> documents = read(file);
    // Records with the same text go to the same side, or validation would reward learning them by heart.
    std::map<std::string, std::size_t> texts;
    for (const Document& document : documents) texts.emplace(document.first, texts.size());
    const std::vector<bool> held_out =
        split == Split::train ? text_.files.choose_held_out(texts.size()) : std::vector<bool>(texts.size());

    std::map<Split, std::vector<Document>> parts;
    for (Document& document : documents) {
      parts[held_out[texts.at(document.first)] ? Split::validation : split].push_back(std::move(document));
    }
    if (split == Split::train) {
      const std::size_t trained = parts.contains(split) ? parts[split].size() : 0;
      check_hold_out(file, documents.size() - trained, documents.size(), texts.size(), context);
    }
    for (const auto& [part, own] : parts) {
      (options_.packs() ? packed(own) : one_each(own, part, context)).store(part, tensors);
    }
  }

  void check_hold_out(const fs::path& file, std::size_t held, std::size_t records, std::size_t texts,
                      const LoadContext& context) const {
    if (!text_.files.is_far_from_fraction(held, records)) return;
    const std::string fault = fmt::format(
        "{}: validation_fraction is {}, but {} of the {} records would be held out, since those with the same text "
        "stay "
        "together and there {} only {}",
        file.string(), text_.files.validation_fraction, held, records, texts == 1 ? "is" : "are",
        texts == 1 ? "one text" : fmt::format("{} texts", texts));
    // A run that has begun with this split keeps it.
    if (const auto origin = context.find_weights(); origin && origin->is_same_run) return context.warn(fault);
    throw Error(Diagnostic{.message = fault,
                           .notes = {"name a file in data.validation, or set data.validation_fraction=0",
                                     completion_ ? "" : "data.distinct=true keeps each text once"}});
  }

  std::vector<Document> read(const fs::path& file) const {
    std::vector<Document> documents;
    std::set<Document> seen;
    text::JsonLinesReader reader{text::LineReader(file)};
    while (const std::optional<nlohmann::json> record = reader.next()) {
      Document document = at_place(reader.place(), [&] {
        return Document(template_.fill(*record), completion_ ? completion_->fill(*record) : "");
      });
      if (!options_.distinct || seen.insert(document).second) documents.push_back(std::move(document));
    }
    return documents;
  }

  TokenExamples packed(const std::vector<Document>& documents) const {
    lm::Tokens tokens;
    for (const auto& [text, completion] : documents) {
      begin_text(tokens);
      append(tokens, text);
      end_text(tokens);
    }
    TokenExamples examples(text_.context_length);
    examples.add_stream(tokens);
    return examples;
  }

  TokenExamples one_each(const std::vector<Document>& documents, Split split, const LoadContext& context) const {
    TokenExamples examples(text_.context_length);
    std::size_t shortened = 0;
    for (const auto& [text, completion] : documents) {
      lm::Tokens tokens;
      begin_text(tokens);
      append(tokens, text);
      const std::size_t first_target = completion_ ? tokens.size() : 1;
      append(tokens, completion);
      end_text(tokens);
      if (!examples.add_whole(tokens, first_target)) ++shortened;
    }
    if (shortened > 0) {
      context.warn(
          fmt::format("{} of the {} {} records are longer than context_length, {} tokens, and lose their start",
                      shortened, documents.size(), name_of(split), text_.context_length));
    }
    return examples;
  }

  Options options_;
  RecordTemplate template_;
  std::optional<RecordTemplate> completion_;
};

}  // namespace

void add_text(Registry& registry) {
  registry.add<Data, Text>("ladon.train.Text").help("Plain text files, for a language model");
  registry.add<Data, Jsonl>("ladon.train.Jsonl")
      .help("Files of JSON records, one on each line or in one array, for a language model");
}

}  // namespace ladon::train
