#include "plugins/launch/slurm.h"

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/log.h>

#include "core/process/readers.h"
#include "core/text/text.h"
#include "plugins/launch/batch_script.h"
#include "plugins/launch/sbatch.h"
#include "plugins/launch/slurm_state.h"
#include "plugins/launch/submit_limit.h"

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
  if (text::is_one_of('\\', folder.string())) {
    throw ConfigError(
        Diagnostic{.message = fmt::format("SLURM cannot log to '{}', a path with a backslash", folder.string()),
                   .notes = {"choose another with hydra.launcher.submitit_folder"}});
  }
  return folder;
}

std::string array_of(const std::string& task_id) { return task_id.substr(0, task_id.find('_')); }

/// Runs one sweep through SLURM. The scripts of its arrays are array-K.sh in the state folder, and array-K.json lists
/// their jobs. No id is kept, since a kill could come between submitting and noting it: squeue names each array task's
/// script. The file `cluster` there says where squeue has to look.
///
/// A job that has been taken from the queue is *held* until SLURM has accepted it. array_parallelism gives the sweep so
/// many *slots*, which its arrays share, since SLURM knows only a limit for each array.
class SlurmSweep {
 public:
  SlurmSweep(const SlurmOptions& options, JobQueue& queue) : options_(options), queue_(queue) {
    fs::create_directories(queue.state_folder());
    while (fs::exists(script_file(scripts_))) ++scripts_;
  }

  void run() {
    if (scripts_ > 0) adopt_earlier_jobs();
    largest_array_ = largest_array(cluster_);
    try {
      for (take_jobs(); has_jobs() && queue_.stop_signal() == 0; take_jobs()) {
        submit_held_jobs();
        if (!has_jobs()) continue;
        pause();
        if (queue_.stop_signal() == 0) poll_slurm();
      }
    } catch (const std::exception&) {
      report_jobs_left();
      throw;
    }
    queue_.is_interrupted() ? report_jobs_left() : cancel();
    while (!held_.empty()) finish_held("");
  }

 private:
  /// Held jobs that can share an array.
  struct Batch {
    SlurmOptions options;
    std::deque<JobNumber> jobs;
  };
  struct SubmittedJob {
    JobNumber number;
    fs::path log;
    int most_restarts;
  };

  fs::path script_file(int number) const { return queue_.state_folder() / fmt::format("array-{}.sh", number); }
  static fs::path jobs_file(fs::path script) { return script.replace_extension(".json"); }
  fs::path cluster_file() const { return queue_.state_folder() / "cluster"; }
  fs::path logs_of(const SlurmOptions& options) const {
    return log_folder(options.submitit_folder.empty() ? queue_.state_folder().string() : options.submitit_folder);
  }
  SlurmOptions options_of(JobNumber job) const {
    const std::optional<Config> own = queue_.launcher_settings(job);
    return own ? own->as<SlurmOptions>() : options_;
  }

  bool has_jobs() const { return !submitted_.empty() || !held_.empty(); }
  std::size_t count_held() const {
    std::size_t count = 0;
    for (const Batch& batch : held_) count += batch.jobs.size();
    return count;
  }
  std::map<std::string, std::size_t> count_by_array() const {
    std::map<std::string, std::size_t> counts;
    for (const auto& [id, job] : submitted_) ++counts[array_of(id)];
    return counts;
  }
  std::size_t free_slots() const {
    auto slots = static_cast<std::size_t>(options_.array_parallelism.value_or(std::numeric_limits<int>::max()));
    for (const auto& [array, jobs] : count_by_array())
      slots -= std::min({slots, jobs, throttles_.contains(array) ? throttles_.at(array) : jobs});
    return slots;
  }
  /// Whether arrays may have more jobs than slots, so that the sweep can go on without ladon.
  bool may_queue_ahead() const { return submitted_.empty() && !limit_.was_reached(); }

  void follow(const std::string& id, JobNumber job, const SlurmOptions& options) {
    const fs::path log = logs_of(options) / (id + (options.stderr_to_stdout ? "_log.out" : "_log.err"));
    submitted_.insert({id, {job, log, options.max_num_timeout}});
  }

  void adopt_earlier_jobs() {
    const Cluster asked = cluster_;
    if (fs::exists(cluster_file())) cluster_.name = text::trim(read_file(cluster_file()));
    // One folder may have several paths, as /home and /lustre/home.
    std::map<fs::path, Value> jobs_of;
    for (int number = 0; number < scripts_; ++number)
      jobs_of[fs::canonical(script_file(number))] = load(jobs_file(script_file(number)));
    std::set<JobNumber> adopted;
    for (const auto& [id, task] : list_earlier_tasks(asked)) {
      std::error_code gone;
      const auto jobs = jobs_of.find(fs::canonical(task.script, gone));
      const std::optional<std::size_t> index = text::parse<std::size_t>(task.index);
      if (task.has_ended() || jobs == jobs_of.end() || !index) continue;
      const auto job = static_cast<JobNumber>(jobs->second.list().at(*index).integer());
      if (!adopted.insert(job).second) continue;
      queue_.adopt(job);
      follow(id, job, options_of(job));
    }
    if (!submitted_.empty()) log::info(fmt::format("Reattached to {} jobs in SLURM's queue", submitted_.size()));

    if (asked.name.empty()) return;
    if (submitted_.empty()) cluster_ = asked;
    if (asked.name != "all" && asked.name != cluster_.name &&
        std::ranges::count(text::split(asked.name, ','), cluster_.name) == 0)
      queue_.tell("warning: SLURM_CLUSTERS has no effect, since the sweep stays on the cluster that has its jobs");
  }

