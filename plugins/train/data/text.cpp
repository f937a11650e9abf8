#include <algorithm>

#include <fmt/format.h>

#include <ladon/progress.h>

#include "core/text/json_lines.h"
#include "plugins/train/data/record_messages.h"
#include "plugins/train/data/record_survey.h"
#include "plugins/train/data/record_template.h"
#include "plugins/train/data/token_data.h"
#include "plugins/train/split_name.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

namespace fs = std::filesystem;

Progress progress_through(const fs::path& file, std::string_view doing) {
  return {fmt::format("{} {}", doing, file.filename().string()), fs::file_size(file), Progress::Unit::bytes};
}

// Each file is one text. The end of the training file is held out for validation.
class Text final : public TokenData {
 public:
  using Options = TextOptions;
  using TokenData::TokenData;

 private:
  List recipe() const override { return {"text"}; }

  void tokenize(Split split, const fs::path& file, TokenWriter& writer) const override {
    text::LineReader lines(file);
    std::string block = read_block(lines);
    if (block.empty()) return;
    Progress progress = progress_through(file, "Tokenizing");
    const std::unique_ptr<lm::TokenStream> stream = start_stream();
    lm::Tokens tokens = begin_text(std::nullopt);
    for (bool ends = false; !ends; block = read_block(lines)) {
      ends = block.empty();
      at_place([&] { return file.string(); }, [&] { stream->add(block, ends, tokens); });
      if (ends) end_text(tokens);
      writer.add_packed(split, tokens);
      tokens.clear();
      progress.update(lines.bytes_read());
    }
    if (split != Split::train || writer.tokens(split) == 0) return;
    const auto targets = static_cast<std::size_t>(writer.tokens(split) - 1);
    writer.hold_out(static_cast<std::int64_t>(text_.files.held_out(targets)));
  }

  // Empty at the end of the file.
  static std::string read_block(text::LineReader& lines) {
    std::string block;
    while (block.size() < text::LineReader::usual_piece) {
      const std::optional<text::Line> piece = lines.next_piece();
      if (!piece) break;
      block.append(piece->text).append(piece->end);
    }
    return block;
  }
};

struct JsonlOptions {
  TextOptions text;
  std::string text_template = "{text}";
  std::optional<std::string> completion;
  std::optional<bool> pack;
  bool distinct = false;
  std::optional<std::string> messages;
  std::optional<Config> chat_template;

  bool packs() const { return pack.value_or(!completion && !messages); }
};

void describe(Fields& field, JsonlOptions& options) {
  describe(field, options.text);
  field("template", options.text_template).help("A record's text, with {field} or {list[0]} for its values");
  field("completion", options.completion).help("A template for what follows; if there is one, only it is learnt");
  field("pack", options.pack).help("Join the records and cut them into full examples; null: if there is no completion");
  field("distinct", options.distinct).help("Skip a record whose text the file has had before");
  field("messages", options.messages).help("The field with a conversation, of which the assistant's turns are learnt");
  field("chat_template", options.chat_template)
      .help("auto for the model's own, a name such as chatml, or a map that spells one out; null: plain text");
  field.check([&options] {
    if (options.completion && options.packs()) throw ArgumentError("pack", "records with a completion are not packed");
    if (options.messages && options.packs()) throw ArgumentError("pack", "conversations are not packed");
    if (options.messages && (options.completion || options.text_template != JsonlOptions().text_template)) {
      throw ArgumentError(options.completion ? "completion" : "template", "has no effect on records of messages");
    }
    if (options.messages && !options.chat_template) {
      throw ArgumentError("messages", "conversations need a chat_template", {"auto is the model's own"});
    }
    if (options.chat_template && !options.messages && !options.completion) {
      throw ArgumentError("chat_template", "needs an answer to learn, from `messages` or a `completion`");
    }
  });
}

// Each line is a record, and whole records are held out.
class Jsonl final : public TokenData {
 public:
  using Options = JsonlOptions;

  explicit Jsonl(const Options& options)
      : TokenData(options.text), options_(options), template_(options.text_template, "template") {
    if (options.completion) completion_.emplace(*options.completion, "completion");
    if (!options.chat_template) return;
    chat_ = text_.tokenizer->chat(*options.chat_template);
    if (!chat_) {
      throw ArgumentError("chat_template", "the tokenizer has no chat template of its own",
                          {"name one, such as chatml or mistral, or spell one out"});
    }
  }

 private:
  struct Document {
    std::string text;
    std::string completion;
    std::vector<lm::Message> messages;  // With a chat template. The texts then only tell records apart.
  };

  List recipe() const override {
    List recipe{"jsonl", options_.text_template, options_.completion.value_or(""), options_.packs(), options_.distinct};
    if (!chat_) return recipe;
    recipe.insert(recipe.end(),
                  {options_.messages.value_or(""), options_.chat_template->resolved(), chat_->jinja(), forces_bos()});
    return recipe;
  }

  std::optional<std::string> chat_template() const override {
    return chat_ ? chat_->jinja() : TokenData::chat_template();
  }
  bool forces_bos() const { return text_.add_bos == lm::AddBos(true); }

  void tokenize(Split split, const fs::path& file, TokenWriter& writer) const override {
    const RecordSurvey::Marks marks = survey(split, file, writer.folder());
    const auto is_marked = [](const std::vector<bool>& flags, std::size_t i) { return i < flags.size() && flags[i]; };
    const std::unique_ptr<lm::TokenStream> stream = start_stream();
    std::map<Split, std::size_t> records;
    read(file, "Tokenizing", [&](std::size_t number, const Document& document) {
      if (options_.distinct && is_marked(marks.is_repeat, number)) return;
      const Split part = is_marked(marks.is_held_out, number) ? Split::validation : split;
      ++records[part];
      const bool is_whole =
          chat_ ? add_conversation(document.messages, part, writer) : add_text(document, part, *stream, writer);
      if (!is_whole) ++writer.counts()[tensor_name(part, "shortened")];
    });
    for (const auto& [part, count] : records) writer.counts()[tensor_name(part, "records")] = count;
    if (split == Split::train) writer.counts()["texts"] = marks.texts;
  }

