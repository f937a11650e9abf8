#pragma once

#include <memory>

#include <ladon/main.h>

#include "apps/runner/runnable/runnable.h"

namespace ladon {

/// The runner's name for ladon::Task, since a task is also something else to SLURM and to NAMM.
using JobFunction = Task;

/// Runs the app that `ladon.app` names, or else `job_function`, which may be empty. Its registry has the installed
/// plugins and the program's own targets, and reads no manifest yet.
std::shared_ptr<const Runnable> make_app_runnable(const Program& program, JobFunction job_function);

}  // namespace ladon
