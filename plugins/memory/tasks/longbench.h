#pragma once

#include <optional>
#include <string_view>

#include <ladon/memory/task.h>

namespace ladon::memory {

/// The metric and the limits of the LongBench task of that name, if there is one. The template stays the default.
std::optional<Task> longbench_task(std::string_view name);
/// Whether it is one of those that are scored on segmented Chinese, which longbench_task leaves out.
bool needs_word_segmenter(std::string_view name);

}  // namespace ladon::memory
