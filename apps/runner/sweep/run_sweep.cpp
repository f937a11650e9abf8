#include "apps/runner/sweep/run_sweep.h"

#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/callbacks.h"
#include "apps/runner/job/secrets.h"
#include "apps/runner/script/script_call.h"
#include "apps/runner/sweep/earlier_jobs.h"
#include "apps/runner/sweep/preview.h"
#include "apps/runner/sweep/pruning.h"
#include "apps/runner/sweep/queue.h"
#include "apps/runner/sweep/rerun.h"
#include "apps/runner/sweep/worker.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/job/identity/code_record.h"
#include "core/job/job_log.h"
#include "core/ranks/external_rank.h"
#include "core/sweep/frozen_tree.h"
#include "core/sweep/report/page.h"
#include "core/sweep/results/result_tables.h"
#include "core/sweep/sources/params.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t most_jobs_checked = 64;
constexpr std::size_t most_rows_printed = 25;

std::string command_on(const SweepPlan& sweep, std::string_view flag) {
  return fmt::format("{} {} {}", program_of(sweep.record().program), flag, text::shell_quote(sweep.folder().string()));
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
    sweep.record().replicates = plan_.replicates;
    check_sample();
    build_launcher();
    build_pruner(sweep);
    sweep.print_warnings();
  }

  /// Runs the jobs that are not done. `folder` must already have the sweep's record.
  void run(const fs::path& folder) {
    if (!fs::exists(folder / "multirun.yaml")) {
      Value summary = sweep_.base().root;
      summary.edit_map().erase("ladon");
      write_file_for(readers_of_config(sweep_.base()), folder / "multirun.yaml", to_yaml(summary));
    }
    sweep_.move_to(folder);
    const JobLog log(sweep_.base().whole()["hydra.hydra_logging"], {});
    const Callbacks callbacks(sweep_.base(), sweep_.runnable());
    // The launcher is built again, since its settings may name the sweep's folder.
    const std::shared_ptr<Launcher> launcher = build_launcher();
    fs::create_directories(sweep_.folder() / SweepRecord::jobs_folder);
    if (has_secrets_) hide_launcher_logs();
    sweep_.runnable().on_sweep_start(sweep_.base());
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
    attempt([&] { conclude(queue); });
    attempt([&] { sweep_.runnable().on_sweep_end(); });
    callbacks.multirun_end();
    if (!failure) return;
    std::cout.flush();
    std::cerr << fmt::format("To continue the sweep: {}\n", command_on(sweep_, "--resume"));
    std::rethrow_exception(failure);
  }

 private:
  std::shared_ptr<Launcher> build_launcher() const {
    const Config node = sweep_.launcher_settings();
    std::shared_ptr<Launcher> launcher = sweep_.runnable().registry()->instantiate<Launcher>(node);
    if (!launcher) throw node.error("a sweep needs a launcher");
    return launcher;
  }

  /// SLURM creates the jobs' logs itself, so only their folder can keep a secret that a job prints.
  void hide_launcher_logs() const {
    const fs::path logs = sweep_.folder() / ".submitit";
    if (!sweep_.base().whole().get<std::string>("hydra.launcher.submitit_folder", "").starts_with(logs.string()))
      return;
    fs::create_directories(logs);
    std::error_code ignored;  // Not every file system has permissions.
    fs::permissions(logs, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, ignored);
  }

  /// Also finds out whether the jobs have secrets, which a swept value or option may bring.
  void check_sample() {
    const auto has_secrets = [&](const Composition& config) {
      return readers_of_values(config, sweep_.record().command) == Readers::owner;
    };
    has_secrets_ = has_secrets(sweep_.base());
    std::map<fs::path, JobNumber> folders;
    bool has_warned = false;
    sweep_.source().sample(most_jobs_checked, [&](const JobEntry& sample) {
      in_job(sample, [&] {
        const Composition job = sweep_.compose_job(sample);
        sweep_.check_job(job);
        has_secrets_ = has_secrets_ || has_secrets(job);
        const auto [other, is_new] = folders.emplace(sweep_.folder_of(job), sample.number);
        if (is_new || std::exchange(has_warned, true)) return;
        std::cerr << fmt::format(
            "warning: jobs #{} and #{} have the same folder\n  add ${{hydra.job.num}} to hydra.sweep.subdir\n",
            other->second, sample.number);
      });
    });
  }

  void conclude(const SweepQueue& queue) const {
    const bool was_interrupted = queue.is_interrupted();
    const Results results = Results::of_sweep(sweep_.folder(), sweep_.record());
    keep_job_notes(sweep_.folder(), results.notes);
    std::cout << (was_interrupted ? results.tally() + '\n' : '\n' + results_table(results, most_rows_printed));
    write_csv_files(results);
    if (!was_interrupted) {
      std::cout << fmt::format("Results: {}{}\n", (sweep_.folder() / jobs_csv_file).string(),
                               results.replicates.empty() ? "" : fmt::format(", and {} beside it", groups_csv_file));
      std::cout << (queue.has_page() ? fmt::format("Report: {}\n", (sweep_.folder() / page_file).string())
                                     : fmt::format("For the page: {}\n", command_on(sweep_, "--report")));
    }
    sweep_.source().conclude(results);
  }

  SweepPlan& sweep_;
  JobSource::Plan plan_;
  bool has_secrets_ = false;
};

