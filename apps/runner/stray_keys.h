#pragma once

#include <vector>

#include "apps/runner/runnable/runnable.h"

namespace ladon {

/// Warnings about keys at the top of a job's config that were meant for another place: a misspelt `+max_step=5`, an
/// `lr` for `optimizer.lr`, or an experiment without `# @package _global_`.
///
/// A key is stray if no base config has it, the app does not declare it, and no `${...}` refers to it. That alone is no
/// mistake, since a key may be a label, and a declaration may be incomplete. So only a stray key that resembles a used
/// one gets a warning.
std::vector<Diagnostic> stray_keys(const Composition& job, const Runnable& runnable);

}  // namespace ladon
