#pragma once

#include <memory>

#include <ladon/config.h>
#include <ladon/lm/chat.h>

#include "plugins/lm/tokenizer/bpe_tokenizer.h"

namespace ladon::lm {

/// Implements `Tokenizer::chat`.
std::shared_ptr<const Chat> open_chat(std::shared_ptr<const BpeTokenizer> tokenizer, const Config& setting);

}  // namespace ladon::lm
