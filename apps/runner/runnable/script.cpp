#include "apps/runner/runnable/script.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/log.h>

#include "apps/runner/job/check.h"
#include "apps/runner/job/secrets.h"
#include "apps/runner/runnable/program_job.h"
#include "apps/runner/script/wire.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/job/identity/input_recorder.h"
#include "core/job/metrics_files.h"
#include "core/process/descendants.h"
#include "core/process/this_process.h"
#include "core/sweep/results/goal.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// The metrics in what the function has returned: a number, a list of numbers, a map of numbers, or null.
Metrics name_result(const Value& result, const Composition& composition) {
  Metrics metrics;
  if (result.is_null()) return metrics;
  if (result.is_map()) {
    for (const auto& [name, number] : result.map()) metrics[name.string()] = number.number();
    return metrics;
  }
  const List numbers = result.is_list() ? result.list() : List{result};
  const Words names = optimized_metrics(composition);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::string usual = numbers.size() == 1 ? "objective" : fmt::format("objective_{}", i);
    metrics[names.size() == numbers.size() ? names[i] : usual] = numbers[i].number();
  }
  return metrics;
}

/// A script that is not written for ladon may use the name metrics.json for anything.
Metrics metrics_written_by(const ProgramJob& program, const fs::path& folder) try {
  return program.result();
} catch (const Error& error) {
  fs::copy_file(folder / results_file, folder / "metrics.original.json", fs::copy_options::overwrite_existing);
  log::warn(fmt::format("The script's own metrics.json is now metrics.original.json: {}", error.what()));
  return {};
}

/// A job may log a secret, and Python would create its log for anyone to read.
void create_private_logs(const Composition& composition, const fs::path& folder) try {
  const Config logging = composition.whole()["hydra.job_logging"];
  for (const std::string& name : logging.get<Words>("root.handlers", {})) {
    const fs::path file = fs::absolute(logging["handlers"][name].get<fs::path>("filename", "/"));
    if (file.parent_path() == folder) Descriptor::open(file, O_WRONLY | O_CREAT | O_APPEND, Readers::owner);
  }
} catch (const ConfigError&) {
  return;  // Hydra reports what is wrong with its logging.
}

/// What the script has said about its function; an empty map if it ended without a word, as with sys.exit.
Value take_report(const fs::path& file) {
  if (!fs::exists(file)) return Map();
  const std::string report = read_file(file);
  fs::remove(file);
  return report.ends_with('}') ? wire::decode(report) : Map();
}

class ScriptRunnable final : public Runnable {
 public:
  ScriptRunnable(std::shared_ptr<Registry> registry, std::shared_ptr<Script> script)
      : Runnable(std::move(registry), {.inherits_files = true, .has_own_hydra = true}), script_(std::move(script)) {}

  Value description(RunFolder::Holder holder) const override {
    return holder == RunFolder::Holder::sweep ? script_->description() : script_->call().to_value();
  }

  bool has_entry_point(const Composition&) const override { return true; }

  std::vector<Fault> find_faults(const Composition& composition) const override {
    JobChecker checker(composition, *this);
    checker.check_loggers();
    checker.check_settings();
    checker.check_run_dir();
    std::vector<Fault> found;
    checker.attempt(true, [&] { found = script_->find_faults(checker.composition()); });
    std::vector<Fault> faults = checker.faults();
    for (Fault& fault : found) {
      if (fault.is_certain) {
        faults.push_back(std::move(fault));
      } else {
        fault.diagnostic.notes.emplace_back("the function has to register this resolver before it reads the value");
        script_->warn(fault.diagnostic);
      }
    }
    return faults;
  }

  /// The script has had its say while the job was composed.
  void check_before_start(const Composition&) const override {}

