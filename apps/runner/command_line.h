#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ladon {

/// A flag that was given has a value, which is empty for one that takes none.
struct CommandLine {
  using Flag = std::optional<std::string>;

  Flag config_path, config_name, config_dir, version_base;
  Flag run, multirun, dry_run, check, resume, job, rerun, report;
  Flag where, best, watch, diff;
  Flag cfg, package, resolve, format, explain, info, targets, schema, shell_completion;
  Flag help, hydra_help, version;
  std::vector<std::string> folders;     ///< All values of --report or --diff.
  std::vector<std::string> conditions;  ///< All values of --where.
  std::vector<std::string> overrides;
  std::vector<std::string> command;  ///< The words after `--`.
  std::vector<std::string> warnings;

  bool wants_json() const { return format == "json"; }
};

/// `words` are the arguments after the program's name. Throws ConfigError, also for flags that do not go together.
CommandLine parse_command_line(const std::vector<std::string>& words);

struct FlagUsage {
  std::string_view name;
  std::string_view short_name;
  std::string_view value;  ///< Such as "DIR" or "[NAME]"; empty for none.
  std::vector<std::string> choices;
};
std::vector<FlagUsage> flag_usages();

/// A line for each flag.
std::string flags_help();

}  // namespace ladon
