#pragma once

#include <functional>
#include <string>

#include "core/process/readers.h"
#include "plugins/train/data/token_file.h"

namespace ladon::train {

/// What a token file is made from.
struct TokenRecipe {
  std::string key;  ///< Names the file in the cache.
  /// Whether the key surely covers all that decides the tokens. Otherwise only mode=preprocess keeps the file.
  bool is_key_complete = true;
  TokenWriter::Shape shape;
  Readers readers = Readers::anyone;
  /// Fills the writer, and finishes it. It must not talk to other ranks, since those may be waiting for the file.
  std::function<TokenFile(TokenWriter&)> tokenize;
};

/// The token file from the trainer's cache. Of the processes that find none there, one makes it and the others wait.
/// Where there is no cache to write to, each process makes an unnamed file for itself.
TokenFile find_or_tokenize(DataCache& cache, const TokenRecipe& recipe);

}  // namespace ladon::train
