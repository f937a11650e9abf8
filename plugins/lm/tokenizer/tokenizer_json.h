#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include <ladon/lm/tokenizer.h>

namespace ladon::lm {

/// Gives the path of one of a model's files, if the model has it.
using FindFile = std::function<std::optional<std::filesystem::path>(const std::string& name)>;

/// Reads a BPE tokenizer.json, and the names of BOS and EOS from tokenizer_config.json. Where that names neither, as
/// GPT-2's does not, they come from config.json. The tokenizer keeps `find`, to look for its chat template.
/// Any step or flag that ladon does not support is refused by name, with an Error.
std::shared_ptr<Tokenizer> read_tokenizer(const std::filesystem::path& file, const FindFile& find);

}  // namespace ladon::lm
