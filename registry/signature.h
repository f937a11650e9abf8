#pragma once

#include <string>
#include <vector>

#include <ladon/uses.h>

namespace ladon {

/// All that can be known of a target without its code. A manifest holds one for each.
struct Signature {
  std::vector<std::string> names;  ///< Its own, then its aliases.
  std::string interface;
  std::string help;
  std::vector<Parameter> parameters;
  std::vector<Use> uses;
  bool is_shared_only = false;  ///< Whether no std::unique_ptr can take its object.

  /// A default may depend on the machine, so it is no part of what a library and its manifest must agree on.
  enum class Defaults : bool { left_out, shown };
  /// The signature as a manifest stores it. Its own name is left out, since that is its key there.
  Value write(Defaults defaults = Defaults::shown) const;
  /// Throws ConfigError if `stored` is damaged.
  static Signature read(const std::string& name, const Config& stored);
};

/// A stored tree, in which a `${` is text.
Config as_data(Value stored);

}  // namespace ladon
