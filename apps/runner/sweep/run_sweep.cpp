#include "apps/runner/sweep/run_sweep.h"

#include <algorithm>
#include <iostream>
#include <set>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/callbacks.h"
#include "apps/runner/sweep/preview.h"
#include "apps/runner/sweep/queue.h"
#include "apps/runner/sweep/worker.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/job/job_log.h"
#include "core/ranks/external_rank.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t most_jobs_checked = 64;
constexpr std::size_t most_rows_printed = 25;

std::string resume_command(const SweepPlan& sweep) {
  return fmt::format("{} --resume {}", text::shell_quote(sweep.record().program[0]),
                     text::shell_quote(sweep.folder().string()));
}

class SweepRunner {
 public:
  /// Checks all that can be checked before the sweep has a folder, and completes the sweep's record.
  explicit SweepRunner(SweepPlan& sweep) : sweep_(sweep) {
    if (const std::optional<ExternalRank> external = find_external_rank(); external && external->size > 1) {
      fail(
          {},
          fmt::format("{} has started {} ranks, and each would run the whole sweep", external->starter, external->size),
          {"start the sweep once, and give its jobs ranks with ladon.nprocs or hydra.launcher.tasks_per_node"});
    }
    forget_external_rank();
    plan_ = sweep.source().start(sweep.base());
    sweep.record().jobs = plan_.jobs;
    sweep.record().goal = plan_.goal;
    check_sample();
    build_launcher();
    sweep.print_warnings();
  }

  /// Runs the jobs that are not done. `folder` must already have the sweep's record.
  void run(const fs::path& folder) {
    if (!fs::exists(folder / "multirun.yaml")) {
      Value summary = sweep_.base().root;
      summary.edit_map().erase("ladon");
      write_file(folder / "multirun.yaml", to_yaml(summary));
    }
    sweep_.move_to(folder);
    const JobLog log(sweep_.base().whole()["hydra.hydra_logging"], {});
    const Callbacks callbacks(sweep_.base(), *sweep_.runnable().registry());
    // The launcher is built again, since its settings may name the sweep's folder.
    const std::shared_ptr<Launcher> launcher = build_launcher();
    fs::create_directories(sweep_.folder() / SweepRecord::jobs_folder);
    SweepQueue queue(sweep_, plan_, launcher->shows_output());
    callbacks.multirun_start();

    std::exception_ptr failure;
    const auto attempt = [&](const auto& step) {
      try {
        step();
      } catch (const std::exception&) {
        if (!failure) failure = std::current_exception();
      }
    };
    attempt([&] { launcher->run(queue); });
    attempt([&] { queue.close(); });
    attempt([&] { conclude(queue.is_interrupted()); });
    callbacks.multirun_end();
    if (!failure) return;
    std::cout.flush();
    std::cerr << fmt::format("To continue the sweep: {}\n", resume_command(sweep_));
    std::rethrow_exception(failure);
  }

 private:
  std::shared_ptr<Launcher> build_launcher() const {
    const Config node = sweep_.launcher_settings();
    std::shared_ptr<Launcher> launcher = sweep_.runnable().registry()->instantiate<Launcher>(node);
    if (!launcher) throw node.error("a sweep needs a launcher");
    return launcher;
  }

  void check_sample() const {
    std::map<fs::path, JobNumber> folders;
    bool has_warned = false;
    sweep_.source().sample(most_jobs_checked, [&](const JobEntry& sample) {
      in_job(sample, [&] {
        const Composition job = sweep_.compose_job(sample);
        sweep_.check_job(job);
        const auto [other, is_new] = folders.emplace(sweep_.folder_of(job), sample.number);
        if (is_new || std::exchange(has_warned, true)) return;
        std::cerr << fmt::format(
            "warning: jobs #{} and #{} have the same folder\n  add ${{hydra.job.num}} to hydra.sweep.subdir\n",
            other->second, sample.number);
      });
    });
  }

  void conclude(bool was_interrupted) const {
    const Results results = Results::of_sweep(sweep_.folder(), sweep_.record());
    std::cout << (was_interrupted ? results.tally() + '\n' : '\n' + results.table(most_rows_printed));
    write_file(sweep_.folder() / "results.csv", results.csv());
    if (!was_interrupted) std::cout << fmt::format("Results: {}\n", (sweep_.folder() / "results.csv").string());
    sweep_.source().conclude(results);
  }

  SweepPlan& sweep_;
  JobSource::Plan plan_;
};

/// The top-level keys in which two jobs' configs differ.
std::vector<std::string> differing_keys(const Map& one, const Map& other) {
  std::set<std::string> keys;
  for (const auto& [from, to] : {std::pair(&one, &other), std::pair(&other, &one)}) {
    for (const auto& [key, value] : *from) {
      if (key != "hydra" && key != "ladon" && (!to->contains(key) || *to->find(key) != value))
        keys.insert(python::str(key));
    }
  }
  return {keys.begin(), keys.end()};
}

