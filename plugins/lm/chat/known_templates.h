#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/lm/chat/chat_template.h"

namespace ladon::lm {

std::vector<std::string> chat_template_names();
std::optional<ChatTemplate> named_chat_template(std::string_view name);

/// The template that a model's Jinja stands for. It must be the whole text of one that ladon knows, apart from its
/// line ends and from ChatML's default system prompt: one that only resembles it may build other prompts.
std::optional<ChatTemplate> recognise_chat_template(std::string_view jinja);

}  // namespace ladon::lm