  std::map<std::string, ArrayTask> list_earlier_tasks(const Cluster& asked) const try {
    return list_array_tasks(cluster_);
  } catch (const Error& error) {
    if (cluster_.name == asked.name) throw;
    throw Error(Diagnostic{
        .message = error.what(),
        .notes = {"that is the cluster which the sweep was sent to; to leave it, delete " + cluster_file().string()}});
  }

  void take_jobs() {
    const std::size_t room = may_queue_ahead() ? largest_array_ : std::min(free_slots(), largest_array_);
    for (std::size_t count = count_held(); count < room; ++count) {
      const std::optional<JobNumber> job = queue_.take();
      if (!job) break;
      SlurmOptions options = options_of(*job);
      has_several_kinds_ = has_several_kinds_ || options != options_;
      auto batch = std::ranges::find(held_, options, &Batch::options);
      if (batch == held_.end()) batch = held_.insert(batch, {std::move(options), {}});
      batch->jobs.push_back(*job);
      queue_.set_waiting(waiting_ + count + 1);
    }
  }

  void submit_held_jobs() {
    const bool queues_ahead = may_queue_ahead();
    for (limit_.start_round(); !held_.empty() && queue_.stop_signal() == 0;) {
      const std::size_t slots = free_slots();
      const std::size_t jobs = held_.front().jobs.size();
      const bool is_whole = queues_ahead && !limit_.was_reached();
      const std::size_t size = limit_.allow(is_whole ? jobs : std::min(jobs, slots));
      if (slots == 0 || size == 0) break;
      submit(size, is_whole ? std::clamp<std::size_t>(slots * size / count_held(), 1, size) : size);
    }
    queue_.set_waiting(waiting_ + count_held());
  }

  /// Submits the first `size` held jobs as an array, of which `throttle` run at once.
  void submit(std::size_t size, std::size_t throttle) {
    Batch& batch = held_.front();
    List jobs;
    std::vector<std::vector<std::string>> commands;
    for (std::size_t task = 0; task < size; ++task) {
      jobs.emplace_back(batch.jobs[task]);
      commands.push_back(queue_.command(batch.jobs[task]));
    }
    const fs::path file = script_file(scripts_);
    const BatchScript script = batch_script(batch.options, commands, throttle, logs_of(batch.options));
    fs::create_directories(logs_of(batch.options));
    write_file(cluster_file(), cluster_.name + '\n');
    write_file(jobs_file(file), to_json(jobs));
    write_file_for(Readers::owner, file, script.text);  // Its setup may export a secret.
    const Submission submission = run_sbatch(cluster_, script.arguments, file);
    if (submission.outcome != Submission::Outcome::accepted) return handle_refusal(submission, size);

    ++scripts_;
    futile_tries_ = 0;
    limit_.note_accepted(size);
    // Ids mean something only within a cluster, so the sweep stays on the one that sbatch has picked from a list.
    if (std::exchange(cluster_, submission.cluster).name != submission.cluster.name)
      write_file(cluster_file(), cluster_.name + '\n');
    throttles_[submission.array] = throttle;
    for (std::size_t task = 0; task < size; ++task, batch.jobs.pop_front())
      follow(fmt::format("{}_{}", submission.array, task), batch.jobs.front(), batch.options);
    if (batch.jobs.empty()) held_.pop_front();
    waiting_ += size;
    queue_.tell(
        fmt::format("Submitted {} job{} to SLURM as the array {}", size, size == 1 ? "" : "s", submission.array));
  }

