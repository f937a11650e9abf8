#pragma once

// A token file holds the examples of all splits for a language model. It is written in a stream, and read in place.
//
// Its parts, in order: for each split its tokens, of 2 or 4 bytes, its spans, and any mask, each padded to 8 bytes; an
// index in JSON; the length of the index, in 8 bytes; and the SHA-256 of all that, in hexadecimal. A packed split needs
// no spans, since its examples follow from the length of the context.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <ladon/lm/tokenizer.h>
#include <ladon/train/data.h>

#include "plugins/train/data/spool.h"

namespace ladon::train {

/// The places of an example's first token, of its first target, and of its end, among its split's tokens.
struct TokenSpan {
  std::int64_t first;
  std::int64_t target;
  std::int64_t end;
};

/// Numbers that the maker of a token file keeps in it, by name.
using TokenCounts = std::map<std::string, std::size_t>;

class TokenFile {
 public:
  /// Reads the whole file once. Gives nothing if it is not what a TokenWriter wrote.
  static std::optional<TokenFile> open(const Descriptor& file);

  std::int64_t examples(Split split) const;
  /// Shorter examples are padded at the end, where causal attention hides the padding from them.
  Batch batch(Split split, std::span<const std::int64_t> examples) const;
  /// 0 for a name that was not counted.
  std::size_t count(const std::string& name) const { return counts_.contains(name) ? counts_.at(name) : 0; }

 private:
  friend class TokenWriter;

  // Offsets are in bytes, from the start of the file.
  struct Section {
    std::uint64_t tokens_offset = 0;
    std::int64_t tokens = 0;
    std::uint64_t spans_offset = 0;
    std::optional<std::int64_t> spans;         // Empty for a packed split.
    std::optional<std::uint64_t> mask_offset;  // Of a byte for each token, which is 0 if that is no target.
  };

  TokenFile(Mapping mapping, std::string_view index);
  TokenSpan span_of(const Section& section, std::int64_t example) const;

  Mapping mapping_;
  std::int64_t context_length_ = 0;
  bool is_wide_ = false;
  std::map<Split, Section> sections_;
  TokenCounts counts_;
};

/// Writes a token file, and holds only a buffer of each split in memory. A split is either packed or has whole
/// examples.
class TokenWriter {
 public:
  struct Shape {
    std::int64_t context_length = 0;  ///< The most tokens that a model reads in one example.
    std::int64_t vocabulary = 0;
  };

  /// `file` is empty. The parts that follow the training tokens wait in unnamed files in `folder`.
  TokenWriter(Descriptor file, std::filesystem::path folder, Shape shape);

  /// Extends the split's run of tokens, which is cut into examples of the full length; only the last may be shorter.
  /// Each token but the first is a target once.
  void add_packed(Split split, std::span<const lm::Token> tokens);
  /// Adds one example, whose targets are the tokens from `first_target` on. If it is too long it loses its start, and
  /// the result is false.
  bool add_whole(Split split, std::span<const lm::Token> tokens, std::size_t first_target);
  /// The same for an example whose targets are the tokens for which `mask` is not 0, as the last must be. Either all
  /// of a split's examples have a mask, or none.
  bool add_masked(Split split, std::span<const lm::Token> tokens, std::string_view mask);
  /// Moves the last `targets` of the packed training tokens to the validation.
  void hold_out(std::int64_t targets) { held_out_ = targets; }

  std::int64_t tokens(Split split) const { return parts_.contains(split) ? parts_.at(split).count : 0; }
  std::optional<lm::Token> last_token(Split split) const;
  const std::filesystem::path& folder() const { return folder_; }
  TokenCounts& counts() { return counts_; }

  /// Completes the file. Nothing may be added afterwards.
  TokenFile finish();

 private:
  struct Part {
    Spool tokens;
    std::optional<Spool> spans;
    std::optional<Spool> mask;
    std::int64_t count = 0;
    lm::Token last = 0;
  };

  Part& part_of(Split split);
  bool is_wide() const { return shape_.vocabulary > 1 << 16; }

  std::filesystem::path folder_;
  Shape shape_;
  std::map<Split, Part> parts_;  // The training tokens' spool is the file itself.
  std::int64_t held_out_ = 0;
  TokenCounts counts_;
};

}  // namespace ladon::train
