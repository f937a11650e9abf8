#include "plugins/train/data/record_messages.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/error.h>

#include "core/text/text.h"

namespace ladon::train {
namespace {

// Tables write null, an empty text or an empty list for what a row lacks.
const nlohmann::json* find_given(const nlohmann::json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end()) return nullptr;
  const bool is_empty = found->is_string() ? found->get_ref<const std::string&>().empty() : found->empty();
  return is_empty ? nullptr : &*found;
}

lm::Role read_role(const nlohmann::json& role) {
  if (role == "system") return lm::Role::system;
  if (role == "user" || role == "human") return lm::Role::user;
  if (role == "assistant" || role == "gpt") return lm::Role::assistant;
  throw Error(
      fmt::format("the role {} is not supported; system, user and assistant are", text::shorten(role.dump(), 40)));
}

// The content is a string, or a list with one part of text.
std::string read_content(const nlohmann::json& content) {
  if (content.is_string()) return content.get<std::string>();
  if (content.is_array() && content.size() == 1 && content[0].contains("text") && content[0]["text"].is_string()) {
    return content[0]["text"].get<std::string>();
  }
  throw Error(fmt::format("expected one text as its content, found {}", text::shorten(content.dump(), 40)));
}

lm::Message read_message(const nlohmann::json& message) {
  for (const char* key : {"tool_calls", "function_call", "reasoning_content"}) {
    if (find_given(message, key) != nullptr) throw Error(fmt::format("'{}' is not supported", key));
  }
  if (const nlohmann::json* weight = find_given(message, "weight"); weight != nullptr && *weight != 1) {
    throw Error("a 'weight' other than 1 is not supported");
  }
  for (const auto& [role, content] : {std::pair("role", "content"), std::pair("from", "value")}) {
    if (message.contains(role) && message.contains(content))
      return {read_role(message[role]), read_content(message[content])};
  }
  throw Error("expected an object with 'role' and 'content'");
}

}  // namespace

std::vector<lm::Message> read_messages(const nlohmann::json& record, const std::string& field) {
  if (!record.contains(field) || !record[field].is_array()) {
    std::vector<std::string> fields;
    for (const auto& entry : record.items()) fields.push_back(text::printable(entry.key()));
    throw Error(
        Diagnostic{.message = fmt::format("the record has no list '{}'", field),
                   .notes = {suggest(field, fields, "its fields"), "data.messages names the list of messages"}});
  }
  if (find_given(record, "tools") != nullptr) throw Error("'tools' is not supported");
  std::vector<lm::Message> messages;
  for (const nlohmann::json& message : record[field]) {
    try {
      messages.push_back(read_message(message));
    } catch (const Error& error) {
      throw Error(fmt::format("message {}: {}", messages.size() + 1, error.diagnostic().message));
    }
  }
  // ShareGPT's records may keep the system message beside the others.
  if (const nlohmann::json* system = find_given(record, "system"); system != nullptr && system->is_string()) {
    const lm::Message opening{lm::Role::system, system->get<std::string>()};
    const bool is_listed =
        !messages.empty() && messages[0].role == opening.role && messages[0].content == opening.content;
    if (!is_listed) messages.insert(messages.begin(), opening);
  }
  while (!messages.empty() && messages.back().role != lm::Role::assistant) messages.pop_back();
  if (messages.empty()) throw Error("the conversation has no message of the assistant, so there is nothing to learn");
  return messages;
}

std::string spell_messages(std::span<const lm::Message> messages) {
  std::string spelled;
  for (const auto& [role, content] : messages) {
    spelled += fmt::format("{} {} {}", static_cast<int>(role), content.size(), content);
  }
  return spelled;
}

}  // namespace ladon::train