JobNumber parse_job_number(const std::string& word, const SweepRecord& record) {
  const std::optional<Value> number = python::parse_int(word);
  if (!number || number->number() < 0 || number->number() >= static_cast<double>(record.jobs))
    fail({}, fmt::format("expected the number of one of {} jobs after --job, found '{}'", record.jobs,
                         text::printable(word)));
  return static_cast<JobNumber>(number->integer());
}

/// Lets a frozen repository find these files too.
void add_files(Repository& frozen, const ConfigSources& files) {
  if (files.empty()) return;
  ConfigSources all = frozen.sources();
  all.insert(files.begin(), files.end());
  frozen.freeze(std::move(all));
}

/// Gives a resumed sweep more values. Returns the config files that it has newly taken in for them.
ConfigSources grow(SweepPlan& sweep, const std::vector<Override>& extensions, Repository& frozen) {
  ConfigSources added;
  for (const Override& extension : extensions) {
    for (const std::string& key : swept_keys({extension})) {
      const std::string group = key.substr(0, key.find('@'));
      if (frozen.is_group(group)) added.merge(new_options(frozen, group));
    }
    add_files(frozen, added);
    sweep.source().grow(extension, sweep.record());
  }
  return added;
}

}  // namespace

void start_sweep(SweepPlan& sweep) {
  SweepRunner runner(sweep);
  sweep.freeze();
  const RunFolder folder = claim_folder(sweep.base(), RunFolder::Holder::sweep);
  if (SweepRecord::is_in(folder.path())) {
    SweepRecord::refuse_newer(folder.path());
    compare_with_earlier_sweep(sweep, folder.path());
  }
  const std::optional<fs::path> aside =
      folder.move_aside({SweepRecord::file, private_tree_file, later_tree_file, SweepRecord::jobs_folder,
                         SweepQueue::launcher_folder, CodeRecord::of_sweep, "multirun.yaml", jobs_csv_file,
                         groups_csv_file, "optimization_results.yaml", page_file, LivePage::query_file});
  if (aside) std::cerr << fmt::format("Moved the earlier sweep's results to {}\n", aside->string());
  sweep.record().script = sweep.runnable().description(RunFolder::Holder::sweep);
  store_private_tree(folder.path(), sweep.record());
  sweep.record().write(folder.path());
  record_sweep_code(sweep, folder.path());
  runner.run(folder.path());
}

void resume_sweep(const fs::path& named, const Resumption& resumption, Composer::Options options,
                  const std::shared_ptr<const Runnable>& runnable) {
  const fs::path folder = fs::absolute(named / "").lexically_normal().parent_path();
  std::optional<RunFolder> claim;
  if (!resumption.job) claim.emplace(folder, RunFolder::Naming::chosen, RunFolder::Holder::sweep);
  SweepRecord record = SweepRecord::read(folder);
  const SweepRecord before = record;
  const std::vector<Override> extensions = amend_record(record, resumption.overrides);
  if (resumption.job && !extensions.empty())
    fail(extensions[0].origin, "one job cannot take more values",
         {"give them to its sweep: --resume " + text::shell_quote(folder.string())});
  if (!resumption.command.empty()) record.command = resumption.command;
  record.script = runnable->description(RunFolder::Holder::sweep);

  // Relative paths mean what they did, as long as the folder where the sweep was started is still there.
  std::error_code gone;
  fs::current_path(record.cwd, gone);
  options.config_path = record.config_path;
  options.config_name = record.config_name;
  options.config_dir = record.config_dir;
  options.version_base = VersionBase(record.version_base);
  options.plugin_configs.assign(record.plugin_configs.begin(), record.plugin_configs.end());
  if (!options.peer) options.job_name = fs::path(record.program.at(0)).filename().string();
  options.frozen = whole_tree(folder, record);
  Composer composer(std::move(options));
  SweepPlan sweep(composer, std::move(record), runnable);
  ConfigSources later_files = read_later_tree(folder);
  add_files(composer.repository(), later_files);

  if (resumption.job) {
    unblock_all_signals();  // This process has inherited the mask of a launcher, which blocks the stop signals.
    sweep.move_to(folder);
    const JobNumber job = parse_job_number(*resumption.job, sweep.record());
    note_amendments(before, sweep.record(), folder, job);
    if (resumption.names_job_folder) record_sweep_code(sweep, folder);
    return run_sweep_job(sweep, {.job = job});
  }
  sweep.note_idle_settings(resumption.overrides);
  const ConfigSources new_files = grow(sweep, extensions, composer.repository());
  sweep.source().check_earlier_replicates(before.replicates);
  SweepRunner runner(sweep);
  if (resumption.rerun) {
    for (JobEntry& job : choose_jobs(folder, *resumption.rerun, sweep.record().jobs))
      queue_again(folder, std::move(job));
  }
  if (!new_files.empty()) {
    later_files.insert(new_files.begin(), new_files.end());
    write_later_tree(folder, later_files);
  }
  warn_of_changed_inputs(sweep, folder);
  record_sweep_code(sweep, folder);
  note_amendments(before, sweep.record(), folder, std::nullopt);
  if (!resumption.overrides.empty() || !resumption.command.empty() || before.script != sweep.record().script)
    sweep.record().write(folder);
  runner.run(folder);
}

}  // namespace ladon
