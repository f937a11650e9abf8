#include "apps/runner/script/script.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include <fmt/format.h>

#include <ladon/files.h>

#include "apps/runner/script/script_tree.h"
#include "apps/runner/script/wire.h"
#include "core/compose/builtin.h"
#include "core/config/fail.h"
#include "core/config/interpolation/evaluator.h"
#include "core/job/run_folder.h"
#include "core/process/this_process.h"
#include "core/sweep/record.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_remembered = 4096;

const Value& written_setting(const Composition& composition, std::string_view key) {
  static const Value missing = "???";
  const Value* value = find_written(composition.root, split_path(key));
  return value != nullptr ? *value : missing;
}

bool is_in_sweep(const Composition& composition) { return written_setting(composition, "hydra.mode") == "MULTIRUN"; }

/// Whether this is the config that a sweep starts from, which may lack what its jobs choose.
bool is_sweep_base(const Composition& composition) {
  return written_setting(composition, "hydra.mode") != "RUN" &&
         written_setting(composition, "hydra.job.num").is_missing();
}

Value flag_value(const CommandLine::Flag& flag) { return flag ? Value(*flag) : Value(); }

/// Gives a fault that Python has found the place in a file or on the command line that it is about.
Diagnostic located(Diagnostic fault, const Composition& job) {
  if (const Value* value = fault.key.empty() ? nullptr : find_written(job.root, split_path(fault.key)))
    fault.origin = value->origin();
  for (const Override& override : overrides_of(job)) {
    if (fault.message.ends_with(" " + override.line())) fault.origin = override.origin;
  }
  return fault;
}

}  // namespace

Script::Script(ScriptCall call) : call_(std::move(call)), process_(call_) {
  const Value greeting = process_.ask("greet");
  for (const Value& word : wire::field(greeting, "arguments").list()) arguments_.push_back(word.string());
  fs::current_path(wire::field(greeting, "cwd").string());
  for (const auto& [name, value] : wire::field(greeting, "environment").map())
    value.is_null() ? unsetenv(name.string().c_str()) : setenv(name.string().c_str(), value.string().c_str(), 1);
  environment_ = this_process::environment();
  hydra_version_ = wire::field(greeting, "hydra_version").string();

  // Hydra registers these as it starts. ladon has its others, and all of OmegaConf's.
  resolvers_ = {"python_version"};
  if (!hydra_version_.starts_with("1.3.")) resolvers_.insert("hydra_override_dirname");
  for (const Value& name : wire::field(greeting, "resolvers").list()) {
    const bool is_standard = name == "now" || name == "hydra" || name.string().starts_with("oc.");
    if (!is_standard || !interpolation::builtin_resolvers().contains(name.string())) resolvers_.insert(name.string());
  }
}

std::shared_ptr<Script> Script::of_folder(const fs::path& folder, bool is_sweep,
                                          const std::optional<ScriptCall>& replacement) {
  const Value stored =
      is_sweep ? SweepRecord::read(folder).script : JobRecord::read(folder).value_or(JobRecord()).script;
  if (stored.is_null()) return nullptr;
  if (!is_sweep && !fs::exists(folder / order_file))
    fail({}, "this job was ended before its script had started", {"run the cmd.sh in its folder"});
  const Value kept = is_sweep ? stored : wire::field(wire::decode(read_file(folder / order_file)), "job");

  ScriptCall call = ScriptCall::from_value(stored);
  if (replacement) {
    call.python = replacement->python;
    call.script = replacement->script;
    if (call.script.size() == 1) call.script[0] = fs::absolute(call.script[0]).string();
    if (!fs::is_directory(call.cwd)) call.cwd = replacement->cwd;
  }
  for (const fs::path& needed : {fs::path(call.python[0]), call.cwd / (call.script.size() == 1 ? call.name() : "")}) {
    if (fs::exists(needed)) continue;
    fail({}, fmt::format("the script of '{}' needs '{}', which is gone", folder.string(), needed.string()),
         {"name the script's Python and its path, as in: python -m ladon train.py --resume DIR"});
  }
  auto script = std::make_shared<Script>(std::move(call));
  script->setup_ = kept;
  script->shared_cache_ = wire::field(kept, "cache");
  if (!is_sweep) script->kept_tree_ = wire::field(kept, "tree");
  return script;
}

