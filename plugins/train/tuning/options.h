#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ladon/fields.h>

namespace ladon::train {

/// How the tensors of `init_from` are read.
struct InitOptions {
  bool operator==(const InitOptions&) const = default;
  bool renames() const { return !prefix.empty() || !strip_prefix.empty(); }

  bool strict = true;
  std::string strip_prefix;
  std::string prefix;
  std::optional<std::string> revision;
};

void describe(Fields& field, InitOptions& options);

/// The arguments of peft's LoraConfig. Without a rank there is no LoRA.
struct LoraOptions {
  bool operator==(const LoraOptions&) const = default;

  std::optional<std::int64_t> r;
  std::optional<double> alpha;
  double dropout = 0;
  std::optional<std::vector<std::string>> target_modules;
  bool use_rslora = false;
  bool merge = false;
};

void describe(Fields& field, LoraOptions& options);

}  // namespace ladon::train