/// A job would refuse another job's checkpoint only when it starts. This finds the clash while the earlier sweep can
/// still be resumed.
void refuse_others_checkpoints(SweepPlan sweep, const fs::path& folder) {
  sweep.move_to(folder);
  for_each_job(folder, [&](const JobEntry& earlier) {
    const fs::path place = (folder / earlier.folder).lexically_normal();
    if (earlier.number >= sweep.record().jobs || !fs::exists(place / RunFolder::checkpoint)) return;
    std::string difference;
    if (const auto overrides = sweep.source().foresee(earlier.number)) {
      const Composition job = sweep.compose_job({.number = earlier.number, .overrides = *overrides});
      const std::optional<JobRecord> record = JobRecord::read(place);
      if (!record || sweep.folder_of(job) != place) return;
      const std::vector<std::string> keys = differing_keys(record->root.map(), job.root.map());
      if (keys.empty()) return;
      difference = fmt::format("job #{} differs in {}", earlier.number, text::join(keys, ", "));
    }
    fail({}, fmt::format("'{}' holds the checkpoints of another sweep", folder.string()),
         {difference, "to continue that one: " + resume_command(sweep),
          "to start afresh, choose another folder with hydra.sweep.dir"});
  });
}

JobNumber parse_job_number(const std::string& word, const SweepRecord& record) {
  const std::optional<Value> number = python::parse_int(word);
  if (!number || number->number() < 0 || number->number() >= static_cast<double>(record.jobs))
    fail({}, fmt::format("expected the number of one of {} jobs after --job, found '{}'", record.jobs,
                         text::printable(word)));
  return static_cast<JobNumber>(number->integer());
}

}  // namespace

void start_sweep(SweepPlan& sweep) {
  SweepRunner runner(sweep);
  sweep.freeze();
  const RunFolder folder = claim_folder(sweep.base(), RunFolder::Holder::sweep);
  if (SweepRecord::is_in(folder.path())) {
    SweepRecord::refuse_newer(folder.path());
    refuse_others_checkpoints(sweep, folder.path());
  }
  const std::optional<fs::path> aside =
      folder.move_aside({SweepRecord::file, SweepRecord::jobs_folder, SweepQueue::launcher_folder, "multirun.yaml",
                         "results.csv", "optimization_results.yaml", "report.html"});
  if (aside) std::cerr << fmt::format("Moved the earlier sweep's results to {}\n", aside->string());
  sweep.record().write(folder.path());
  runner.run(folder.path());
}

std::optional<SweptJob> find_unfinished_job(const fs::path& folder) {
  std::error_code absent;
  std::optional<SweptJob> found;
  const fs::path place = fs::canonical(folder, absent);
  for (fs::path sweep = place.parent_path(); !found && sweep.has_relative_path(); sweep = sweep.parent_path()) {
    if (!SweepRecord::is_in(sweep)) continue;
    for_each_job(sweep, [&](const JobEntry& job) {
      if (!job.is_final() && fs::equivalent(sweep / job.folder, place, absent)) found = {sweep, job.number};
    });
  }
  return found;
}

void resume_sweep(const fs::path& named, const Resumption& resumption, Composer::Options options,
                  const std::shared_ptr<const Runnable>& runnable) {
  const fs::path folder = fs::absolute(named / "").lexically_normal().parent_path();
  std::optional<RunFolder> claim;
  if (!resumption.job) claim.emplace(folder, RunFolder::Naming::chosen, RunFolder::Holder::sweep);
  SweepRecord record = SweepRecord::read(folder);
  amend_record(record, resumption.overrides);
  if (!resumption.command.empty()) record.command = resumption.command;

  // Relative paths mean what they did, as long as the folder where the sweep was started is still there.
  std::error_code gone;
  fs::current_path(record.cwd, gone);
  options.config_path = record.config_path;
  options.config_name = record.config_name;
  options.config_dir = record.config_dir;
  options.version_base = VersionBase(record.version_base);
  options.plugin_configs.assign(record.plugin_configs.begin(), record.plugin_configs.end());
  options.job_name = fs::path(record.program.at(0)).filename().string();
  options.frozen = record.tree;
  Composer composer(std::move(options));
  SweepPlan sweep(composer, std::move(record), runnable);

  if (resumption.job) {
    unblock_all_signals();  // This process has inherited the mask of a launcher, which blocks the stop signals.
    sweep.move_to(folder);
    return run_sweep_job(sweep, {.job = parse_job_number(*resumption.job, sweep.record())});
  }
  sweep.note_idle_settings(resumption.overrides);
  SweepRunner runner(sweep);
  if (!resumption.overrides.empty() || !resumption.command.empty()) sweep.record().write(folder);
  runner.run(folder);
}

}  // namespace ladon
