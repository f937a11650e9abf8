#include "apps/runner/runnable/program_job.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/log.h>

#include "core/config/interpolation/lenient.h"
#include "core/job/job_runtime.h"
#include "core/process/descriptor.h"
#include "core/process/signals.h"
#include "core/ranks/network.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const char* config_file = ".ladon/config.json";

void warn_unresolved(const Config& node, const ConfigError& error) {
  log::warn(fmt::format("{} stays as written in LADON_CONFIG: {}", node.key(), error.diagnostic().message));
}

/// The variables that torchrun would set, so that the copies of a program can find each other.
Words rank_variables(Group& group) {
  if (group.size() == 1) return {};
  const Words hosts = group.all_gather(network::host_name());
  const auto own = hosts.begin() + group.rank();
  const bool is_one_machine = std::ranges::count(hosts, *own) == group.size();
  const int free_port = group.rank() == 0 ? network::Listener::on_free_port(network::loopback).port() : 0;
  return {fmt::format("RANK={}", group.rank()),
          fmt::format("WORLD_SIZE={}", group.size()),
          fmt::format("LOCAL_RANK={}", std::count(hosts.begin(), own, *own)),
          fmt::format("LOCAL_WORLD_SIZE={}", std::ranges::count(hosts, *own)),
          "MASTER_ADDR=" + (is_one_machine ? network::loopback : hosts[0]),
          "MASTER_PORT=" + group.broadcast(std::to_string(free_port)),
          "TORCHELASTIC_USE_AGENT_STORE=False"};  // Under torchrun, its store is at another port.
}

}  // namespace

ProgramJob::ProgramJob(Job& job, const Runnable& runnable, const Config& config, Readers readers) : job_(job) {
  if (job.rank() != 0) return;
  const fs::path& folder = job.output_dir();
  // A killed run may have left processes behind, and a result that they write is not this run's.
  if (fs::exists(folder / config_file)) runnable.end_leftover_processes(folder);
  result_.emplace(folder);
  if (MetricsSinks& sinks = *JobRuntime::of(job)->sinks(); sinks.has_loggers()) rows_.emplace(folder, sinks);
  // A script reads its config through Hydra, which reports a fault when the value is needed.
  const FaultHandler on_fault = runnable.traits().has_own_hydra ? FaultHandler() : warn_unresolved;
  Descriptor::open(folder / config_file, O_WRONLY | O_CREAT | O_TRUNC, readers)
      .write_all(to_json(resolve_leniently(config, on_fault)));
}

Words ProgramJob::start() {
  job_.group().barrier();
  if (job_.should_stop()) job_.stop();
  const fs::path& folder = job_.output_dir();
  Words variables = rank_variables(job_.group());
  variables.insert(variables.end(),
                   {"LADON_OUTPUT_DIR=" + folder.string(), "LADON_CONFIG=" + (folder / config_file).string()});
  return variables;
}

void ProgramJob::poll() {
  if (rows_) rows_->poll();
}

void ProgramJob::end(const CommandEnd& end, const std::string& failure) {
  if (rows_) rows_->finish(end.status.is_success() && end.stop_signal == 0);
  // A program that saves its state on a signal often exits with 0, so after a signal the status proves nothing.
  if (end.stop_signal != 0) throw Stopped{end.stop_signal};
  if (!end.status.is_success()) throw Error(failure);
  job_.group().barrier();
}

}  // namespace ladon
