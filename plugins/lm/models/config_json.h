#pragma once

// Readers for the values of a model's config.json. Each throws a ConfigError that points into the file.

#include <optional>
#include <string_view>

#include <ladon/config.h>
#include <ladon/lm/tokenizer.h>

namespace ladon::lm {

int read_size(const Config& json, std::string_view key, std::optional<int> fallback = std::nullopt);
double read_probability(const Config& json, std::string_view key, double fallback);
/// Reads `eos_token_id`, which is null, a token or a list. generation_config.json has that key too.
Tokens read_eos_tokens(const Config& json);

}  // namespace ladon::lm
