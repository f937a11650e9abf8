#pragma once

// The steps that turn tokens' spellings back into text, named as in tokenizer.json.

#include <functional>
#include <string>
#include <vector>

namespace ladon::lm {

/// Rewrites the spellings of a text's tokens. What the last decoder leaves is joined.
using Decoder = std::function<void(std::vector<std::string>& pieces)>;

namespace decoders {

Decoder replace(std::string old, std::string replacement);
/// Turns each run of tokens such as <0xE2> into its text or, if that is not UTF-8, into U+FFFD for each byte.
Decoder byte_fallback();
/// Makes one piece of all, with `separator` between them.
Decoder fuse(std::string separator = "");
/// Takes up to `leading` copies of `character` off each piece's start, and up to `trailing` off its end.
Decoder strip(std::string character, int leading, int trailing);
/// Turns `mark` into a space. If encoding `prepends` one, the first token loses its marks instead.
Decoder metaspace(std::string mark, bool prepends);

}  // namespace decoders

/// The spelling of the token for a byte, such as <0x0A>.
std::string byte_token_spelling(unsigned char byte);

}  // namespace ladon::lm
