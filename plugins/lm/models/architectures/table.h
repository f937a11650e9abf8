#pragma once

// The supported architectures. To add one, give it a file in this folder, declare its reader here, and add its row in
// table.cpp.

#include <memory>
#include <optional>

#include <ladon/config.h>

#include "plugins/lm/models/architecture.h"
#include "plugins/lm/models/rope.h"

namespace ladon::lm {

/// Reads a config.json of transformers as the architecture that its `model_type` names. `scaling`, if given, replaces
/// the model's own. A setting under which ladon would compute something else than transformers does is refused.
std::shared_ptr<const Architecture> read_architecture(const Config& json, const std::optional<RopeScaling>& scaling);

/// Sets each of the architecture's dropout rates in a config.json.
void set_dropout(Value& json, double rate);

std::shared_ptr<const Architecture> read_llama(const Config& json, const std::optional<RopeScaling>& scaling);
std::shared_ptr<const Architecture> read_mistral(const Config& json, const std::optional<RopeScaling>& scaling);
std::shared_ptr<const Architecture> read_qwen2(const Config& json, const std::optional<RopeScaling>& scaling);
std::shared_ptr<const Architecture> read_qwen3(const Config& json, const std::optional<RopeScaling>& scaling);
std::shared_ptr<const Architecture> read_gpt2(const Config& json, const std::optional<RopeScaling>& scaling);

}  // namespace ladon::lm
