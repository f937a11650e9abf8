#pragma once

// ladon runs no Jinja. It writes a template as a line of JSON above a fixed program, and so can read that file back.

#include <optional>
#include <string>
#include <string_view>

#include "plugins/lm/chat/chat_template.h"

namespace ladon::lm {

/// A Jinja template with which transformers builds the same text, and finds the assistant's turns.
std::string to_jinja(const ChatTemplate& chat);
/// The template for which `to_jinja` gives exactly this text, if there is one.
std::optional<ChatTemplate> from_own_jinja(std::string_view jinja);

}  // namespace ladon::lm
