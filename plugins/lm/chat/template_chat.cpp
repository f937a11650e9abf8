#include "plugins/lm/chat/template_chat.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text/text.h"
#include "plugins/lm/chat/jinja_file.h"
#include "plugins/lm/chat/known_templates.h"

namespace ladon::lm {
namespace {

struct ChatOptions {
  ChatTemplate format;
  bool thinking = false;
  bool special_tokens_in_messages = false;
};

// Writes out {bos} and {eos}.
ChatTemplate with_tokens(ChatTemplate chat, const BpeTokenizer& tokenizer, const Config& setting) {
  for (const auto& [mark, token] : {std::pair("{bos}", tokenizer.bos()), std::pair("{eos}", tokenizer.eos())}) {
    const BpeTokenizer::AddedToken* added = token ? tokenizer.find_added(*token) : nullptr;
    for (std::string* part :
         {&chat.start, &chat.system.before, &chat.system.after, &chat.user.before, &chat.user.after,
          &chat.assistant.before, &chat.assistant.after, &chat.answer_prefix, &chat.separator, &chat.system_preamble}) {
      if (part->find(mark) == std::string::npos) continue;
      if (added == nullptr) {
        throw setting.error(fmt::format("the chat template has {}, but the tokenizer names no such token", mark));
      }
      *part = text::replace_all(*part, mark, added->text);
    }
  }
  return chat;
}

class TemplateChat final : public Chat {
 public:
  TemplateChat(std::shared_ptr<const BpeTokenizer> tokenizer, ChatOptions options, const Config& setting)
      : tokenizer_(std::move(tokenizer)), options_(std::move(options)), as_given_(options_.format) {
    options_.format = with_tokens(as_given_, *tokenizer_, setting);
    for (const Token token : tokenizer_->encode_continuation(options_.format.assistant.after)) {
      const BpeTokenizer::AddedToken* added = tokenizer_->find_added(token);
      if (added != nullptr && !end_of_turn_) end_of_turn_ = token;
    }
  }

  ChatTokens prompt(std::span<const Message> messages) const override { return encode(rendered_prompt(messages)); }

  ChatTokens conversation(std::span<const Message> messages) const override {
    return encode(render(options_.format, messages));
  }

  // An answer's first token depends on how the prompt ends, which is the same for every question.
  Tokens answer(std::string_view content) const override {
    const std::vector<Message> question{{Role::user, "?"}};
    RenderedChat both = rendered_prompt(question);
    const std::size_t prompt_size = encode(both).tokens.size();
    const std::vector<BpeTokenizer::Piece> own{
        {options_.format.answer_prefix, /*is_markup=*/true},
        {content_in(options_.format.assistant, content), options_.special_tokens_in_messages}};
    both.messages = {{both.pieces.size(), both.pieces.size() + own.size()}};
    both.pieces.insert(both.pieces.end(), own.begin(), own.end());
    ChatTokens encoded = encode(both);
    // Where a token would span the two, the prompt has been read already and the answer must do without it.
    if (encoded.messages[0].begin != prompt_size) return tokenizer_->encode_pieces(own, /*continues=*/true).tokens;
    encoded.tokens.erase(encoded.tokens.begin(), encoded.tokens.begin() + static_cast<std::ptrdiff_t>(prompt_size));
    return encoded.tokens;
  }

  std::optional<Token> end_of_turn() const override { return end_of_turn_; }

  // The model's own text is preferred, since it may know more than ladon does, such as tools.
  std::string jinja() const override {
    const std::optional<std::string> own = tokenizer_->chat_template();
    return own && recognise_chat_template(*own) == as_given_ ? *own : to_jinja(options_.format);
  }

 private:
  RenderedChat rendered_prompt(std::span<const Message> messages) const {
    RenderedChat rendered = render(options_.format, messages);
    rendered.pieces.push_back({generation_prompt(options_.format, options_.thinking), /*is_markup=*/true});
    return rendered;
  }