  Metrics run(const Composition& composition, Job& job) const override {
    const fs::path& folder = job.output_dir();
    const Readers readers = readers_of_values(composition, {});
    if (InputRecorder* inputs = InputRecorder::current())
      inputs->add_command({(script_->call().cwd / script_->call().name()).string()});
    ProgramJob program(job, *this, without_foreign_resolvers(composition).job(), readers);
    if (job.rank() == 0) write_order(composition, folder);
    if (job.rank() == 0 && readers == Readers::owner) create_private_logs(composition, folder);
    const Words variables = program.start();

    const fs::path report_file = folder / fmt::format(".ladon/script-report-{}.json", job.rank());
    fs::remove(report_file);
    Map start = {{"order", (folder / Script::order_file).string()},
                 {"report", report_file.string()},
                 {"environment", environment_for(composition, variables)}};
    const auto poll = [&] { program.poll(); };
    const CommandEnd end = can_use_first_process(wire::field(start, "environment").map())
                               ? script_->process().run_job(std::move(start), poll)
                               : start_anew(start, variables, job, readers, poll);

    const Value report = take_report(report_file);
    if (const Value* difference = report.map().find("difference")) {
      fail_at_key({}, wire::field(report, "key").string(), difference->string(),
                  {"the function has not run, since a job runs only with the config that ladon has recorded"});
    }
    const Value* error = report.map().find("error");
    program.end(end, error != nullptr ? error->string()
                                      : fmt::format("'{}' {}", script_->call().name(), end.status.describe()));
    Metrics metrics = metrics_written_by(program, folder);
    if (const Value* result = report.map().find("value")) {
      for (const auto& [name, number] : name_result(*result, composition)) metrics[name] = number;
    }
    return metrics;
  }

  void end_leftover_processes(const fs::path& folder) const override {
    if (fs::exists(folder)) Descendants(folder, std::nullopt).end();
  }

  void on_sweep_start(const Composition& base) const override {
    has_callbacks_ = !base.whole()["hydra.callbacks"].items().empty();
    if (has_callbacks_) script_->process().ask("multirun_start", {{"job", script_->describe_job(base)}});
  }

  void on_sweep_end() const override {
    if (has_callbacks_) script_->process().ask("multirun_end");
  }

 private:
  /// The texts of the configs may hold what an override has kept out of the job's own files, so only the owner reads
  /// it.
  void write_order(const Composition& composition, const fs::path& folder) const {
    const Config hydra = composition.whole()["hydra"];
    Value sweep_folder;
    if (hydra["mode"].written() == "MULTIRUN") sweep_folder = hydra.get<std::string>("sweep.dir");
    const Map order = {{"call", script_->call().to_value()},
                       {"job", script_->describe_job(composition)},
                       {"config", composition.job().written()},
                       {"folder", folder.string()},
                       {"sweep_folder", sweep_folder}};
    replace_file(folder / Script::order_file, wire::encode(order), Readers::owner);
  }

  /// The changes that the script makes to its environment: ladon's variables for a job, and the undoing of
  /// hydra.job.env_set, which is left to Hydra. A null stands for a variable that is not set.
  Map environment_for(const Composition& composition, const Words& variables) const {
    Map changes;
    for (const auto& [name, value] : composition.whole()["hydra.job.env_set"].items()) {
      const std::string prefix = name + "=";
      const Words& before = script_->environment();
      const auto entry =
          std::ranges::find_if(before, [&](const std::string& each) { return each.starts_with(prefix); });
      changes.set(name, entry != before.end() ? Value(entry->substr(prefix.size())) : Value());
    }
    const char* is_resumed = std::getenv("LADON_RESUMED");
    changes.set("LADON_RESUMED", is_resumed != nullptr ? Value(is_resumed) : Value());
    for (const std::string& variable : variables)
      changes.set(variable.substr(0, variable.find('=')), variable.substr(variable.find('=') + 1));
    return changes;
  }

  /// Libraries read a variable such as OMP_NUM_THREADS as they are imported, so a job that needs one starts anew.
  bool can_use_first_process(const Map& changes) const {
    if (!script_->process().is_own_child() || !script_->process().is_waiting()) return false;
    return std::ranges::all_of(this_process::environment(), [&](const std::string& variable) {
      return changes.contains(variable.substr(0, variable.find('='))) ||
             std::ranges::count(script_->environment(), variable) > 0;
    });
  }

  /// The script starts where the user has started it. Hydra then sees to hydra.job.chdir.
  CommandEnd start_anew(const Map& start, Words variables, const Job& job, Readers readers,
                        const std::function<void()>& poll) const {
    variables.push_back("LADON_SCRIPT_JOB=" + wire::encode(start));
    const fs::path here = fs::current_path();
    fs::current_path(script_->call().cwd);
    const CommandEnd end =
        run_job_command(script_->call().words(), std::move(variables), job.output_dir(), job.rank(), readers, poll);
    fs::current_path(here);
    return end;
  }

  std::shared_ptr<Script> script_;
  mutable bool has_callbacks_ = false;
};

}  // namespace

std::shared_ptr<const Runnable> make_script_runnable(std::shared_ptr<Registry> registry,
                                                     std::shared_ptr<Script> script) {
  return std::make_shared<ScriptRunnable>(std::move(registry), std::move(script));
}

}  // namespace ladon
