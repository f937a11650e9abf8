#pragma once

#include <array>

#include <ladon/train/data.h>

namespace ladon::train {

inline constexpr std::array all_splits{Split::train, Split::validation, Split::test};

inline const char* name_of(Split split) {
  if (split == Split::train) return "train";
  return split == Split::validation ? "validation" : "test";
}

}  // namespace ladon::train
