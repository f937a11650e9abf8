// ladon::main: reads the command line, does the one thing that it asks for, and turns the outcome into an exit status.

#include <algorithm>
#include <array>
#include <iostream>

#include <fmt/format.h>

#include <ladon/main.h>

#include "apps/runner/command_line.h"
#include "apps/runner/config_choice.h"
#include "apps/runner/idle_settings.h"
#include "apps/runner/inspect/inspect.h"
#include "apps/runner/installation.h"
#include "apps/runner/job/check.h"
#include "apps/runner/job/run_job.h"
#include "apps/runner/job/secrets.h"
#include "apps/runner/report/show_diff.h"
#include "apps/runner/report/show_report.h"
#include "apps/runner/runnable/app.h"
#include "apps/runner/runnable/command.h"
#include "apps/runner/runnable/script.h"
#include "apps/runner/sweep/earlier_jobs.h"
#include "apps/runner/sweep/preview.h"
#include "apps/runner/sweep/run_sweep.h"
#include "core/config/fail.h"
#include "core/job/command_script.h"
#include "core/process/signals.h"
#include "core/process/standard_streams.h"
#include "core/sweep/swept_job.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// The script that `python -m ladon SCRIPT` names, at its `main()` call. Null if the command line does not need it.
std::shared_ptr<Script> start_script(const std::optional<ScriptCall>& call) {
  const auto needs_no_script = [](const std::string& word) {
    constexpr std::array flags = {"--resume", "--report", "--diff", "--version", "--targets", "--schema"};
    return std::ranges::count(flags, word.substr(0, word.find('='))) > 0;
  };
  // The script's own parser may have flags of these names, so only the first word decides.
  if (!call || (!call->arguments.empty() && needs_no_script(call->arguments[0]))) return nullptr;
  return std::make_shared<Script>(*call);
}

void refuse_beside_script(const CommandLine& line) {
  if (!line.command.empty()) fail({}, "the script is the job, so it goes with no -- COMMAND");
  if (line.version_base) fail({}, "a script gives its version_base to @hydra.main, so it goes with no --version-base");
  if (line.shell_completion) fail({}, "--shell-completion is for the command `ladon`, and not for a script");
}

class Invocation {
 public:
  Invocation(std::vector<std::string> words, const Program& program, const JobFunction& job_function)
      : words_(std::move(words)),
        call_(ScriptCall::take_from(words_)),
        script_(start_script(call_)),
        line_(parse_command_line(arguments())),
        program_(program),
        runnable_(make_app_runnable(program, job_function)) {}

  void run() {
    for (const std::string& warning : line_.warnings) std::cerr << "warning: " + warning + '\n';
    if (call_) refuse_beside_script(line_);
    if (line_.version) return print("ladon " LADON_VERSION "\n");
    if (line_.targets) return print(show_targets(registry(), *line_.targets, line_.wants_json()));
    if (line_.schema) return print(json_schema(registry()));
    if (line_.shell_completion) {
      return print(shell_completion(*line_.shell_completion, words_[0], registry(),
                                    [this](const CommandLine& typed) { return composer_options(typed); }));
    }
    refuse_files_as_overrides(line_);
    // A script's Hydra may have aliases for overrides, which it expands once the config is chosen.
    if (!call_ || line_.resume) overrides_ = parse_overrides(line_.overrides);
    if (line_.resume && !line_.help) return resume(*line_.resume);
    if (line_.report && !line_.help) return show_report(line_);
    if (line_.diff && !line_.help) return show_diff(line_.folders[0], line_.folders[1], line_.wants_json());

    if (call_ && !script_) script_ = std::make_shared<Script>(*call_);
    use_script();
    composer_.emplace(composer_options(line_));
    if (script_) overrides_ = parse_overrides(script_->overrides());
    if (line_.help) return print(app_help(*composer_, overrides_, line_.resolve.has_value()));
    if (line_.hydra_help) return print(hydra_help(*composer_, overrides_));
    if (!script_) warn_about_config_name(*composer_, line_);
    if (line_.cfg) return print(show_config(composer_->compose(overrides_), line_));
    if (line_.explain) return print(explain(*composer_, overrides_, *line_.explain));
    if (line_.info) return print(info(*composer_, overrides_, registry(), *line_.info));
    if (is_sweep()) return sweep();
    single_job();
  }