std::vector<std::string> Script::program() const {
  ScriptCall own = call_;
  for (const std::string& word : arguments_) {
    if (const auto at = std::ranges::find(own.arguments, word); at != own.arguments.end()) own.arguments.erase(at);
  }
  return own.words();
}

Composer::Options Script::choose_config(Composer::Options options, const CommandLine& line) {
  if (setup_.is_null()) {
    setup_ = process_.ask("describe", {{"config_path", flag_value(line.config_path)},
                                       {"config_name", flag_value(line.config_name)},
                                       {"config_dir", flag_value(line.config_dir)},
                                       {"overrides", List(line.overrides.begin(), line.overrides.end())}});
    // Where a plugin is installed that ladon stands in for, ladon's settings are the ones that count.
    Map& store = setup_.edit_map().find("store")->edit_map();
    for (const BuiltinFile& file : builtin_files()) {
      if (file.path.starts_with("schema/")) store.erase(file.path.substr(file.path.find('/') + 1));
    }
  }
  const Value& name = wire::field(setup_, "config_name");
  const std::string& version_base = wire::field(setup_, "version_base").string();
  options.config_name = name.is_null() ? "" : name.string();
  options.job_name = wire::field(setup_, "job_name").string();
  options.version_base = VersionBase(version_base == "1.1" || version_base == "1.2" ? version_base : "");
  for (const auto& [path, entry] : wire::field(setup_, "store").map()) {
    const Value& package = wire::field(entry, "package");
    options.extensions.store.add(path.string(), wire::field(entry, "content"),
                                 package.is_null() ? "" : package.string());
  }
  // Hydra has neither the configs of ladon's plugins nor what their targets declare.
  options.plugins = nullptr;
  options.plugin_configs.clear();
  options.peer = shared_from_this();
  return options;
}

std::vector<std::string> Script::overrides() const {
  std::vector<std::string> lines;
  for (const Value& line : wire::field(setup_, "overrides").list()) lines.push_back(line.string());
  return lines;
}

SearchPath Script::search_path() {
  SearchPath path;
  for (const Value& entry : wire::field(setup_, "search_path").list()) {
    const std::string& provider = wire::field(entry, "provider").string();
    std::string url = wire::field(entry, "url").string();
    if (url.find("://") == std::string::npos) url.insert(0, "file://");
    const std::string place = url.substr(url.find("://") + 3);
    if (url == "pkg://hydra.conf") {
      path.push_back({SearchEntry::Kind::builtin, provider, url});
    } else if (url.starts_with("file://") || url.starts_with("pkg://")) {
      const fs::path folder = url.starts_with("file") ? fs::path(place) : find_package(place).value_or("<" + url + ">");
      path.push_back({SearchEntry::Kind::folder, provider, url, folder});
    } else if (!url.starts_with("structured://")) {
      fail({},
           fmt::format("the search path has '{}', from '{}', and ladon reads only file:// and pkg://", url, provider));
    }
  }
  path.push_back({SearchEntry::Kind::schemas, "schema", "structured://"});
  return path;
}

std::optional<fs::path> Script::find_package(const std::string& name) {
  const auto [known, is_new] = answers_.try_emplace("pkg://" + name);
  if (is_new) known->second = process_.ask("find_package", {{"package", name}});
  return known->second.is_null() ? std::nullopt : std::optional<fs::path>(known->second.string());
}

Value Script::description() const {
  Value description = call_.to_value();
  for (const auto& [key, value] : setup_.map()) {
    if (key != "overrides" && !description.map().contains(key)) description.edit_map().set(key, value);
  }
  description.edit_map().set("cache", shared_cache_);
  return description;
}

Value& Script::cache_of(const Composition& composition) {
  if (!is_in_sweep(composition) || is_sweep_base(composition)) return shared_cache_;
  if (job_caches_.size() > most_remembered) job_caches_.clear();
  const List job = {written_setting(composition, "hydra.job.num"),
                    written_setting(composition, "hydra.overrides.task")};
  Value& cache = job_caches_.try_emplace(wire::encode(job), List()).first->second;
  for (const Value& result : shared_cache_.list()) {
    if (std::ranges::count(cache.list(), result) == 0) cache.edit_list().push_back(result);
  }
  return cache;
}

