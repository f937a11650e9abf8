#include "apps/runner/command_line.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>

#include <fmt/format.h>

#include "core/compose/override.h"
#include "core/config/fail.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using C = CommandLine;

enum class Role : std::uint8_t {
  command,  ///< A command line may have at most one flag of this role.
  option,
};

struct Spec {
  std::string_view name;
  std::string_view short_name;
  /// Empty for none, in brackets when optional, and with '|' for a choice.
  std::string_view value;
  C::Flag C::* member;
  Role role;
  std::string_view help;
  /// For a flag that may be repeated: where all its values go.
  std::vector<std::string> C::* values = nullptr;

  bool needs_value() const { return !value.empty() && !value.starts_with('['); }
  std::vector<std::string> choices() const {
    if (!text::is_one_of('|', value)) return {};
    return text::split(needs_value() ? value : value.substr(1, value.size() - 2), '|');
  }
};

/// Hydra's flags come first, and may be shortened as argparse allows. ladon's own may not, so that adding one breaks
/// nothing.
constexpr std::size_t hydra_flags = 13;
constexpr auto specs = std::to_array<Spec>({
    {"--config-path", "-cp", "DIR", &C::config_path, Role::option, "The config tree"},
    {"--config-name", "-cn", "NAME", &C::config_name, Role::option, "Its primary config"},
    {"--config-dir", "-cd", "DIR", &C::config_dir, Role::option, "One more folder to look for configs in"},
    {"--run", "-r", "", &C::run, Role::command, "Run one job (the default)"},
    {"--multirun", "-m", "", &C::multirun, Role::command, "Run a job for each combination of swept values"},
    {"--cfg", "-c", "job|hydra|ladon|all", &C::cfg, Role::command, "Print the config instead of running"},
    {"--package", "-p", "KEY", &C::package, Role::option, "With --cfg: only this node"},
    {"--resolve", "", "", &C::resolve, Role::option, "With --cfg or --help: resolve interpolations"},
    {"--info", "-i", "[all|config|defaults|defaults-tree|plugins|searchpath]", &C::info, Role::command,
     "Show how the config is put together"},
    {"--help", "-h", "", &C::help, Role::option, "Show the flags, the tree's groups and the config"},
    {"--hydra-help", "", "", &C::hydra_help, Role::option, "Show the groups of the hydra node"},
    {"--version", "", "", &C::version, Role::option, "Show ladon's version"},
    {"--shell-completion", "-sc", "install=SHELL", &C::shell_completion, Role::command,
     "Print the code that completes commands in bash, zsh or fish"},
    {"--version-base", "", "1.1|1.2|1.3", &C::version_base, Role::option, "Compose by the rules of this Hydra release"},
    {"--check", "", "", &C::check, Role::option, "Report every fault in the jobs' configs; build and run nothing"},
    {"--explain", "", "KEY", &C::explain, Role::command, "Show each file, line and override that set a value"},
    {"--dry-run", "", "", &C::dry_run, Role::option, "Compose and list the jobs; run and write nothing"},
    {"--resume", "", "DIR", &C::resume, Role::command, "Continue the job or the sweep in a folder"},
    {"--job", "", "N", &C::job, Role::option, "With --resume: run only this job of the sweep, as launchers do"},
    {"--rerun", "", "JOBS", &C::rerun, Role::option, "With --resume: run jobs such as 3,5-7 again, from the start"},
    {"--report", "", "DIR", &C::report, Role::command, "Print the results in and below folders, and write report.html",
     &C::folders},
    {"--where", "", "CONDITION", &C::where, Role::option, "With --report: only jobs with KEY=VALUE, or 'KEY<NUMBER'",
     &C::conditions},
    {"--best", "", "", &C::best, Role::option, "With --report: print only the best job's folder"},
    {"--watch", "", "", &C::watch, Role::option, "With --report: rewrite the page until no job is running"},
    {"--diff", "", "DIR DIR", &C::diff, Role::command, "Show how two jobs' configs differ", &C::folders},
    {"--targets", "", "[NAME]", &C::targets, Role::command, "List the targets, or the arguments of one"},
    {"--schema", "", "", &C::schema, Role::command, "Print a JSON Schema of config files, for editors"},
    {"--format", "", "yaml|json", &C::format, Role::option,
     "With --cfg, --targets, --dry-run, --report or --diff: how to print"},
});

Spec find_spec(const std::string& name) {
  for (const Spec& spec : specs) {
    if (name == spec.name || name == spec.short_name) return spec;
  }
  const auto hydra_specs = std::span(specs).first(hydra_flags);
  const auto is_shortened = [&](const Spec& spec) { return name.size() > 2 && spec.name.starts_with(name); };
  if (std::ranges::count_if(hydra_specs, is_shortened) == 1) return *std::ranges::find_if(hydra_specs, is_shortened);

  if (name == "--experimental-rerun")
    fail({}, "ladon reads no pickles", {"continue a job with --resume DIR, or repeat it with its cmd.sh"});
  std::vector<std::string> names;
  for (const Spec& spec : specs) names.emplace_back(spec.name);
  const std::string near = did_you_mean(name, names);
  fail({}, fmt::format("there is no flag '{}'", text::printable(name)),
       {near, near.empty() ? "--help lists the flags; an override has no dashes, as in optim.lr=0.1" : ""});
}

void check_value(const Spec& spec, const std::string& value) {
  const std::vector<std::string> choices = spec.choices();
  if (choices.empty() || std::ranges::find(choices, value) != choices.end()) return;
  fail({},
       fmt::format("expected one of {} after {}, found '{}'", text::join(choices, ", "), spec.name,
                   text::printable(value)),
       {did_you_mean(value, choices)});
}