  void print_warnings() {
    if (composer_) composer_->print_warnings();
  }

 private:
  Registry& registry() const { return *runnable_->registry(); }
  static void print(const std::string& text) { std::cout << text; }

  std::vector<std::string> arguments() const {
    if (script_) return script_->arguments();
    return call_ ? call_->arguments : std::vector(words_.begin() + 1, words_.end());
  }

  void use_script() {
    if (script_) runnable_ = make_script_runnable(runnable_->registry(), script_);
  }

  Composer::Options composer_options(const CommandLine& line) const {
    return script_ ? script_->choose_config(program_options(), line) : choose_config(program_options(), line, program_);
  }

  Composer::Options program_options() const {
    return {.job_name = fs::path(words_[0]).filename().string(),
            .share_dir = share_folder(),
            .extensions = program_.extensions,
            .plugins = Catalog::of(registry()),
            .plugin_configs = plugin_config_folders()};
  }

  /// The config itself can ask for a sweep, with hydra.mode.
  bool is_sweep() {
    if (line_.multirun) return true;
    try {
      return composer_->compose_for_sweep(overrides_).whole()["hydra.mode"].value() == "MULTIRUN";
    } catch (const ConfigError&) {
      return false;  // The error comes again, or a clearer one, when the single job is composed.
    }
  }

  /// Adds hydra.mode as one more override, as Hydra does.
  void set_mode(const std::string& mode) {
    if (std::ranges::none_of(overrides_, [&](const Override& given) { return given.line() == "hydra.mode=" + mode; })) {
      overrides_.push_back(parse_override("hydra.mode=" + mode));
    }
  }

  /// The command line for cmd.sh, with the program's full path.
  std::vector<std::string> command() const {
    std::vector<std::string> command = words_;
    if (fs::path(command[0]).has_parent_path()) command[0] = fs::absolute(command[0]).lexically_normal().string();
    return command;
  }

  /// Makes the runnable that of a folder, if that is a script's. A script may change the working folder.
  void open_script_of(const fs::path& folder, bool is_sweep) {
    script_ = nullptr;
    script_ = Script::of_folder(folder, is_sweep, call_);
    if (script_) refuse_beside_script(line_);
    if (call_ && !script_) {
      fail({}, fmt::format("'{}' was not started by a script", folder.string()),
           {"leave out the script's name before --resume"});
    }
    use_script();
  }

  void continue_sweep(const fs::path& named, const Resumption& resumption) {
    const fs::path folder = fs::absolute(named);
    if (SweepRecord::is_in(named)) open_script_of(named, true);
    resume_sweep(script_ ? folder : named, resumption, script_ ? composer_options(line_) : program_options(),
                 runnable_);
    if (script_ && !resumption.job) script_->process().run_to_end();
  }

  void resume(const fs::path& folder) {
    if (SweepRecord::is_in(folder) || line_.job || line_.rerun)
      return continue_sweep(folder, {overrides_, line_.command, line_.job, line_.rerun});
    // A sweep's job is resumed through its sweep, which would otherwise not learn of the result.
    if (const std::optional<SweptJob> job = find_unfinished_job(folder); job && !job->is_pruned)
      return continue_sweep(job->sweep, {overrides_, line_.command, std::to_string(job->number), {}, true});
    JobPlan plan = plan_resume(folder, overrides_,
                               {.resolvers = program_.extensions.resolvers, .plugins = Catalog::of(registry())});
    open_script_of(folder, false);
    plan.composition.scope.foreign = script_;
    if (script_) script_->review(plan.composition, true);
    for (const Diagnostic& warning : idle_overrides(plan.composition, overrides_))
      std::cerr << "warning: " + warning.str() + '\n';
    if (!line_.command.empty()) {
      plan.command.erase(std::ranges::find(plan.command, "--"), plan.command.end());
      plan.command.insert(plan.command.end(), std::ranges::find(words_, "--"), words_.end());
    }
    run_single(std::move(plan));
  }

