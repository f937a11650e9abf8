#pragma once

#include <span>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include <ladon/lm/chat.h>

namespace ladon::train {

/// The conversation in a record's `field`, up to the assistant's last message. Each message has `role` and `content`,
/// or ShareGPT's `from` and `value`. Throws Error if there is no answer, or if a part would be lost, such as a tool
/// call.
std::vector<lm::Message> read_messages(const nlohmann::json& record, const std::string& field);

/// A text that differs whenever the messages do.
std::string spell_messages(std::span<const lm::Message> messages);

}  // namespace ladon::train