  // These two return false if the record has lost its start.

  bool add_text(const Document& document, Split split, lm::TokenStream& stream, TokenWriter& writer) const {
    lm::Tokens tokens = begin_text(options_.packs() ? writer.last_token(split) : std::nullopt);
    stream.add(document.text, /*ends=*/true, tokens);
    const std::size_t first_target = completion_ ? tokens.size() : 1;
    if (!options_.packs()) {
      const lm::Tokens completion = text_.tokenizer->encode_continuation(document.completion);
      tokens.insert(tokens.end(), completion.begin(), completion.end());
    }
    end_text(tokens);
    if (!options_.packs()) return writer.add_whole(split, tokens, first_target);
    writer.add_packed(split, tokens);
    return true;
  }

  bool add_conversation(std::span<const lm::Message> messages, Split split, TokenWriter& writer) const {
    auto [tokens, spans] = chat_->conversation(messages);
    std::string mask(tokens.size(), 0);
    for (std::size_t i = 0; i < messages.size(); ++i) {
      const std::size_t length = spans[i].end - spans[i].begin;
      if (messages[i].role == lm::Role::assistant) mask.replace(spans[i].begin, length, length, 1);
    }
    mask.resize(mask.rfind(1) + 1);
    tokens.resize(mask.size());
    if (const auto bos = text_.tokenizer->bos(); bos && forces_bos() && !tokens.empty() && tokens.front() != *bos) {
      tokens.insert(tokens.begin(), *bos);
      mask.insert(mask.begin(), 0);
    }
    return writer.add_masked(split, tokens, mask);
  }

  // Conversations count as the same text if they are the same up to the first answer.
  Document read_document(const nlohmann::json& record) const {
    if (!options_.messages) {
      Document document{template_.fill(record), completion_ ? completion_->fill(record) : ""};
      if (chat_) document.messages = {{lm::Role::user, document.text}, {lm::Role::assistant, document.completion}};
      return document;
    }
    const std::vector<lm::Message> messages = read_messages(record, *options_.messages);
    const auto answer = std::ranges::find(messages, lm::Role::assistant, &lm::Message::role);
    return {spell_messages({messages.begin(), answer}), spell_messages({answer, messages.end()}), messages};
  }

  // Records with the same text go to the same side, or validation would reward learning them by heart. There are no
  // marks if none would matter.
  RecordSurvey::Marks survey(Split split, const fs::path& file, const fs::path& folder) const {
    const bool holds_out = split == Split::train && text_.files.holds_out();
    if (!holds_out && !options_.distinct) return {};
    RecordSurvey survey(folder);
    read(file, "Reading", [&](std::size_t, const Document& each) { survey.add(each.text, each.completion); });
    return survey.finish(
        [&](std::size_t texts) { return holds_out ? text_.files.choose_held_out(texts) : std::vector<bool>(texts); });
  }

  void read(const fs::path& file, std::string_view doing,
            const std::function<void(std::size_t number, const Document&)>& use) const {
    Progress progress = progress_through(file, doing);
    text::JsonLinesReader reader{text::LineReader(file)};
    const auto place = [&] { return reader.place(); };
    for (std::size_t number = 0; const std::optional<nlohmann::json> record = reader.next(); ++number) {
      at_place(place, [&] { use(number, read_document(*record)); });
      progress.update(reader.bytes_read());
    }
  }

  void review(const TokenFile& tokens, const LoadContext& context) const override {
    const auto records = [&](Split split) { return tokens.count(tensor_name(split, "records")); };
    if (text_.files.holds_out()) {
      const std::size_t held = records(Split::validation);
      check_hold_out(held, held + records(Split::train), tokens.count("texts"), context);
    }
    for (const Split split : all_splits) {
      const std::size_t shortened = tokens.count(tensor_name(split, "shortened"));
      if (shortened == 0) continue;
      context.warn(
          fmt::format("{} of the {} {} records are longer than context_length, {} tokens, and lose their start",
                      shortened, records(split), name_of(split), text_.context_length));
    }
  }

  void check_hold_out(std::size_t held, std::size_t records, std::size_t texts, const LoadContext& context) const {
    if (!text_.files.is_far_from_fraction(held, records)) return;
    const std::string fault = fmt::format(
        "{}: validation_fraction is {}, but {} of the {} records would be held out, since those with the same text "
        "stay together and there {} only {}",
        text_.files.train.string(), text_.files.validation_fraction, held, records, texts == 1 ? "is" : "are",
        texts == 1 ? "one text" : fmt::format("{} texts", texts));
    // A run that has begun with this split keeps it.
    if (const auto origin = context.find_weights(); origin && origin->is_same_run) return context.warn(fault);
    throw Error(Diagnostic{.message = fault,
                           .notes = {"name a file in data.validation, or set data.validation_fraction=0",
                                     completion_ || chat_ ? "" : "data.distinct=true keeps each text once"}});
  }

  Options options_;
  RecordTemplate template_;
  std::optional<RecordTemplate> completion_;
  std::shared_ptr<const lm::Chat> chat_;
};

}  // namespace

void add_text(Registry& registry) {
  registry.add<Data, Text>("ladon.train.Text").help("Plain text files, for a language model");
  registry.add<Data, Jsonl>("ladon.train.Jsonl")
      .help("Files of JSON records, one on each line or in one array, for a language model");
}

}  // namespace ladon::train
