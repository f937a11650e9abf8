#include "plugins/lm/tokenizer/decoders.h"

#include <charconv>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::lm {
namespace {

using Spellings = std::vector<std::string>;

std::optional<char> byte_of_token(std::string_view spelling) {
  if (spelling.size() != 6 || !spelling.starts_with("<0x") || !spelling.ends_with('>')) return std::nullopt;
  unsigned char byte = 0;
  const char* const end = &spelling[5];
  return std::from_chars(&spelling[3], end, byte, 16).ptr == end ? std::optional(static_cast<char>(byte))
                                                                 : std::nullopt;
}

}  // namespace

std::string byte_token_spelling(unsigned char byte) { return fmt::format("<0x{:02X}>", byte); }

Decoder decoders::replace(std::string old, std::string replacement) {
  return [old = std::move(old), replacement = std::move(replacement)](Spellings& pieces) {
    for (std::string& piece : pieces) piece = text::replace_all(piece, old, replacement);
  };
}

Decoder decoders::byte_fallback() {
  return [](Spellings& pieces) {
    std::string run;
    const auto end_run = [&] {
      if (text::find_invalid_utf8(run) != run.npos) {
        pieces.insert(pieces.end(), run.size(), "\uFFFD");
      } else if (!run.empty()) {
        pieces.push_back(run);
      }
      run.clear();
    };
    for (std::string& piece : std::exchange(pieces, {})) {
      if (const std::optional<char> byte = byte_of_token(piece)) {
        run += *byte;
      } else {
        end_run();
        pieces.push_back(std::move(piece));
      }
    }
    end_run();
  };
}

Decoder decoders::fuse(std::string separator) {
  return [separator = std::move(separator)](Spellings& pieces) { pieces = {text::join(pieces, separator)}; };
}

Decoder decoders::strip(std::string character, int leading, int trailing) {
  return [character = std::move(character), leading, trailing](Spellings& pieces) {
    for (std::string& piece : pieces) {
      for (int i = 0; i < leading && piece.starts_with(character); ++i) piece.erase(0, character.size());
      for (int i = 0; i < trailing && piece.ends_with(character); ++i) piece.resize(piece.size() - character.size());
    }
  };
}

Decoder decoders::metaspace(std::string mark, bool prepends) {
  return [mark = std::move(mark), prepends](Spellings& pieces) {
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      pieces[i] = text::replace_all(pieces[i], mark, i == 0 && prepends ? "" : " ");
    }
  };
}

}  // namespace ladon::lm
