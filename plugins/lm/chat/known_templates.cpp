#include "plugins/lm/chat/known_templates.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/text/text.h"
#include "plugins/digest/digest.h"
#include "plugins/lm/chat/jinja_file.h"

namespace ladon::lm {
namespace {

ChatTemplate chatml_template() {
  const auto turn = [](const std::string& role) {
    return ChatTemplate::Turn{"<|im_start|>" + role + "\n", "<|im_end|>"};
  };
  return {.system = turn("system"), .user = turn("user"), .assistant = turn("assistant"), .separator = "\n"};
}

ChatTemplate llama3_template() {
  const auto turn = [](const std::string& role) {
    return ChatTemplate::Turn{"<|start_header_id|>" + role + "<|end_header_id|>\n\n", "<|eot_id|>", /*trim=*/true};
  };
  return {.start = "{bos}", .system = turn("system"), .user = turn("user"), .assistant = turn("assistant")};
}

// Mistral's templates differ in their spaces, and in where the system message goes.
ChatTemplate mistral_template(ChatTemplate::Turn user, std::string answer_prefix, ChatTemplate::SystemPlace place) {
  return {.start = "{bos}",
          .system = {"", "\n\n"},
          .user = std::move(user),
          .assistant = {"", "{eos}"},
          .answer_prefix = std::move(answer_prefix),
          .system_place = place,
          .alternate = true};
}

std::map<std::string, ChatTemplate> named_templates() {
  using enum ChatTemplate::SystemPlace;
  std::map<std::string, ChatTemplate> all{
      {"chatml", chatml_template()},
      {"qwen3", chatml_template()},
      {"llama3", llama3_template()},
      {"llama3_1", llama3_template()},
      {"mistral", mistral_template({" [INST] ", " [/INST]"}, " ", first_user)},
      {"mistral_early", mistral_template({"[INST] ", " [/INST]"}, "", nowhere)},
      {"mistral_v3", mistral_template({"[INST] ", "[/INST]"}, " ", last_user)},
      {"mistral_nemo", mistral_template({"[INST]", "[/INST]"}, "", last_user)},
  };
  all["qwen3"].reasoning = true;
  all["llama3_1"].system_preamble = "Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\n";
  all["llama3_1"].default_system = "";
  all["mistral_v3"].assistant.trim = true;
  return all;
}

struct PublishedTemplate {
  /// The start of the SHA-256 of its text, without a last line end, and with a NUL for the default system prompt.
  std::string_view digest;
  std::string_view name;
};

constexpr auto published_templates = std::to_array<PublishedTemplate>({
    {"153280e3ff55d19da1398bdb3914ee2a", "chatml"},  // ChatML alone, in four spellings
    {"fcf7a096fe99a48fd9ad2b250bf9237e", "chatml"},
    {"58c1a1f04baa7adaeaba1f90267c3d57", "chatml"},
    {"d7b5b8c7b58f7a6bf868aa46a5f73ee9", "chatml"},
    {"f388b99be8b634a8f6872de3deec5845", "chatml"},         // SmolLM2, Qwen1.5 and Qwen2
    {"78d289917d18deff8d4e71c272368236", "chatml"},         // Qwen2.5
    {"d4b0508cbf7cd2768681a7e736cfd48a", "chatml"},         // Qwen2.5, as first released
    {"64f85b198065d0fba2a81f37e10ed681", "chatml"},         // Qwen3-Instruct-2507
    {"a55ee1b1660128b7098723e0abcd92ca", "qwen3"},          // Qwen3
    {"87a2728cb8dc9fe424d624542f6060ec", "qwen3"},          // Qwen3, as first released
    {"ba03a121d097859c7b5b9cd03af99aaf", "llama3"},         // Llama 3
    {"b48c47f6443892716176eb200bf4ef10", "llama3"},         // Llama 3.1, as first released
    {"93c0e9aa3629bbd77e68dbc0f5621f6e", "llama3_1"},       // Llama 3.1
    {"d82792f95932f1c9cef5c4bd992f1712", "llama3_1"},       // Llama 3.2, with the date that it falls back on
    {"93b48b6d47b69cdd01bb15f0048784c3", "mistral"},        // Mistral 7B v0.1 and v0.2
    {"bbc58aad99454df60138be9530c9601a", "mistral"},        // the same, from July 2024
    {"26a59556925c987317ce5291811ba3b7", "mistral_early"},  // the same, before July 2024
    {"cafb64e0e9e5fd2503054b3479593fae", "mistral_v3"},     // Mistral 7B v0.3
    {"e7deee034838db2bfc7487788a3013d8", "mistral_nemo"},   // Mistral NeMo
});

// The content of a system turn that is written out in one of the template's strings, if that needs no escapes.
std::optional<std::string> find_default_system(std::string_view jinja) {
  for (const std::string_view opening : {"<|im_start|>system\n", R"(<|im_start|>system\n)"}) {
    for (std::size_t at = jinja.find(opening); at != jinja.npos; at = jinja.find(opening, at + 1)) {
      const std::string_view rest = jinja.substr(at + opening.size());
      const std::size_t end = rest.find_first_of(R"('"\<)");
      if (end != 0 && end != rest.npos && rest.substr(end).starts_with("<|im_end|>")) {
        return std::string(rest.substr(0, end));
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> chat_template_names() {
  std::vector<std::string> names;
  for (const auto& [name, chat] : named_templates()) names.push_back(name);
  return names;
}

std::optional<ChatTemplate> named_chat_template(std::string_view name) {
  const std::map<std::string, ChatTemplate> all = named_templates();
  const auto found = all.find(std::string(name));
  return found == all.end() ? std::nullopt : std::optional(found->second);
}

std::optional<ChatTemplate> recognise_chat_template(std::string_view jinja) {
  // Jinja too reads all line ends alike, and drops the last.
  std::string source = text::replace_all(text::without_byte_order_mark(jinja), "\r\n", "\n");
  if (source.ends_with('\n')) source.pop_back();
  if (std::optional<ChatTemplate> own = from_own_jinja(source)) return own;

  const std::string hole(1, '\0');
  if (source.find(hole) != source.npos) return std::nullopt;
  const std::optional<std::string> default_system = find_default_system(source);
  const std::string digest = sha256(default_system ? text::replace_all(source, *default_system, hole) : source);
  for (const PublishedTemplate& published : published_templates) {
    if (!digest.starts_with(published.digest)) continue;
    std::optional<ChatTemplate> chat = named_chat_template(published.name);
    if (default_system) chat->default_system = default_system;
    return chat;
  }
  return std::nullopt;
}

}  // namespace ladon::lm
