#include "plugins/launch/slurm.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/error.h>
#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/log.h>

#include "core/text/text.h"
#include "plugins/launch/batch_script.h"
#include "plugins/launch/slurm_state.h"
#include "plugins/launch/tool.h"

namespace ladon::launch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// SLURM does not create the folders of its logs, so the part of submitit's pattern that depends on the job is dropped.
fs::path log_folder(const std::string& pattern) {
  fs::path folder = fs::absolute(pattern).lexically_normal();
  const auto is_per_job = [](const std::string& name) {
    return std::ranges::any_of(std::array{"%j", "%A", "%a", "%t"},
                               [&](const char* field) { return name.find(field) != std::string::npos; });
  };
  while (is_per_job(folder.filename())) folder = folder.parent_path();
  return folder;
}

/// Runs one sweep through SLURM. The scripts of its arrays are array-K.sh in the state folder, and array-K.json lists
/// their jobs. No id is kept, since a kill could come between submitting and noting it: squeue names each array task's
/// script.
class SlurmSweep {
 public:
  SlurmSweep(const SlurmOptions& options, JobQueue& queue)
      : options_(options),
        queue_(queue),
        logs_(options.submitit_folder.empty() ? queue.state_folder() : log_folder(options.submitit_folder)) {
    if (text::is_one_of('\\', logs_.string())) {
      throw ConfigError(
          Diagnostic{.message = fmt::format("SLURM cannot log to '{}', a path with a backslash", logs_.string()),
                     .notes = {"choose another with hydra.launcher.submitit_folder"}});
    }
    if (const char* clusters = std::getenv("SBATCH_CLUSTERS"); clusters != nullptr && *clusters != '\0') {
      throw ConfigError(Diagnostic{.message = "SBATCH_CLUSTERS would send the jobs where squeue does not look",
                                   .notes = {"set SLURM_CLUSTERS instead, which all of SLURM's programs read"}});
    }
    fs::create_directories(logs_);
    fs::create_directories(queue.state_folder());
    while (fs::exists(script_file(scripts_))) ++scripts_;
  }

  void run() {
    if (scripts_ > 0) adopt_earlier_jobs();
    try {
      for (submit(); !submitted_.empty() && queue_.stop_signal() == 0; submit()) {
        pause();
        if (queue_.stop_signal() == 0) poll_slurm();
      }
    } catch (const std::exception&) {
      report_jobs_left();
      throw;
    }
    queue_.is_interrupted() ? report_jobs_left() : cancel();
  }

 private:
  fs::path script_file(int number) const { return queue_.state_folder() / fmt::format("array-{}.sh", number); }
  static fs::path jobs_file(fs::path script) { return script.replace_extension(".json"); }

  void adopt_earlier_jobs() {
    // One folder may have several paths, as /home and /lustre/home.
    std::map<fs::path, Value> jobs_of;
    for (int number = 0; number < scripts_; ++number)
      jobs_of[fs::canonical(script_file(number))] = load(jobs_file(script_file(number)));
    for (const auto& [id, task] : list_array_tasks()) {
      std::error_code gone;
      const auto jobs = jobs_of.find(fs::canonical(task.script, gone));
      const std::optional<std::size_t> index = text::parse<std::size_t>(task.index);
      if (task.has_ended() || jobs == jobs_of.end() || !index) continue;
      const auto job = static_cast<JobNumber>(jobs->second.list().at(*index).integer());
      if (std::ranges::any_of(submitted_, [&](const auto& known) { return known.second == job; })) continue;
      submitted_[id] = job;
      queue_.adopt(job);
    }
    if (!submitted_.empty()) log::info(fmt::format("Reattached to {} jobs in SLURM's queue", submitted_.size()));
  }

  /// An array's limit holds for that array alone, so a new array takes only the room that the running ones leave.
  void submit() {
    const auto parallel = static_cast<std::size_t>(options_.array_parallelism);
    const std::size_t room = submitted_.empty()
                                 ? largest_array_
                                 : std::min(parallel - std::min(parallel, submitted_.size()), largest_array_);
    List jobs;
    std::vector<std::vector<std::string>> commands;
    while (const std::optional<JobNumber> job = jobs.size() < room ? queue_.take() : std::nullopt) {
      jobs.emplace_back(*job);
      commands.push_back(queue_.command(*job));
    }
    if (jobs.empty() || queue_.stop_signal() != 0) return;

    const fs::path file = script_file(scripts_++);
    const BatchScript script = batch_script(options_, commands, std::min(parallel, jobs.size()), logs_);
    write_file(jobs_file(file), to_json(jobs));
    write_file(file, script.text);
    std::vector<std::string> sbatch = {"sbatch", "--parsable"};
    sbatch.insert(sbatch.end(), script.arguments.begin(), script.arguments.end());
    sbatch.push_back(file);
    const ToolResult submitted = run_tool(sbatch);
    // A site's wrapper may print lines of its own first, and a federation adds ";CLUSTER".
    const std::string answer = text::split(text::trim(submitted.out), '\n').back();
    const std::string array = answer.substr(0, answer.find(';'));
    if (!submitted.succeeded || !text::parse<std::uint64_t>(array)) {
      std::vector<std::string> notes = text::split(submitted.error + '\n' + submitted.out, '\n');
      notes.push_back("the script is " + file.string());
      throw Error(Diagnostic{.message = "the jobs could not be submitted to SLURM", .notes = std::move(notes)});
    }

    for (std::size_t task = 0; task < jobs.size(); ++task)
      submitted_[fmt::format("{}_{}", array, task)] = static_cast<JobNumber>(jobs[task].integer());
    queue_.set_waiting(waiting_ += jobs.size());
    queue_.tell(
        fmt::format("Submitted {} job{} to SLURM as the array {}", jobs.size(), jobs.size() == 1 ? "" : "s", array));
  }

