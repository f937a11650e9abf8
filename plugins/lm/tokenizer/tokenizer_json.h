#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include <ladon/lm/tokenizer.h>

namespace ladon::lm {

/// Reads a byte-level BPE tokenizer.json, and the names of BOS and EOS from `settings`, a tokenizer_config.json.
/// Where that names neither, as GPT-2's does not, they come from the config.json that `find_model_config` may give.
/// Any step or flag that ladon does not support is refused by name, with an Error.
std::shared_ptr<Tokenizer> read_tokenizer(
    const std::filesystem::path& file, const std::optional<std::filesystem::path>& settings,
    const std::function<std::optional<std::filesystem::path>()>& find_model_config);

}  // namespace ladon::lm
