#pragma once

#include <string>
#include <vector>

#include <ladon/registry.h>

#include "apps/runner/command_line.h"
#include "core/compose/composer.h"

/// The commands that only look. Each returns what is to be printed.
namespace ladon {

/// --cfg, with --package, --resolve and --format.
std::string show_config(const Composition& composition, const CommandLine& line);
/// A node with its interpolations resolved as `--resolve` does it.
Value resolve_for_display(const Config& node);

/// --explain.
std::string explain(Composer& composer, const std::vector<Override>& overrides, const std::string& key);

/// --help and --hydra-help.
std::string app_help(Composer& composer, const std::vector<Override>& overrides, bool resolve);
std::string hydra_help(Composer& composer, const std::vector<Override>& overrides);

/// --info. An empty `part` is all of them.
std::string info(Composer& composer, const std::vector<Override>& overrides, const Registry& registry,
                 const std::string& part);

/// --targets. An empty `name` lists them all.
std::string show_targets(Registry& registry, const std::string& name, bool as_json);
/// --schema.
std::string json_schema(const Registry& registry);

/// --shell-completion, with a `request` such as "install=bash". `options_for` gives the tree that a line is about.
std::string shell_completion(const std::string& request, const std::string& program, const Registry& registry,
                             const std::function<Composer::Options(const CommandLine&)>& options_for);

}  // namespace ladon
