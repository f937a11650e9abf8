#pragma once

#include <filesystem>
#include <string>

#include "plugins/memory/inference/prompt_evaluator.h"

namespace ladon::memory {

/// Writes cache.html into `folder`: the text of a trace that `evaluator` has made, with the tokens that each layer and
/// head kept. The page needs no other file and no network.
void write_cache_page(const std::filesystem::path& folder, const std::string& title, const PromptEvaluator& evaluator,
                      const CacheTrace& trace);

}  // namespace ladon::memory