  void handle_refusal(const Submission& submission, std::size_t size) {
    using enum Submission::Outcome;
    // A user who has no jobs in the queue and may not add one has a limit of 0, as with the wrong account.
    constexpr int most_futile_tries = 10;
    const bool is_futile = submission.outcome == user_at_limit && size == 1 && submitted_.empty() && !user_has_jobs_;
    const bool gives_up = is_futile && ++futile_tries_ >= most_futile_tries;
    std::vector<std::string> notes = text::split(submission.complaint, '\n');
    if ((submission.outcome == user_at_limit || submission.outcome == cluster_is_full) && !gives_up) {
      if (!limit_.was_reached()) {
        queue_.tell(Diagnostic{.message = "SLURM has no room for all jobs, so ladon submits them as room appears",
                               .notes = std::move(notes)}
                        .str());
      }
      return limit_.note_refused(size);
    }

    if (gives_up) notes.emplace_back("you have no other job in the queue, so check the account and the QOS");
    notes.push_back("the script is " + script_file(scripts_++).string());
    if (submission.outcome == unreachable || !has_several_kinds_)
      throw Error(Diagnostic{.message = "the jobs could not be submitted to SLURM", .notes = std::move(notes)});
    finish_held(Diagnostic{.message = "SLURM refused it", .notes = std::move(notes)}.str());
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
      tasks = list_array_tasks(cluster_);
    } catch (const Error& error) {
      if (!std::exchange(is_unreachable_, true)) queue_.tell(fmt::format("warning: {}; still trying", error.what()));
      return;
    }
    is_unreachable_ = false;
    user_has_jobs_ = std::ranges::any_of(tasks, [](const auto& task) { return !task.second.has_ended(); });
    waiting_ = 0;
    for (const auto& [id, job] : std::map(submitted_)) {
      const auto task = tasks.find(id);
      if (task == tasks.end()) {
        finish(id, "SLURM no longer lists it");
      } else if (task->second.has_ended() && !requeue(task->second, job)) {
        finish(id, "SLURM says " + task->second.state);
      } else if (task->second.is_waiting()) {
        ++waiting_;
        if (task->second.is_blocked() && reported_reasons_.insert(task->second.reason).second)
          queue_.tell(fmt::format("warning: SLURM will not start job #{} ({}) as things stand: {}", job.number, id,
                                  task->second.reason));
      }
    }
    widen_arrays();
  }

  /// Requeues an array task that could not requeue itself, since it was too slow to stop or had no warning.
  bool requeue(const ArrayTask& task, const SubmittedJob& job) const {
    return task.was_cut_off() && task.restarts < job.most_restarts &&
           cluster_.run({"scontrol", "requeue", task.id()}).succeeded;
  }

  /// Hands the slots that have come free to the arrays whose jobs wait for one.
  void widen_arrays() {
    for (const auto& [array, jobs] : count_by_array()) {
      const auto throttle = throttles_.find(array);
      if (throttle == throttles_.end() || throttle->second >= jobs) continue;
      const std::size_t wider = std::min(jobs, throttle->second + free_slots());
      if (wider > throttle->second &&
          cluster_.run({"scontrol", "update", "JobId=" + array, fmt::format("ArrayTaskThrottle={}", wider)}).succeeded)
        throttle->second = wider;
    }
  }

  void finish(const std::string& id, const std::string& how) {
    const SubmittedJob job = submitted_.extract(id).mapped();
    limit_.note_job_ended();
    queue_.finish(job.number, {fmt::format("{} (SLURM job {})", how, id), job.log});
  }

  /// Hands the first batch back to the queue.
  void finish_held(const std::string& how) {
    const std::deque<JobNumber> jobs = std::move(held_.front().jobs);
    held_.pop_front();
    for (const JobNumber job : jobs) queue_.finish(job, {how, {}});
  }

  std::vector<std::string> cancel_command() const {
    std::vector<std::string> words = {"scancel"};
    if (!cluster_.name.empty()) words.push_back("--clusters=" + cluster_.name);
    for (const auto& [array, jobs] : count_by_array()) words.push_back(array);
    return words;
  }

  void cancel() {
    if (submitted_.empty()) return;
    if (!cluster_.run(cancel_command()).succeeded) return report_jobs_left();
    while (!submitted_.empty()) finish(submitted_.begin()->first, "it was cancelled");
  }

  void report_jobs_left() const {
    if (submitted_.empty()) return;
    queue_.tell(
        fmt::format("{} of the jobs are still in SLURM's queue, {} waiting and {} running. They go on without ladon.\n"
                    "{}To cancel them: {}",
                    submitted_.size(), waiting_, submitted_.size() - waiting_,
                    held_.empty() ? "" : "The others are submitted once the sweep is resumed.\n",
                    text::shell_words(cancel_command())));
  }

  const SlurmOptions& options_;
  JobQueue& queue_;
  Cluster cluster_ = Cluster::from_environment();
  Clock::time_point started_ = Clock::now();
  std::size_t largest_array_ = 0;
  int scripts_ = 0;

  std::deque<Batch> held_;
  bool has_several_kinds_ = false;  // Then a refusal of one batch says nothing about the others.
  SubmitLimit limit_;
  int futile_tries_ = 0;

  std::map<std::string, SubmittedJob> submitted_;  // By the id of the array task.
  std::map<std::string, std::size_t> throttles_;   // By the array's id. An adopted array's is not known.
  std::size_t waiting_ = 0;
  bool user_has_jobs_ = false;
  bool is_unreachable_ = false;
  std::set<std::string> reported_reasons_;
};

}  // namespace

void SlurmLauncher::declare(Uses& use) {
  for (const Parameter& setting : Codec<Options>::members()) {
    if (!setting.answers_to("array_parallelism"))
      use.reads<Value>("hydra.launcher." + setting.names[0]).type = *setting.type;
  }
}

void SlurmLauncher::run(JobQueue& queue) { SlurmSweep(options_, queue).run(); }

}  // namespace ladon::launch
