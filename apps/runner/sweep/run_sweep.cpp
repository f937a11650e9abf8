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
#include "core/ranks/outside_launcher.h"
#include "core/sweep/params.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// So many jobs are checked before the first starts, and so many rows are printed after the last has ended.
constexpr std::uint64_t most_checked = 64;
constexpr std::size_t most_printed = 25;

std::string resume_command(const SweepPlan& sweep) {
  return fmt::format("{} --resume {}", text::shell_quote(sweep.record().program[0]),
                     text::shell_quote(sweep.folder().string()));
}

/// What it takes to run a sweep, once all that can be checked beforehand has been.
class Run {
 public:
  explicit Run(SweepPlan& sweep) : sweep_(sweep) {
    if (const std::optional<Launch> launch = find_launcher(); launch && launch->size > 1) {
      fail({}, fmt::format("{} has started {} ranks, and each would run the whole sweep", launch->name, launch->size),
           {"start the sweep once, and give its jobs ranks with ladon.nprocs or hydra.launcher.tasks_per_node"});
    }
    forget_launcher();
    if (sweep.space()) search_.emplace(sweep);
    sweep.record().jobs = search_ ? search_->plan().trials : sweep.grid()->size();
    sweep.record().goal = search_ ? search_->goal() : read_goal(sweep.base());
    check_sample();
    build_launcher();
    sweep.print_warnings();
  }

  /// `folder` has the sweep's record.
  void go(const fs::path& folder) {
    if (!fs::exists(folder / "multirun.yaml")) {
      Value summary = sweep_.base().root;
      summary.edit_map().erase("ladon");
      write_file(folder / "multirun.yaml", to_yaml(summary));
    }
    sweep_.move_to(folder);
    const JobLog log(sweep_.base().whole()["hydra.hydra_logging"], {});
    const Callbacks callbacks(sweep_.base(), *sweep_.runnable().registry);
    // Again, since its settings may name the sweep's folder.
    const std::shared_ptr<Launcher> launcher = build_launcher();
    fs::create_directories(sweep_.folder() / SweepRecord::jobs_folder);
    SweepQueue queue(sweep_, search_ ? &*search_ : nullptr, launcher->shows_output());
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
    const Config node = sweep_.base().whole()["hydra.launcher"];
    std::shared_ptr<Launcher> launcher = sweep_.runnable().registry->instantiate<Launcher>(node);
    if (!launcher) throw node.error("a sweep needs a launcher");
    return launcher;
  }

  void check_sample() const {
    std::map<fs::path, JobNumber> folders;
    bool has_warned = false;
    for (const SweepPlan::Sample& sample : sweep_.sample(most_checked)) {
      in_job(sample, [&] {
        const Composition job = sweep_.compose_job(sample.number, sample.overrides);
        sweep_.check_job(job);
        const auto [other, is_new] = folders.emplace(sweep_.folder_of(job), sample.number);
        if (is_new || std::exchange(has_warned, true)) return;
        std::cerr << fmt::format(
            "warning: jobs #{} and #{} have the same folder\n  add ${{hydra.job.num}} to hydra.sweep.subdir\n",
            other->second, sample.number);
      });
    }
  }

  void conclude(bool was_interrupted) const {
    const Results results = Results::of_sweep(sweep_.folder(), sweep_.record());
    std::cout << (was_interrupted ? results.tally() + '\n' : '\n' + results.table(most_printed));
    write_file(sweep_.folder() / "results.csv", results.csv());
    if (!was_interrupted) std::cout << fmt::format("Results: {}\n", (sweep_.folder() / "results.csv").string());
    if (!search_ || search_->write_best(results)) return;
    throw Error(
        Diagnostic{.message = "no trial has given a number to optimise",
                   .notes = {results.metrics.empty()
                                 ? "a command returns one in $LADON_OUTPUT_DIR/metrics.json, and an app from run()"
                                 : suggest(results.objective, results.metrics, "their metrics")}});
  }

  SweepPlan& sweep_;
  std::optional<Search> search_;
};

/// The keys at the top of two jobs' configs that differ.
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

