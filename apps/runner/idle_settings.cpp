#include "apps/runner/idle_settings.h"

#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include "apps/runner/stray_keys.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/any_node.h"
#include "core/config/tree/path.h"
#include "core/sweep/sources/params.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using Warnings = std::vector<Diagnostic>;
using Names = std::initializer_list<std::string_view>;

bool is_listed(std::string_view name, Names names) { return std::ranges::find(names, name) != names.end(); }

/// The entries of the map that is written at `key`; none if anything else is there.
std::vector<Config::Item> entries_at(const Config& node, std::string_view key) {
  const Value* map = find_written(node.written(), split_path(key));
  return map != nullptr && map->is_map() ? node[key].items() : std::vector<Config::Item>();
}

std::string written_text(const Config& node, std::string_view key) {
  const Value* value = find_written(node.written(), split_path(key));
  return value != nullptr && value->is_string() ? value->string() : "";
}

void note_idle(Warnings& warnings, const Config& node, const std::string& why) {
  const Value& value = node.written();
  const bool is_empty = value.is_null() || (value.is_container() && !python::truthy(value));
  if (is_set_by_user(node) && !is_empty)
    warnings.push_back({.message = "this has no effect: " + why, .origin = node.origin(), .key = node.key()});
}

/// Whether a `+` has added a key to one of Hydra's schemas.
bool adds_unknown_key(const Override& override) {
  if (override.action == Override::Action::change || !override.key.starts_with("hydra.")) return false;
  const Path path = split_path(override.key);
  const Value defaults = Composer({}).compose({}).root;
  if (find_written(defaults, {path[0], path[1]}) == nullptr) return true;
  return path.size() > 2 && is_listed(path[1], {"run", "sweep", "job", "help", "hydra_help", "runtime", "overrides"}) &&
         find_written(defaults, {path[0], path[1], path[2]}) == nullptr;
}

/// Why an override has no effect, or "" if it has one.
std::string why_idle(const Override& override, bool is_sweep) {
  const std::string& key = override.key;
  if (adds_unknown_key(override)) return "there is no such setting, so it has no effect";
  if (!is_sweep && (key.starts_with("ladon.sweep.") || key.starts_with("hydra.sweep.")))
    return "this setting counts only in a sweep; add --multirun";
  if (is_sweep && key == "hydra.run.dir") return "this setting has no effect in a sweep; its folder is hydra.sweep.dir";
  if (is_sweep && (key == "hydra.job.num" || key == "hydra.job.id"))
    return "this has no effect: a sweep numbers its jobs";
  if (is_sweep && override.line() == "hydra.mode=RUN") return "this has no effect beside --multirun";
  return "";
}

void note_idle_handler(Warnings& warnings, const Config& handler) {
  for (const auto& [name, node] : entries_at(handler, "")) {
    const std::string text = written_text(node, "");
    if (name == "class" || name == "()") {
      if (!is_listed(text, {"logging.StreamHandler", "logging.FileHandler", "logging.NullHandler"}))
        note_idle(warnings, node, "a handler appends to its filename, or else prints");
    } else if (name == "mode") {
      if (!text.starts_with('a')) note_idle(warnings, node, "a log is always appended to");
    } else if (!is_listed(name, {"formatter", "level", "stream", "filename", "encoding", "delay"})) {
      note_idle(warnings, node, "a handler has only a filename or a stream, a level and a formatter");
    }
  }
}

/// The parts of Python's logging config that JobLog does not follow.
void note_idle_logging(Warnings& warnings, const Config& logging) {
  for (const auto& [name, logger] : entries_at(logging, "loggers")) {
    for (const Config::Item& setting : entries_at(logger, ""))
      note_idle(warnings, setting.node, "ladon has only the root logger");
  }
  for (const auto& [name, node] : entries_at(logging, "root")) {
    if (!is_listed(name, {"level", "handlers"})) note_idle(warnings, node, "the root has only a level and handlers");
  }
  for (const auto& [name, handler] : entries_at(logging, "handlers")) note_idle_handler(warnings, handler);
  for (const auto& [name, formatter] : entries_at(logging, "formatters")) {
    if (!is_listed(written_text(formatter, "style"), {"", "%"}))
      note_idle(warnings, formatter["style"], "a format's fields are written as in %(message)s");
  }
}

}  // namespace

