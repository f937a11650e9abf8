#include "apps/runner/job/start_log.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <ladon/log.h>

#include "apps/runner/job/devices.h"
#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// One line for each machine.
void log_seats(const JobSettings& settings, const Crew& crew) {
  std::vector<Seat> seats = crew.own;
  seats.insert(seats.end(), crew.others.begin(), crew.others.end());
  const std::optional<Config> common_device = named_device(settings.config);

  std::map<std::string, std::vector<std::string>> ranks_by_machine;
  for (const Seat& seat : seats) {
    const auto device = settings.devices.empty() ? common_device : settings.devices[settings.device_index(seat)];
    const std::string machine =
        seat.host_name + (network::is_loopback(seat.address) ? "" : fmt::format(" ({})", seat.address));
    ranks_by_machine[machine].push_back(
        fmt::format("rank {}{}", seat.rank, device ? " on " + device->as<std::string>() : ""));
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

void log_start(const JobSettings& settings, const JobFolder& folder, const Crew& crew,
               const std::optional<Launch>& launch) {
  const JobLog log = settings.open_log(0, crew);
  log::info("ladon " LADON_VERSION ", built with " LADON_COMPILER);
  log::info("Run folder: " + folder.path().string());
  for (const std::string& note : folder.notes()) log::info(note);
  if (launch || crew.size > 1) {
    log::info(fmt::format("{} rank{}, started by {}{}", crew.size, crew.size == 1 ? "" : "s",
                          launch ? launch->name : "ladon",
                          settings.backend ? " and joined by " + settings.backend->get<std::string>("_target_") : ""));
  }
  log_seats(settings, crew);
  if (!launch && settings.has_rendezvous)
    log::warn("ladon.rendezvous has no effect, since no launcher has set this process's rank");
  for (const std::string& variable : slurm_variables()) log.record(variable);
}

}  // namespace ladon