/// Gives a flag its value. A later choice of a config or a format replaces an earlier one, as in Hydra, so that it can
/// follow an alias or a cmd.sh. Any other flag with two values asks for two things, of which only one would be done.
void set_flag(C& line, const Spec& spec, const std::string& value) {
  C::Flag& flag = line.*spec.member;
  if (spec.values != nullptr) {
    (line.*spec.values).push_back(value);
  } else if (flag && *flag != value) {
    const std::string twice =
        text::printable(fmt::format("{} is given twice, as '{}' and '{}'", spec.name, *flag, value));
    constexpr std::array replaceable = {&C::config_path, &C::config_name, &C::cfg, &C::format};
    if (std::ranges::count(replaceable, spec.member) == 0) {
      const std::string folders = "hydra.searchpath=" + Element::exactly(List{*flag, value}).text;
      fail({}, twice,
           {spec.member == &C::config_dir ? "for several folders, write " + text::shell_quote(folders)
                                          : "run ladon once for each"});
    }
    line.warnings.push_back(twice + "; the later one counts");
  }
  flag = value;
}

/// --report and --diff take more words, so that a shell's pattern can name the folders. A folder's name may have a `=`.
bool is_another_folder(const C& line, const std::string& word) {
  std::error_code ignored;
  return line.diff || (line.report && (!text::is_one_of('=', word) || std::filesystem::exists(word, ignored)));
}

void check_combination(const C& line) {
  std::vector<std::string> commands;
  for (const Spec& spec : specs) {
    if (spec.role == Role::command && line.*spec.member) commands.emplace_back(spec.name);
  }
  if (commands.size() > 1) fail({}, fmt::format("{} do not go together", text::join(commands, " and ")));

  const auto require = [](const C::Flag& given, bool allowed, std::string_view rule) {
    if (given && !allowed) fail({}, std::string(rule));
  };
  require(line.resolve, line.cfg || line.help, "--resolve goes with --cfg or --help");
  require(line.package, line.cfg.has_value(), "--package goes with --cfg");
  require(line.format, line.cfg || line.targets || line.dry_run || line.report || line.diff,
          "--format goes with --cfg, --targets, --dry-run, --report or --diff");
  require(line.where, line.report.has_value(), "--where goes with --report");
  require(line.best, line.report.has_value(), "--best goes with --report");
  require(line.watch, line.report && !line.best, "--watch goes with --report, and not with --best");
  require(line.diff, line.folders.size() == 2 && line.overrides.empty() && line.command.empty(),
          "--diff takes the folders of two jobs, as in: --diff outputs/a outputs/b");
  require(line.diff, !line.config_path && !line.config_name && !line.config_dir,
          "--diff reads only the folders, so it goes with no --config-* flag");
  require(line.dry_run, commands.empty() || line.run || line.multirun, "--dry-run goes with a run or with --multirun");
  require(line.check, (commands.empty() || line.run || line.multirun) && !line.dry_run,
          "--check goes with a run or with --multirun");
  require(line.resume, !line.config_path && !line.config_name && !line.config_dir,
          "--resume takes the config from the run folder, so it goes with no --config-* flag");
  require(line.report, !line.config_path && !line.config_name && !line.config_dir,
          "--report reads only the folder, so it goes with no --config-* flag");
  require(line.version_base, !line.resume && !line.report,
          "a folder keeps its version base, so --resume and --report go with no --version-base");
  require(line.rerun, line.resume && !line.job, "--rerun goes with --resume and the folder of a sweep, without --job");
  require(line.job, line.resume && line.overrides.empty() && line.command.empty(),
          "--job goes with --resume, and takes no overrides and no command");
}

}  // namespace

CommandLine parse_command_line(const std::vector<std::string>& words) {
  CommandLine line;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      line.command.assign(word + 1, words.end());
      if (line.command.empty()) fail({}, "expected a command after --, as in: -- python train.py --lr '${lr}'");
      break;
    }
    if (!word->starts_with('-')) {
      (is_another_folder(line, *word) ? line.folders : line.overrides).push_back(*word);
      continue;
    }
    const std::size_t equals = word->find('=');
    const Spec spec = find_spec(word->substr(0, equals));
    const auto next = word + 1;
    const bool may_follow = !spec.value.empty() && next != words.end() && !next->starts_with('-');

    std::optional<std::string> value;
    if (equals != std::string::npos) {
      if (spec.value.empty()) fail({}, fmt::format("{} takes no value", spec.name));
      value = word->substr(equals + 1);
    } else if (may_follow && (spec.needs_value() || next->find_first_of("=~") == std::string::npos)) {
      value = *++word;
    } else if (spec.needs_value()) {
      fail({}, fmt::format("{} needs a value: {} {}", spec.name, spec.name, spec.value));
    }
    if (value) check_value(spec, *value);
    set_flag(line, spec, value.value_or(""));
  }
  check_combination(line);
  return line;
}

std::vector<FlagUsage> flag_usages() {
  std::vector<FlagUsage> usages;
  for (const Spec& spec : specs) usages.push_back({spec.name, spec.short_name, spec.value, spec.choices()});
  return usages;
}

std::string flags_help() {
  constexpr std::size_t column = 34;
  std::string help;
  for (const Spec& spec : specs) {
    std::string usage =
        fmt::format("{}{}{} {}", spec.name, spec.short_name.empty() ? "" : ", ", spec.short_name, spec.value);
    if (usage.size() >= column) usage += "\n" + std::string(column, ' ');
    help += fmt::format("{:<{}}{}\n", usage, column, spec.help);
  }
  return help + fmt::format("{:<{}}{}\n", "-- COMMAND ARGS...", column,
                            "Make any program the job; ${KEY} in ARGS is resolved");
}

}  // namespace ladon
