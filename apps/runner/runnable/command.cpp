#include "apps/runner/runnable/command.h"

#include <optional>

#include <fmt/format.h>

#include <ladon/log.h>

#include "apps/runner/job/check.h"
#include "apps/runner/job/secrets.h"
#include "apps/runner/runnable/program_job.h"
#include "core/config/fail.h"
#include "core/config/interpolation/evaluator.h"
#include "core/config/python/spelling.h"
#include "core/job/identity/input_recorder.h"
#include "core/process/descendants.h"
#include "core/process/job_command.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// The words with their `${...}` resolved in a job's config.
Words resolve_command(const Words& words, const Config& config) {
  const detail::PlacePtr& root = detail::Place::of(config);
  Words resolved;
  for (const std::string& word : words) {
    try {
      const auto place = std::make_shared<detail::Place>(detail::Place{root->scope, root, "", word});
      resolved.push_back(python::str(interpolation::Evaluator().resolve(place)));
    } catch (const ConfigError& error) {
      Diagnostic fault = error.diagnostic();
      fault.notes.push_back("in the command's argument " + python::repr(word));
      if (!fault.origin.source) fault.notes.emplace_back("a shell's own variable is written $NAME or \\${NAME}");
      throw ConfigError(std::move(fault));
    }
    if (resolved.back().find('\0') != std::string::npos)
      fail({}, fmt::format("the command's argument {} would hold a zero byte", python::repr(word)));
  }
  return resolved;
}

/// A job may run in its run folder, where a word such as `train.py` no longer names the file that the user saw.
void warn_of_paths_left_behind(const Words& words, const fs::path& start_folder) {
  for (const std::string& word : words) {
    std::error_code ignored;
    if (fs::exists(word, ignored) || !fs::is_regular_file(start_folder / word, ignored)) continue;
    log::warn(
        fmt::format("The command runs in the run folder, which has no '{0}'. Write '${{hydra:runtime.cwd}}/{0}', or "
                    "pass hydra.job.chdir=false.",
                    word));
  }
}

/// Checks the references below `node`. The program has its own targets and resolvers, and may fill in a `???`.
void check_references(const Config& node, Checker& checker) {
  if (node.written().is_list()) {
    for (const Config& element : node.elements()) check_references(element, checker);
  } else if (node.written().is_map()) {
    for (const auto& [name, child] : node.items()) check_references(child, checker);
  } else if (node.written().is_interpolation()) {
    checker.attempt(true, [&] {
      try {
        node.follow();
      } catch (const interpolation::MissingValue&) {
        return;
      } catch (const interpolation::UnknownResolver&) {
        return;
      }
    });
  }
}

class CommandRunnable final : public Runnable {
 public:
  CommandRunnable(std::shared_ptr<Registry> registry, Words words)
      : Runnable(std::move(registry), {}), words_(std::move(words)) {}

  Words words() const override { return words_; }

  bool has_entry_point(const Composition&) const override { return true; }

  std::vector<Fault> find_faults(const Composition& composition) const override {
    JobChecker checker(composition, *this);
    checker.check_callbacks(JobChecker::UnknownCallbacks::skip);
    checker.check_loggers();
    checker.check_settings();
    checker.check_run_dir();
    check_references(checker.composition().job(), checker);
    // A fault in the config would show again in each word that refers to it.
    if (checker.faults().empty()) checker.attempt(true, [&] { check_before_start(composition); });
    return checker.faults();
  }

  void check_before_start(const Composition& composition) const override {
    Composition placed = composition;
    placed.set("hydra.runtime.output_dir", "<run folder>");
    const JobEnvironment environment(placed.whole()["hydra"]);
    resolve_command(words_, placed.job());
  }

  Metrics run(const Composition& composition, Job& job) const override {
    const fs::path& folder = job.output_dir();
    const Words words = resolve_command(words_, job.config());
    const Readers readers = readers_of_values(composition, words_);
    if (InputRecorder* inputs = InputRecorder::current()) inputs->add_command(words);
    if (job.rank() == 0) warn_of_paths_left_behind(words, composition.whole().get<fs::path>("hydra.runtime.cwd"));
    ProgramJob program(job, *this, job.config(), readers);
    const CommandEnd end =
        run_job_command(words, program.start(), folder, job.rank(), readers, [&] { program.poll(); });
    program.end(end, fmt::format("'{}' {}", words[0], end.status.describe()));
    return program.result();
  }

  void end_leftover_processes(const fs::path& folder) const override {
    if (fs::exists(folder)) Descendants(folder, std::nullopt).end();
  }

 private:
  Words words_;
};

}  // namespace

std::shared_ptr<const Runnable> with_command(std::shared_ptr<const Runnable> runnable, Words words) {
  if (words.empty()) return runnable;
  return std::make_shared<CommandRunnable>(runnable->registry(), std::move(words));
}

}  // namespace ladon
