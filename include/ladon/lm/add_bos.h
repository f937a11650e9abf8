#pragma once

#include <cstdint>
#include <variant>

#include <ladon/codec.h>

namespace ladon::lm {

enum class Auto : std::uint8_t { value };

inline void describe(Choices<Auto>& choice) { choice("auto", Auto::value); }

/// The setting `add_bos_token`: true, false, or `auto` for `Tokenizer::added_bos`.
using AddBos = std::variant<bool, Auto>;

}  // namespace ladon::lm
