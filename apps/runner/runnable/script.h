#pragma once

#include <memory>

#include "apps/runner/runnable/runnable.h"
#include "apps/runner/script/script.h"

namespace ladon {

/// Runs the `@hydra.main` function of a Python script. The process that has answered ladon's questions runs the job
/// itself if it can, so that nothing is imported twice. A forked job or rank starts the script anew.
std::shared_ptr<const Runnable> make_script_runnable(std::shared_ptr<Registry> registry,
                                                     std::shared_ptr<Script> script);

}  // namespace ladon
