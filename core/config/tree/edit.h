#pragma once

#include <string>

#include <ladon/value.h>

#include "core/config/tree/path.h"
#include "core/config/tree/place.h"

/// Changes to a tree, by OmegaConf's rules. Each throws ConfigError, and may then have made part of its change.
namespace ladon {

/// Whether an edit may add a key to a map. A record takes none, whatever this says, except from a forced update.
enum class NewKeys : std::uint8_t { refused, allowed, forced };

/// Thrown when an edit would add a key that it may not, so that the caller can say how to add one.
class UnknownKey : public ConfigError {
 public:
  using ConfigError::ConfigError;
};

/// Merges `source` into the whole tree `root`: maps key by key, while anything else replaces, and `???` replaces
/// nothing. Where a map meets a `${...}` that stands for a map, it is merged into a copy of that one.
///
/// A map in `source` may say `_replace_: true` to drop the earlier map, or `_delete_: [keys]` to drop some of it.
void merge(Value& root, const Value& source, const detail::Scope& scope, NewKeys new_keys = NewKeys::allowed);
/// The same for a node that stands alone at `key`, so that no `${...}` can be followed.
void merge_below(Value& node, const Value& source, const std::string& key);

/// Sets the node at `path`, which was written at `path_origin`. A list or a map is merged into one that is there.
void update(Value& root, const Path& path, const Value& value, const detail::Scope& scope, NewKeys new_keys,
            const Origin& path_origin = {});

/// The node at `path`, unshared and ready to change. It must be there, and not behind a `${...}`.
Value& edit(Value& root, const Path& path);

/// Removes a map's entry, or a list's element by its index.
void erase_child(Value& container, const Value& key);

/// `value` in maps that lead to it by `path`.
Value nest(const Path& path, Value value);

}  // namespace ladon
