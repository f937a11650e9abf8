#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <ladon/config.h>

namespace ladon::train {

/// Says what the job was doing, such as "at step 3". It is called only after a failure.
using Occasion = std::function<std::string()>;

/// "at step 3", or for step 0 "in an evaluation".
Occasion at_step(std::int64_t step);

/// Runs a user's code. An exception becomes an Error that names the occasion and points at `node`, unless it already
/// names a key. Libtorch's stack frames go to the debug log.
void blame_failure(const Config& node, const Occasion& occasion, const std::function<void()>& action);
/// The same, for code that also talks to other ranks. It lets those failures pass, since `node` is not their cause.
void blame_libtorch_failure(const Config& node, const Occasion& occasion, const std::function<void()>& action);

}  // namespace ladon::train
