#pragma once

// Which of a job's files may hold a secret: a value from the environment, or from a config file that only its owner
// may read. `words` is the job's `-- COMMAND` as it is written.

#include <set>
#include <string>
#include <vector>

#include <ladon/error.h>

#include "core/compose/composer.h"
#include "core/process/readers.h"

namespace ladon {

/// The variables that the job's config or its command names, and those of hydra.job.env_copy.
std::set<std::string> job_variables(const Composition& composition, const std::vector<std::string>& words);
/// The same with those that the settings name. The names of the run's own folders are no secret from its readers.
std::set<std::string> secret_variables(const Composition& composition, const std::vector<std::string>& words);

/// Who may read the files that hold the config as it is written.
Readers readers_of_config(const Composition& composition);
/// Who may read the files that may hold resolved values: LADON_CONFIG, operative.yaml and the logs.
Readers readers_of_values(const Composition& composition, const std::vector<std::string>& words);

/// A warning for each entry of hydra.sweeper.params, or of its older form, that depends on a variable. Such an entry is
/// resolved into overrides, which the sweep's records and tables show.
std::vector<Diagnostic> exposed_params(Composition sweep);

}  // namespace ladon
