#include "plugins/lm/chat/jinja_file.h"

#include <nlohmann/json.hpp>

#include <ladon/formats.h>

#include "core/text/text.h"

namespace ladon::lm {
namespace {

// Checkpoints hold these texts. If they ever change, from_own_jinja must go on knowing the old ones.
constexpr std::string_view jinja_head = "{%- set chat = ";
constexpr std::string_view jinja_program = R"( -%}
{%- macro held(turn, text) %}{{ text | trim if turn.trim else text }}{% endmacro -%}
{%- set has_system = messages[0].role == 'system' -%}
{%- set system = held(chat.system, messages[0].content if has_system else chat.get('default_system', '')) -%}
{%- set opening = chat.system.before + chat.system_preamble + system + chat.system.after -%}
{%- set rest = messages[1:] if has_system else messages -%}
{%- set users = namespace(first_user=none, last_user=none) -%}
{%- for message in rest -%}
  {%- if message.role not in ['system', 'user', 'assistant'] -%}
    {{- raise_exception('The roles are system, user and assistant.') -}}
  {%- elif chat.alternate and message.role != loop.cycle('user', 'assistant') -%}
    {{- raise_exception('The user begins, and takes turns with the assistant.') -}}
  {%- elif message.role == 'system' and chat.system_place != 'own_turn' -%}
    {{- raise_exception('Only the first message may be a system message.') -}}
  {%- elif message.role == 'user' -%}
    {%- set users.first_user = users.first_user or loop.index -%}
    {%- set users.last_user = loop.index -%}
  {%- endif -%}
{%- endfor -%}
{{- chat.start -}}
{%- if chat.system_place == 'nowhere' and has_system -%}
  {{- raise_exception('This template takes no system message.') -}}
{%- elif chat.system_place == 'own_turn' and (has_system or 'default_system' in chat) -%}
  {{- opening + chat.separator -}}
{%- endif -%}
{%- for message in rest -%}
  {%- set turn = chat[message.role] -%}
  {%- set content = held(turn, message.content) -%}
  {{- turn.before -}}
  {%- if message.role == 'assistant' -%}
    {%- set thoughts = '' -%}
    {%- if chat.reasoning and '</think>' in content -%}
      {%- set thoughts = content.split('</think>')[0].split('<think>')[-1].strip('\n') -%}
      {%- set content = content.split('</think>')[-1].lstrip('\n') -%}
    {%- endif -%}
    {%- if chat.reasoning and users.last_user and loop.index > users.last_user and (loop.last or thoughts) -%}
      {%- set content = '<think>\n' + thoughts + '\n</think>\n\n' + content.lstrip('\n') -%}
    {%- endif -%}
    {%- generation -%}{{- chat.answer_prefix + content + turn.after -}}{%- endgeneration -%}
  {%- else -%}
    {{- (opening if system and users[chat.system_place] == loop.index else '') + content + turn.after -}}
  {%- endif -%}
  {{- chat.separator -}}
{%- endfor -%}
{%- if add_generation_prompt -%}
  {{- chat.assistant.before -}}
  {%- if chat.reasoning and enable_thinking is false -%}{{- '<think>\n\n</think>\n\n' -}}{%- endif -%}
{%- endif -%})";

}  // namespace

std::string to_jinja(const ChatTemplate& chat) {
  // Jinja reads JSON, but for null and for characters that are escaped as surrogates.
  nlohmann::json settings = nlohmann::json::parse(to_json(Codec<ChatTemplate>::write(chat)));
  settings.erase("default_system");
  if (chat.default_system) settings["default_system"] = *chat.default_system;
  return std::string(jinja_head) + settings.dump() + std::string(jinja_program);
}

std::optional<ChatTemplate> from_own_jinja(std::string_view jinja) {
  if (!jinja.starts_with(jinja_head) || !jinja.ends_with(jinja_program)) return std::nullopt;
  const std::string_view json = jinja.substr(0, jinja.size() - jinja_program.size()).substr(jinja_head.size() - 1);
  try {
    // A model's files are not configs, so nothing in them is an interpolation.
    auto chat = Config(parse_json(text::replace_all(json, "${", R"(\\${)"))).as<ChatTemplate>();
    if (to_jinja(chat) == jinja) return chat;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace ladon::lm
