#pragma once

#include <string>

#include <ladon/object.h>

namespace ladon {

/// What keys such as `_target_` and `_partial_` ask of `instantiate`.
struct Directives {
  Config target;        ///< The node that holds the target's name.
  std::string used_as;  ///< A note on the reference that led to the node, if one did.
  bool is_partial = false;
  bool is_recursive = true;
  bool is_shared = false;
};

/// When the object is wanted.
enum class Timing : bool { now, later };

/// `use` is a node that should name a target, or a reference to one. Call-site `arguments` win over it. `interface`
/// is for messages. Throws ConfigError.
Directives read_directives(const Config& use, const std::string& interface, const Arguments& arguments, Timing timing);

/// Throws ConfigError if the object of `use` cannot go to a single owner. `is_shared_only` is that of its target.
void require_unique(const Config& use, const Directives& directives, bool is_shared_only);

/// The error for a `_target_` below `_recursive_: false`.
ConfigError not_recursive(const Config& node);
/// The error for a `use` that leads back to the first of `keys`, which are nodes in progress.
ConfigError cycle(const Config& use, std::vector<std::string> keys);

}  // namespace ladon
