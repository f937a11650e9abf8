#pragma once

#include <ladon/value.h>

// What Python can call. Each function takes the keyword arguments of `ladon._binding.call`.

namespace ladon::binding {

/// Takes `folder`, `name`, `overrides`, `version_base`, `plugin_folders`, and the names of Python's `resolvers` and
/// `stored` configs. Gives `config` and `warnings`, or null if the result depends on something that only Python has.
Value compose_config(const Map& arguments);

/// Adds `metrics` at `step` to the table in `file`.
Value log_metrics(const Map& arguments);

/// Gives the `rows` and the `warnings` of the runs in `folders` that fit `where`.
Value read_results(const Map& arguments);

/// The elements of the list that is the argument `name`.
std::vector<std::string> strings_of(const Map& arguments, const char* name);

}  // namespace ladon::binding
