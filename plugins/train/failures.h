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

/// Which exceptions are the fault of the code that is run. Each includes those before it. Code that talks to other
/// ranks must not take the blame for all, since a lost connection is among them.
enum class Blamed : std::uint8_t { libtorch_errors, ladon_errors, all };

/// Runs a user's code. An exception becomes an Error that names the occasion and points at `node`, unless it already
/// names a key. Libtorch's stack frames go to the debug log.
void blame_failure(const Config& node, const Occasion& occasion, const std::function<void()>& action,
                   Blamed blamed = Blamed::all);

/// The same where no node is at hand, as in a worker, whose caller adds that.
inline void name_failure(const Occasion& occasion, const std::function<void()>& action, Blamed blamed = Blamed::all) {
  static const Config no_node;
  blame_failure(no_node, occasion, action, blamed);
}

}  // namespace ladon::train
