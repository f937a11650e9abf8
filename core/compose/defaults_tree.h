#pragma once

#include <string>
#include <vector>

#include "core/compose/override.h"
#include "core/compose/repository.h"
#include "core/config/tree/place.h"

namespace ladon {

/// An entry of a defaults list, with the entries of its config's own list below it.
struct DefaultsNode {
  DefaultsEntry entry;
  const ConfigFile* file = nullptr;  ///< Null when the entry adds nothing, and for `_self_`.
  std::string package;
  std::vector<DefaultsNode> children;
};

/// A config to merge, and where.
struct MergeStep {
  const DefaultsNode* node;
  const DefaultsNode* parent;
  bool is_self;  ///< Whether a `_self_` placed it.
};

struct DefaultsTree {
  DefaultsNode root;  ///< Stands for no config. Its children are hydra/config and the primary config.
  Map choices;        ///< The option of each group, for hydra.runtime.choices.

  /// The configs in the order in which they are merged. The steps point into this tree.
  std::vector<MergeStep> steps() const;
};

/// What to do about a group whose choice is `???`. A sweep may yet make the choice.
enum class Unchosen : bool { refuse, skip };

/// Whether an override changes the defaults lists, and not a value.
bool names_group(Repository& repository, const Override& override);

/// Expands the defaults lists of the primary config `name` (empty for none) by Hydra's rules. Sweeps among
/// `overrides` are left out.
DefaultsTree expand_defaults(Repository& repository, const std::string& name, const std::vector<Override>& overrides,
                             const detail::Scope& scope, Unchosen unchosen);

}  // namespace ladon
