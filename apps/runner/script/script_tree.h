#pragma once

#include <string>
#include <vector>

#include "core/compose/composer.h"

// What a script's Hydra gets from ladon, so that it composes the job that ladon has composed.

namespace ladon {

/// The overrides that made this composition.
std::vector<Override> overrides_of(const Composition& composition);

/// All that the repository has read, in place of the disk:
///
///     files      each text under its identity, as in ConfigSources
///     groups     which of the `overrides` name a group
///     store      those of the script's `stored` configs that were used
///     stand_ins  the configs of ladon's launchers and sweepers, whose plugins the script may lack
Value tree_for_hydra(Repository& repository, const std::vector<Override>& overrides, const Map& stored);

/// The overrides that Hydra can use, each as a list: its text, and if Hydra's narrower grammar may refuse that, another
/// spelling. Those of ladon's own settings and a `zip` are left out.
List overrides_for_hydra(const Composition& composition);

/// A note on each file that the repository has read and that Hydra may not read alike.
std::vector<std::string> unknown_to_hydra(const Repository& repository);
/// Throws ConfigError if Hydra has taken a `_replace_` or a `_delete_` for an ordinary key of `values`, which is at
/// `key`.
void refuse_merge_markers(const Value& values, const std::string& key);

/// Replaces the job's keys by `values`. What stays the same keeps its origin.
void adopt_values(Composition& job, const Value& values);

}  // namespace ladon
