#include "apps/runner/job/start_log.h"

#include <algorithm>
#include <iostream>
#include <map>

#include <fmt/format.h>

#include <ladon/log.h>

#include "apps/runner/job/devices.h"
#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// One line for each machine.
void log_slots(const JobSettings& settings, const RankTopology& topology) {
  std::vector<RankSlot> slots = topology.own;
  slots.insert(slots.end(), topology.others.begin(), topology.others.end());
  const std::optional<Config> common_device = named_device(settings.config);

  std::map<std::string, std::vector<std::string>> ranks_by_machine;
  for (const RankSlot& slot : slots) {
    const auto device = settings.devices.empty() ? common_device : settings.devices[settings.device_index(slot)];
    const std::string machine =
        slot.host_name + (network::is_loopback(slot.address) ? "" : fmt::format(" ({})", slot.address));
    ranks_by_machine[machine].push_back(
        fmt::format("rank {}{}", slot.rank, device ? " on " + device->as<std::string>() : ""));
  }
  for (const auto& [machine, ranks] : ranks_by_machine)
    log::info(fmt::format("Machine {}: {}", machine, text::join(ranks, ", ")));
}

std::vector<std::string> slurm_variables() {
  std::vector<std::string> variables;
  for (const std::string& variable : this_process::environment()) {
    const bool is_secret = variable.starts_with("SLURM_JWT=");
    if (variable.starts_with("SLURM_") && !is_secret) variables.push_back(text::printable(variable));
  }
  std::ranges::sort(variables);
  return variables;
}

}  // namespace

void log_start(const JobSettings& settings, const JobFolder& folder, const RankTopology& topology,
               const std::optional<ExternalRank>& external) {
  const JobLog log = settings.open_log(0, topology);
  log::info("ladon " LADON_VERSION ", built with " LADON_COMPILER);
  log::info("Run folder: " + folder.path().string());
  for (const std::string& note : folder.notes()) log::info(note);
  for (const std::string& warning : folder.warnings()) {
    log.record(warning);
    std::cerr << "warning: " + warning + '\n';
  }
  if (external || topology.size > 1) {
    log::info(fmt::format("{} rank{}, started by {}{}", topology.size, topology.size == 1 ? "" : "s",
                          external ? external->starter : "ladon",
                          settings.backend ? " and joined by " + settings.backend->get<std::string>("_target_") : ""));
  }
  log_slots(settings, topology);
  if (!external && settings.has_rendezvous)
    log::warn("ladon.rendezvous has no effect, since torchrun, mpirun or srun did not start this process");
  for (const std::string& variable : slurm_variables()) log.record(variable);
}

}  // namespace ladon