std::vector<IdleArgument> idle_arguments(const Config& node, Catalog& catalog) {
  const Signature* target = catalog.find(written_text(node, "_target_"));
  if (target == nullptr) return {};
  std::vector<IdleArgument> idle;
  for (const Config::Item& argument : node.items()) {
    std::ranges::move(idle_arguments(argument.node, catalog), std::back_inserter(idle));
    for (const Parameter& parameter : target->parameters) {
      if (parameter.answers_to(argument.name) && !parameter.type && parameter.choices.empty())
        idle.push_back({argument.node, text::replace_all(parameter.help, "No effect: ", "")});
    }
  }
  return idle;
}

Warnings idle_overrides(const Composition& composition, const std::vector<Override>& overrides) {
  const Config hydra = composition.whole()["hydra"];
  const bool is_sweep = hydra["mode"].written() == "MULTIRUN";
  // The cmd.sh of a sweep's job has that sweep's overrides.
  if (!is_sweep && !hydra["job.num"].written().is_missing()) return {};
  Warnings warnings;
  for (const Override& override : overrides) {
    std::string why = why_idle(override, is_sweep);
    const std::string_view below_node = std::string_view(override.key).substr(override.key.find('.') + 1);
    if (!why.empty() && (below_node.starts_with("job.") || !has_interpolation_with(composition.root, below_node)))
      warnings.push_back({std::move(why), override.origin});
  }
  return warnings;
}

Warnings idle_without_multirun(const Composition& job) {
  const Config hydra = job.whole()["hydra"];
  if (!hydra["job.num"].written().is_missing()) return {};
  Warnings warnings;
  const std::string launcher = written_text(hydra, "launcher._target_");
  if (!launcher.empty() && !launcher.ends_with(".BasicLauncher") && launcher != "ladon.launch.Basic") {
    warnings.push_back({.message = "the launcher has no effect without --multirun, so this job runs here",
                        .key = "hydra.launcher",
                        .notes = {"add -m to use it, or hydra/launcher=basic to go without it"}});
  }
  const auto is_set = [](const Config::Item& item) {
    return is_set_by_user(item.node) && !item.node.written().is_null();
  };
  const std::vector<Config::Item> sweeper = entries_at(hydra, "sweeper");
  if (!sweeper.empty() &&
      (!written_text(hydra, "sweeper._target_").ends_with(".BasicSweeper") || std::ranges::any_of(sweeper, is_set))) {
    warnings.push_back({.message = "the sweeper and its params have no effect without --multirun, so one job runs",
                        .key = "hydra.sweeper",
                        .notes = {"add -m to use them"}});
  }
  return warnings;
}

Warnings idle_in_sweep(const Config& launcher, const Config& sweeper, Catalog& catalog) {
  Warnings warnings;
  for (const Config& node : {launcher, sweeper}) {
    for (const IdleArgument& idle : idle_arguments(node, catalog)) {
      if (!holds_sweep_params(idle.node.key())) note_idle(warnings, idle.node, idle.why);
    }
  }
  if (written_text(sweeper, "_target_").ends_with(".BasicSweeper")) {
    for (const auto& [name, node] : sweeper.items()) {
      if (!is_listed(name, {"_target_", "max_batch_size"}) && !holds_sweep_params(node.key()))
        note_idle(warnings, node, "the basic sweeper has only params and max_batch_size");
    }
  }
  return warnings;
}

Warnings idle_without_pruner(const Composition& sweep) {
  const Config settings = sweep.whole()["ladon.sweep"];
  Warnings warnings;
  if (!settings["pruner"].value().is_null()) return warnings;
  for (const char* name : {"prune_on", "prune_by"})
    note_idle(warnings, settings[name], "ladon.sweep.pruner is not set");
  return warnings;
}

Warnings idle_in_job(const Composition& job, const Runnable& runnable) {
  const Config config = job.whole();
  Warnings warnings = stray_keys(job, runnable);
  for (const char* key : {"hydra.job_logging", "hydra.hydra_logging"}) {
    if (!runnable.traits().has_own_hydra) note_idle_logging(warnings, config[key]);
  }
  if (runnable.traits().follows_ladon_keys) return warnings;
  if (config["ladon.tf32"].written() == true) note_idle(warnings, config["ladon.tf32"], "it does not reach a command");
  const Config app = config["ladon.app"];
  if (app.origin().source && app.origin().source->kind == Source::Kind::command_line)
    note_idle(warnings, app, "the command runs in place of the app");
  return warnings;
}

void warn_of_replaced_ranks(const Composition& job, int ranks, const std::string& starter) {
  const Value asked = job.whole()["ladon.nprocs"].value();
  if (asked != 1 && asked != ranks)
    std::cerr << fmt::format("warning: ladon.nprocs has no effect, since {} sets the number of ranks to {}\n", starter,
                             ranks);
}

}  // namespace ladon
