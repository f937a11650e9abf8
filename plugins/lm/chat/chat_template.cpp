#include "plugins/lm/chat/chat_template.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/text/text.h"
#include "plugins/lm/tokenizer/unicode.h"

namespace ladon::lm {
namespace {

using SystemPlace = ChatTemplate::SystemPlace;

constexpr std::string_view think_begin = "<think>";
constexpr std::string_view think_end = "</think>";

std::string_view without_leading_newlines(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of('\n'), text.size()));
}

// Takes the <think> block off the front of an answer, and returns what was in it.
std::string_view take_thoughts(std::string_view& answer) {
  if (answer.find(think_end) == answer.npos) return {};
  std::string_view thoughts = answer.substr(0, answer.find(think_end));
  answer = without_leading_newlines(answer.substr(answer.rfind(think_end) + think_end.size()));
  if (const std::size_t begin = thoughts.rfind(think_begin); begin != thoughts.npos) {
    thoughts.remove_prefix(begin + think_begin.size());
  }
  return without_leading_newlines(thoughts.substr(0, thoughts.find_last_not_of('\n') + 1));
}

void check_roles(const ChatTemplate& chat, std::span<const Message> messages) {
  if (messages.empty()) throw Error("a conversation needs at least one message");
  const std::size_t first = messages[0].role == Role::system ? 1 : 0;
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const auto fault = [&](std::string_view why) { return Error(fmt::format("message {}: {}", i + 1, why)); };
    if (messages[i].role == Role::system) {
      if (chat.system_place == SystemPlace::nowhere) throw fault("this chat template takes no system message");
      if (i > 0 && (chat.alternate || chat.system_place != SystemPlace::own_turn)) {
        throw fault("in this chat template, only the first message may be a system message");
      }
    } else if (chat.alternate && (messages[i].role == Role::user) != ((i - first) % 2 == 0)) {
      throw fault("in this chat template, the user begins and takes turns with the assistant");
    }
  }
  const bool has_user = std::ranges::count(messages, Role::user, &Message::role) > 0;
  if (!has_user && chat.system_place != SystemPlace::own_turn) {
    throw Error("this chat template needs a message from the user");
  }
}

class ChatWriter {
 public:
  ChatWriter(const ChatTemplate& chat, std::span<const Message> messages) : chat_(chat), messages_(messages) {
    out_.messages.resize(messages.size());
    for (std::size_t i = 0; i < messages.size(); ++i) {
      if (messages[i].role != Role::user) continue;
      if (!first_user_) first_user_ = i;
      last_user_ = i;
    }
  }

  RenderedChat write() && {
    markup(chat_.start);
    const bool begins_with_system = messages_[0].role == Role::system;
    if (chat_.system_place == SystemPlace::own_turn && (begins_with_system || chat_.default_system)) {
      opening_system();
      markup(chat_.separator);
    }
    for (std::size_t i = begins_with_system ? 1 : 0; i < messages_.size(); ++i) {
      const ChatTemplate::Turn& turn = turn_of(messages_[i].role);
      markup(turn.before);
      if (holds_system(i)) opening_system();
      out_.messages[i].begin = out_.pieces.size();
      if (messages_[i].role == Role::assistant) {
        answer(i);
      } else {
        plain(content_in(turn, messages_[i].content));
      }
      out_.messages[i].end = out_.pieces.size();
      if (messages_[i].role != Role::assistant) markup(turn.after);
      markup(chat_.separator);
    }
    return std::move(out_);
  }

 private:
  void markup(std::string_view text) { out_.pieces.push_back({std::string(text), /*is_markup=*/true}); }
  void plain(std::string_view text) { out_.pieces.push_back({std::string(text), /*is_markup=*/false}); }

  const ChatTemplate::Turn& turn_of(Role role) const {
    return role == Role::system ? chat_.system : role == Role::user ? chat_.user : chat_.assistant;
  }

  std::string system_content() const {
    return content_in(chat_.system,
                      messages_[0].role == Role::system ? messages_[0].content : chat_.default_system.value_or(""));
  }

  bool holds_system(std::size_t message) const {
    const bool is_place = (chat_.system_place == SystemPlace::first_user && message == first_user_) ||
                          (chat_.system_place == SystemPlace::last_user && message == last_user_);
    return is_place && !system_content().empty();
  }

  void opening_system() {
    markup(chat_.system.before + chat_.system_preamble);
    if (messages_[0].role == Role::system) out_.messages[0] = {out_.pieces.size(), out_.pieces.size() + 1};
    plain(system_content());
    markup(chat_.system.after);
  }

  void answer(std::size_t message) {
    const std::string whole = content_in(chat_.assistant, messages_[message].content);
    std::string_view content = whole;
    markup(chat_.answer_prefix);
    if (chat_.reasoning) {
      const std::string_view thoughts = take_thoughts(content);
      if (last_user_ && message > *last_user_ && (message + 1 == messages_.size() || !thoughts.empty())) {
        markup(fmt::format("{}\n", think_begin));
        plain(thoughts);
        markup(fmt::format("\n{}\n\n", think_end));
        content = without_leading_newlines(content);
      }
    }
    plain(content);
    markup(chat_.assistant.after);
  }

  const ChatTemplate& chat_;
  std::span<const Message> messages_;
  std::optional<std::size_t> first_user_;
  std::optional<std::size_t> last_user_;
  RenderedChat out_;
};

}  // namespace

void describe(Choices<ChatTemplate::SystemPlace>& choice) {
  choice("own_turn", SystemPlace::own_turn);
  choice("first_user", SystemPlace::first_user);
  choice("last_user", SystemPlace::last_user);
  choice("nowhere", SystemPlace::nowhere);
}

void describe(Fields& field, ChatTemplate::Turn& turn) {
  field("before", turn.before);
  field("after", turn.after);
  field("trim", turn.trim);
}

void describe(Fields& field, ChatTemplate& chat) {
  field("start", chat.start);
  field("system", chat.system);
  field("user", chat.user);
  field("assistant", chat.assistant);
  field("answer_prefix", chat.answer_prefix);
  field("separator", chat.separator);
  field("system_place", chat.system_place);
  field("system_preamble", chat.system_preamble);
  field("default_system", chat.default_system);
  field("alternate", chat.alternate);
  field("reasoning", chat.reasoning);
}

RenderedChat render(const ChatTemplate& chat, std::span<const Message> messages) {
  check_roles(chat, messages);
  return ChatWriter(chat, messages).write();
}

std::string generation_prompt(const ChatTemplate& chat, bool thinking) {
  return chat.assistant.before +
         (chat.reasoning && !thinking ? fmt::format("{}\n\n{}\n\n", think_begin, think_end) : "");
}

std::string content_in(const ChatTemplate::Turn& turn, std::string_view content) {
  if (!turn.trim) return std::string(content);
  std::size_t begin = content.size();
  std::size_t end = content.size();
  for (std::size_t next = 0; next < content.size();) {
    const std::size_t at = next;
    if (is_space(text::next_code_point(content, next))) continue;
    begin = std::min(begin, at);
    end = next;
  }
  return std::string(content.substr(begin, end - begin));
}

}  // namespace ladon::lm