Value Script::describe_job(const Composition& composition) {
  Map settings;
  for (const char* key : {"hydra.job.id", "hydra.job.num", "hydra.runtime.cwd", "hydra.runtime.output_dir"})
    settings.set(key, written_setting(composition, key));
  if (is_in_sweep(composition)) settings.set("hydra.sweep.dir", written_setting(composition, "hydra.sweep.dir"));
  const auto now = std::chrono::floor<std::chrono::microseconds>(composition.scope.now.time_since_epoch());
  Map job = {{"overrides", overrides_for_hydra(composition)},
             {"is_sweep", is_sweep_base(composition)},
             {"settings", std::move(settings)},
             {"now", now.count()},
             {"cache", cache_of(composition)},
             {"tree", repository_ == nullptr ? kept_tree_
                                             : tree_for_hydra(*repository_, overrides_of(composition),
                                                              wire::field(setup_, "store").map())}};
  for (const char* key : {"job_name", "config_name", "search_path"}) job.set(key, wire::field(setup_, key));
  return job;
}

Value Script::ask_about(const Composition& job, std::string_view name, Map request) try {
  return process_.ask(name, std::move(request));
} catch (const ConfigError& error) {
  throw ConfigError(located(error.diagnostic(), job));
}

void Script::review(Composition& job, bool in_doubt) {
  // Hydra takes long to compose, so after one job it is asked only where it may differ. It checks each job again
  // anyway.
  const std::vector<std::string> doubts =
      repository_ != nullptr ? unknown_to_hydra(*repository_) : std::vector<std::string>();
  const bool has_schemas = repository_ == nullptr || repository_->has_opened_stored();
  if (agrees_ == true && !in_doubt && !has_schemas && doubts.empty()) return;

  Value description = describe_job(job);
  description.edit_map().set("is_sweep", false);  // A job of a sweep has no number yet.
  if (answers_.size() > most_remembered) answers_.clear();
  const std::string request = wire::encode(wire::field(description, "overrides"));
  try {
    if (!answers_.contains(request)) answers_[request] = ask_about(job, "compose", {{"job", std::move(description)}});
  } catch (const ConfigError& error) {
    Diagnostic fault = error.diagnostic();
    fault.notes.push_back(fmt::format("so says the script's Hydra {}", hydra_version_));
    fault.notes.insert(fault.notes.end(), doubts.begin(), doubts.end());
    throw ConfigError(std::move(fault));
  }
  const Value& values = answers_[request];
  refuse_merge_markers(values, "");
  agrees_ = agrees_.value_or(true) && (in_doubt || values == job.job().written());
  adopt_values(job, values);
}

std::vector<Fault> Script::find_faults(const Composition& job) {
  const Value errors = ask_about(job, "check", {{"job", describe_job(job)}, {"config", job.job().written()}});
  std::vector<Fault> faults;
  for (const Value& error : errors.list())
    faults.push_back({located(diagnostic_of(error), job), wire::field(error, "is_certain").boolean()});
  return faults;
}

void Script::warn(const Diagnostic& warning) {
  if (repository_ != nullptr) return repository_->warn(warning);
  std::cerr << "warning: " + warning.str() + '\n';
}

Value Script::resolve(const detail::PlacePtr& at) {
  const detail::PlacePtr root = at->scope->settings ? at->scope->settings : detail::root_of(at);
  const Composition whole{root->value, *root->scope};
  List parent;
  for (detail::PlacePtr above = at->parent; above && above->parent; above = above->parent)
    parent.insert(parent.begin(), above->key);
  Map request = {{"text", at->value}, {"parent", std::move(parent)}, {"key", at->key}};

  // A defaults list and hydra.searchpath are resolved before there is a job.
  const bool is_composed = !written_setting(whole, "hydra.runtime.cwd").is_missing();
  Value job = is_composed ? describe_job(whole) : Value();
  const std::string identity = wire::encode(
      is_composed ? List{request, wire::field(job, "overrides"), wire::field(job, "settings"), wire::field(job, "now")}
                  : List{request, whole.root});
  if (const auto known = answers_.find(identity); known != answers_.end()) return known->second;
  is_composed ? request.set("job", std::move(job)) : request.set("tree", whole.root);

  try {
    const Value answer = process_.ask("resolve", std::move(request));
    if (is_composed) cache_of(whole) = wire::field(answer, "cache");
    if (answers_.size() > most_remembered) answers_.clear();
    return answers_[identity] = wire::field(answer, "value");
  } catch (const ConfigError& error) {
    fail_at_key(at->value.origin(), at->full_key(), error.diagnostic().message, error.diagnostic().notes);
  }
}

}  // namespace ladon
