#pragma once

#include <string>

#include "plugins/memory/training/trials.h"

namespace ladon::memory {

/// The lines of answers.jsonl for one policy: a record each, with its score and its cache.
std::string answer_lines(const std::string& policy, const Batch& batch, const TestResult& result);

}  // namespace ladon::memory
