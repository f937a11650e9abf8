#include "plugins/launch/local.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/process/subprocess.h"
#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon::launch {
namespace {

/// Room for one running job. No process of that job outlives its slot.
class Slot {
 public:
  explicit Slot(JobQueue::Placement placement) : placement_(std::move(placement)) {}

  bool is_busy() const { return process_.has_value(); }

  /// Starts the queue's next job, if there is one and the slot is free.
  void fill(JobQueue& queue) {
    const std::optional<JobNumber> job = is_busy() ? std::nullopt : queue.take();
    if (!job) return;
    process_.emplace(queue.fork_job(*job, placement_), /*leads_group=*/true);
    job_ = *job;
  }

  /// The job's first process passes a stop signal on to the others.
  void send(int signal) const {
    if (process_) process_->send(signal);
  }

  /// Hands the job back to the queue if it has ended.
  void collect(JobQueue& queue) {
    if (!process_ || !process_->try_reap()) return;
    const ExitStatus status = process_->status();
    process_.reset();
    queue.finish(job_, {"the process " + status.describe()});
  }

 private:
  JobQueue::Placement placement_;
  std::optional<Subprocess> process_;
  JobNumber job_ = 0;
};

/// The devices as CUDA_VISIBLE_DEVICES should name them. A number is an index into ladon's own visible devices.
std::vector<std::string> device_names(std::vector<std::string> devices) {
  const std::optional<std::vector<std::string>> visible = visible_devices();
  for (std::string& device : devices) {
    if (device.starts_with("cuda:")) device.erase(0, device.find(':') + 1);
    const std::optional<int> index = text::parse<int>(device);
    if (!index || !visible) continue;
    if (*index < 0 || *index >= std::ssize(*visible))
      throw ArgumentError("devices", fmt::format("there is no device {} among the {} of CUDA_VISIBLE_DEVICES", device,
                                                 visible->size()));
    device = (*visible)[static_cast<std::size_t>(*index)];
  }
  return devices;
}

/// Each job's value of CUDA_VISIBLE_DEVICES.
std::vector<std::string> device_sets(const LocalOptions& options) {
  if (!options.devices) return {};
  const std::vector<std::string> devices = device_names(*options.devices);
  const auto each = static_cast<std::size_t>(options.devices_per_job);
  if (devices.empty() || devices.size() % each != 0)
    throw ArgumentError("devices", fmt::format("cannot share out {} devices in sets of {}", devices.size(), each));
  std::vector<std::string> sets;
  for (std::size_t first = 0; first < devices.size(); first += each)
    sets.push_back(text::join(std::span(devices).subspan(first, each), ","));
  return sets;
}

class LocalLauncher final : public Launcher {
 public:
  explicit LocalLauncher(const LocalOptions& options) : shows_output_(options.shows_output) {
    const std::vector<std::string> sets = device_sets(options);
    const int cores = this_process::core_count();
    const int room = sets.empty() ? cores : static_cast<int>(sets.size());
    const int count = options.n_jobs > 0 ? options.n_jobs : std::max(room + 1 + options.n_jobs, 1);
    std::optional<int> threads = options.threads_per_job;
    if (!threads && count > 1 && std::getenv("OMP_NUM_THREADS") == nullptr) threads = std::max(cores / count, 1);

    for (std::size_t slot = 0; std::cmp_less(slot, count); ++slot) {
      placements_.push_back({{{"LADON_SLOT", std::to_string(slot)}}, options.ranks, threads, options.timeout});
      if (!sets.empty()) placements_.back().environment["CUDA_VISIBLE_DEVICES"] = sets[slot % sets.size()];
    }
  }

  bool shows_output() const override { return shows_output_; }

  void run(JobQueue& queue) override {
    std::vector<Slot> slots(placements_.begin(), placements_.end());
    int sent = 0;
    while (true) {
      for (Slot& slot : slots) slot.fill(queue);
      if (std::ranges::none_of(slots, &Slot::is_busy)) return;
      if (const int signal = queue.stop_signal(); signal != std::exchange(sent, signal)) {
        for (const Slot& slot : slots) slot.send(signal);
      }
      queue.wait(std::chrono::seconds(1));
      for (Slot& slot : slots) slot.collect(queue);
    }
  }

 private:
  bool shows_output_;
  std::vector<JobQueue::Placement> placements_;
};

}  // namespace

std::shared_ptr<Launcher> local_launcher(const LocalOptions& options) {
  return std::make_shared<LocalLauncher>(options);
}

std::optional<std::vector<std::string>> visible_devices() {
  const char* listed = std::getenv("CUDA_VISIBLE_DEVICES");
  if (listed == nullptr) return std::nullopt;
  std::vector<std::string> devices = text::split(listed, ',');
  std::erase(devices, "");
  return devices;
}

}  // namespace ladon::launch