/// A job refuses another job's checkpoint. It is better found now, while the earlier sweep can still be resumed.
void refuse_others_checkpoints(SweepPlan sweep, const fs::path& folder) {
  sweep.move_to(folder);
  for_each_job(folder, [&](const JobEntry& earlier) {
    const fs::path place = (folder / earlier.folder).lexically_normal();
    if (earlier.number >= sweep.record().jobs || !fs::exists(place / RunFolder::checkpoint)) return;
    std::string difference;
    if (sweep.grid()) {
      const Composition job = sweep.compose_job(earlier.number, sweep.grid()->job(earlier.number));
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

bool is_below(const std::string& key, std::initializer_list<std::string_view> nodes) {
  return std::ranges::any_of(nodes, [&](std::string_view node) {
    return key.starts_with(node) && (key.size() == node.size() || key[node.size()] == '.');
  });
}

/// By its key, or as a part of a map.
bool sets_key(const Override& override, const std::string& key) {
  if (key == override.target()) return true;
  if (!key.starts_with(override.key + ".") || override.value() == nullptr) return false;
  return override.action == Override::Action::remove ||
         find_written(*override.value(), split_path(key.substr(override.key.size() + 1))) != nullptr;
}

/// The jobs keep their numbers and folders, so what decides those cannot change.
void amend(SweepRecord& record, const Resumption& resumption) {
  if (!resumption.command.empty()) record.command = resumption.command;
  for (const Override& override : resumption.overrides) {
    const auto is_set = [&](const std::string& key) { return sets_key(override, key); };
    if (override.sweep() != nullptr || std::ranges::any_of(record.swept, is_set) ||
        is_below(override.key, {"hydra/sweeper", "hydra.sweeper.params", "hydra.sweeper.search_space", "hydra.sweep",
                                "hydra.searchpath", "hydra.mode"})) {
      fail(override.origin, "a resumed sweep keeps its jobs and their folders", {"start a new sweep to change them"});
    }
  }
  // One launcher's settings are not another's.
  if (std::ranges::count(resumption.overrides, "hydra/launcher", &Override::key) > 0) {
    std::erase_if(record.overrides, [](const std::string& line) {
      return is_below(parse_override(line).key, {"hydra/launcher", "hydra.launcher"});
    });
  }
  for (const Override& override : resumption.overrides) {
    std::vector<std::string>& lines = is_shared_setting(override) ? record.overrides : record.changes;
    std::erase(lines, override.line());
    lines.push_back(override.line());
  }
}

JobNumber parse_job_number(const std::string& word, const SweepRecord& record) {
  const std::optional<Value> number = python::parse_int(word);
  if (!number || number->number() < 0 || number->number() >= static_cast<double>(record.jobs))
    fail({}, fmt::format("expected the number of one of {} jobs after --job, found '{}'", record.jobs,
                         text::printable(word)));
  return static_cast<JobNumber>(number->integer());
}

/// A launcher that started this process may have had them blocked.
void unblock_signals() {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

void start_sweep(SweepPlan& sweep) {
  Run run(sweep);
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
  run.go(folder.path());
}

std::optional<SweptJob> find_unfinished_job(const fs::path& folder) {
  std::error_code absent;
  std::optional<SweptJob> found;
  const fs::path place = fs::canonical(folder, absent);
  for (fs::path sweep = place.parent_path(); !found && sweep.has_relative_path(); sweep = sweep.parent_path()) {
    if (!SweepRecord::is_in(sweep)) continue;
    for_each_job(sweep, [&](const JobEntry& job) {
      if (job.state != JobEntry::State::done && fs::equivalent(sweep / job.folder, place, absent))
        found = {sweep, job.number};
    });
  }
  return found;
}

void resume_sweep(const fs::path& named, const Resumption& resumption, Composer::Options options,
                  const Runnable& runnable) {
  const fs::path folder = fs::absolute(named / "").lexically_normal().parent_path();
  std::optional<RunFolder> claim;
  if (!resumption.job) claim.emplace(folder, RunFolder::Naming::chosen, RunFolder::Holder::sweep);
  SweepRecord record = SweepRecord::read(folder);
  amend(record, resumption);

  // Relative paths mean what they did, as long as the folder where the sweep was started is still there.
  std::error_code gone;
  fs::current_path(record.cwd, gone);
  options.config_path = record.config_path;
  options.config_name = record.config_name;
  options.config_dir = record.config_dir;
  options.plugin_configs.assign(record.plugin_configs.begin(), record.plugin_configs.end());
  options.job_name = fs::path(record.program.at(0)).filename().string();
  options.frozen = record.tree;
  Composer composer(std::move(options));
  SweepPlan sweep(composer, std::move(record), runnable);

  if (resumption.job) {
    unblock_signals();
    sweep.move_to(folder);
    return work(sweep, {.job = parse_job_number(*resumption.job, sweep.record())});
  }
  Run run(sweep);
  if (!resumption.overrides.empty() || !resumption.command.empty()) sweep.record().write(folder);
  run.go(folder);
}

}  // namespace ladon