  ChatTokens encode(RenderedChat rendered) const {
    for (BpeTokenizer::Piece& piece : rendered.pieces) piece.is_markup |= options_.special_tokens_in_messages;
    auto [tokens, starts] = tokenizer_->encode_pieces(rendered.pieces);
    for (ChatTokens::Span& span : rendered.messages) span = {starts[span.begin], starts[span.end]};
    return {std::move(tokens), std::move(rendered.messages)};
  }

  std::shared_ptr<const BpeTokenizer> tokenizer_;
  ChatOptions options_;
  ChatTemplate as_given_;  // Still with {bos} and {eos}.
  std::optional<Token> end_of_turn_;
};

// Reads `auto` or a name. There is no result for `auto` if the model has no template.
std::optional<ChatTemplate> read_base_template(const BpeTokenizer& tokenizer, const Config& node) {
  std::vector<std::string> names = chat_template_names();
  const std::string name = node.value().is_string() ? node.as<std::string>() : "";
  if (name == "auto") {
    const std::optional<std::string> jinja = tokenizer.chat_template();
    if (!jinja) return std::nullopt;
    if (std::optional<ChatTemplate> known = recognise_chat_template(*jinja)) return known;
    throw node.error(
        "the model's chat template is none that ladon knows, and ladon runs no Jinja",
        {fmt::format("if it builds the prompts of one of these, name that: {}", fmt::join(names, ", ")),
         "or spell it out, as in {user: {before: TEXT, after: TEXT}, assistant: {before: TEXT, after: TEXT}}"});
  }
  std::optional<ChatTemplate> named = named_chat_template(name);
  if (!named) {
    names.insert(names.begin(), "auto");
    throw node.error("expected auto, the name of a chat template, a map that spells one out, or null",
                     {suggest(name, names, "names")});
  }
  // Spelled in ordinary tokens, a family's marks would mean nothing to the model.
  if (const std::string& end = named->assistant.after;
      end != "{eos}" && tokenizer.encode_continuation(end).size() != 1) {
    throw node.error(
        fmt::format("the template {} ends a turn with {}, which is no token of this tokenizer", name, end));
  }
  return named;
}

ChatOptions read_spelled_chat(const BpeTokenizer& tokenizer, const Config& setting) {
  ChatOptions options;
  if (const auto base = setting.find("base"); base && !base->value().is_null()) {
    const std::optional<ChatTemplate> found = read_base_template(tokenizer, *base);
    if (!found) throw base->error("the model has no chat template to start from");
    options.format = *found;
  } else if (!setting.contains("user") || !setting.contains("assistant")) {
    throw setting.error("a chat template needs `user` and `assistant`, or a `base` that has them",
                        {"base: auto starts from the model's own"});
  }
  std::optional<std::string> base;
  Fields field;
  field("base", base);
  describe(field, options.format);
  field("thinking", options.thinking);
  field("special_tokens_in_messages", options.special_tokens_in_messages);
  field.read(setting, nullptr, {}, "a chat template");

  if (options.thinking && !options.format.reasoning) {
    throw setting["thinking"].error("has no effect in a template without reasoning");
  }
  if (options.format.default_system && options.format.system_place == ChatTemplate::SystemPlace::nowhere) {
    throw setting.error("default_system has no effect in a template that takes no system message");
  }
  return options;
}

}  // namespace

std::shared_ptr<const Chat> open_chat(std::shared_ptr<const BpeTokenizer> tokenizer, const Config& setting) {
  if (setting.value().is_null()) return nullptr;
  ChatOptions options;
  if (setting.value().is_map()) {
    options = read_spelled_chat(*tokenizer, setting);
  } else if (const std::optional<ChatTemplate> base = read_base_template(*tokenizer, setting)) {
    options.format = *base;
  } else {
    return nullptr;
  }
  return std::make_shared<TemplateChat>(std::move(tokenizer), std::move(options), setting);
}

}  // namespace ladon::lm
