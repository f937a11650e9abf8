#pragma once

#include <optional>
#include <string_view>

#include <ladon/memory/task.h>

namespace ladon::memory {

/// The metric and the limits of the LongBench task of that name, if there is one. The template stays the default.
/// The tasks that are scored on segmented Chinese are an Error.
std::optional<Task> longbench_task(std::string_view name);

}  // namespace ladon::memory