  /// The controller serves a whole cluster, so it is asked less often the longer a sweep lasts.
  void pause() {
    const Clock::time_point now = Clock::now();
    const Clock::time_point until = now + std::clamp<Clock::duration>((now - started_) / 30, 300ms, 30s);
    while (Clock::now() < until && queue_.stop_signal() == 0)
      queue_.wait(std::chrono::ceil<std::chrono::milliseconds>(std::min<Clock::duration>(until - Clock::now(), 1s)));
  }

  void poll_slurm() {
    std::map<std::string, ArrayTask> tasks;
    try {
      tasks = list_array_tasks();
    } catch (const Error& error) {
      if (!std::exchange(is_unreachable_, true)) queue_.tell(fmt::format("warning: {}; still trying", error.what()));
      return;
    }
    is_unreachable_ = false;
    waiting_ = 0;
    for (const auto& [id, job] : std::map(submitted_)) {
      const auto task = tasks.find(id);
      if (task == tasks.end()) {
        finish(id, "SLURM no longer lists it");
      } else if (task->second.has_ended() && !requeue(task->second)) {
        finish(id, "SLURM says " + task->second.state);
      } else if (task->second.is_waiting()) {
        ++waiting_;
        if (task->second.is_blocked() && reported_reasons_.insert(task->second.reason).second)
          queue_.tell(fmt::format("warning: SLURM will not start job #{} ({}) as things stand: {}", job, id,
                                  task->second.reason));
      }
    }
    queue_.set_waiting(waiting_);
  }

  /// Requeues an array task that could not requeue itself, since it was too slow to stop or had no warning.
  bool requeue(const ArrayTask& task) const {
    return task.was_cut_off() && task.restarts < options_.max_num_timeout &&
           run_tool({"scontrol", "requeue", task.id()}).succeeded;
  }

  void finish(const std::string& id, const std::string& how) {
    queue_.finish(submitted_.extract(id).mapped(),
                  {fmt::format("{} (SLURM job {})", how, id),
                   logs_ / (id + (options_.stderr_to_stdout ? "_log.out" : "_log.err"))});
  }

  std::vector<std::string> cancel_command() const {
    std::set<std::string> arrays;
    for (const auto& [id, job] : submitted_) arrays.insert(id.substr(0, id.find('_')));
    std::vector<std::string> words = {"scancel"};
    words.insert(words.end(), arrays.begin(), arrays.end());
    return words;
  }

  void cancel() {
    if (submitted_.empty()) return;
    if (!run_tool(cancel_command()).succeeded) return report_jobs_left();
    while (!submitted_.empty()) finish(submitted_.begin()->first, "it was cancelled");
  }

  void report_jobs_left() const {
    if (submitted_.empty()) return;
    queue_.tell(
        fmt::format("{} of the jobs are still in SLURM's queue, {} waiting and {} running. They go on without ladon.\n"
                    "To cancel them: {}",
                    submitted_.size(), waiting_, submitted_.size() - waiting_, fmt::join(cancel_command(), " ")));
  }

  const SlurmOptions& options_;
  JobQueue& queue_;
  fs::path logs_;
  std::size_t largest_array_ = largest_array();
  Clock::time_point started_ = Clock::now();
  int scripts_ = 0;
  std::map<std::string, JobNumber> submitted_;  // By the id of the array task.
  std::size_t waiting_ = 0;
  bool is_unreachable_ = false;
  std::set<std::string> reported_reasons_;
};

class SlurmLauncher final : public Launcher {
 public:
  explicit SlurmLauncher(SlurmOptions options) : options_(std::move(options)) {}
  void run(JobQueue& queue) override { SlurmSweep(options_, queue).run(); }

 private:
  SlurmOptions options_;
};

}  // namespace

std::shared_ptr<Launcher> slurm_launcher(SlurmOptions options) {
  return std::make_shared<SlurmLauncher>(std::move(options));
}

}  // namespace ladon::launch