  /// Runs a job that is not part of a sweep. Its `-- COMMAND` comes from the plan, where --resume has put it.
  void run_single(JobPlan plan) const {
    const std::shared_ptr<const Runnable> runnable = with_command(runnable_, command_words(plan.command));
    plan.keeps_files = plan.resumes && !runnable->traits().uses_ladon_checkpoints;
    plan.inherits_files = runnable->traits().inherits_files;
    plan.on_folder = note_run_outside_sweep;
    run_job(std::move(plan), *runnable);
  }

  void single_job() {
    set_mode("RUN");
    Composition composition = composer_->compose(overrides_);
    for (const auto& warnings : {idle_overrides(composition, overrides_), idle_without_multirun(composition),
                                 idle_in_job(composition, *with_command(runnable_, line_.command))}) {
      for (const Diagnostic& warning : warnings) composer_->repository().warn(warning);
    }
    print_warnings();
    if (line_.check) {
      const std::shared_ptr<const Runnable> runnable = with_command(runnable_, line_.command);
      const std::vector<Fault> faults = runnable->find_faults(composition);
      if (!faults.empty() && !runnable->has_entry_point(composition)) {
        composer_->repository().warn(
            {.message = "the config names no ladon.app",
             .notes = {"if it is another program's, add -- COMMAND, which leaves its targets to that"}});
      }
      refuse_any(faults);
      return print("No faults.\n");
    }
    if (!line_.dry_run) return run_single({std::move(composition), command()});
    std::vector<std::string> lines;
    for (const Override& override : overrides_) {
      if (!override.is_setting()) lines.push_back(override.line());
    }
    print(job_line(0, lines, line_.wants_json()) + '\n');
  }

  void sweep() {
    set_mode("MULTIRUN");
    std::vector<std::string> flags = script_ ? script_->program() : std::vector{command()[0]};
    for (const auto& [name, value] :
         {std::pair("--config-path", line_.config_path), std::pair("--config-name", line_.config_name),
          std::pair("--config-dir", line_.config_dir), std::pair("--version-base", line_.version_base)}) {
      if (value) flags.insert(flags.end(), {name, *value});
    }
    SweepPlan plan(*composer_, draft_record(*composer_, overrides_, std::move(flags), line_.command), runnable_);
    plan.note_idle_settings(overrides_);
    for (const Diagnostic& warning : exposed_params(plan.base())) composer_->repository().warn(warning);
    if (line_.dry_run) return list_sweep(plan, line_.wants_json());
    if (line_.check) return check_sweep(plan);
    start_sweep(plan);
    if (script_) script_->process().run_to_end();
  }

  std::vector<std::string> words_;
  std::optional<ScriptCall> call_;  // Empty unless the command line names a script.
  std::shared_ptr<Script> script_;
  CommandLine line_;
  const Program& program_;
  std::shared_ptr<const Runnable> runnable_;
  std::vector<Override> overrides_;
  std::optional<Composer> composer_;
};

}  // namespace

int main(int argc, const char* const* argv, const Program& program, const JobFunction& job_function) {
  tolerate_closed_streams();
  std::optional<Invocation> invocation;
  const auto finish = [&](int status, std::string_view error) {
    std::cout.flush();
    if (invocation) invocation->print_warnings();
    if (status != 0) std::cerr << fmt::format("error: {}\n", error);
    return status;
  };
  try {
    invocation.emplace(argc > 0 ? std::vector<std::string>(argv, argv + argc) : std::vector<std::string>{"ladon"},
                       program, job_function);
    invocation->run();
    return finish(std::cout.flush() || has_output_lost_its_reader() ? 0 : 1, "cannot write to standard output");
  } catch (const ConfigError& error) {
    return finish(2, error.what());
  } catch (const Interrupted& stop) {
    return finish(128 + stop.signal, stop.what());
  } catch (const std::exception& error) {
    return finish(1, error.what());
  }
}

}  // namespace ladon
