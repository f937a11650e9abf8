#include "apps/runner/job/job_settings.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/fields.h>
#include <ladon/metrics_logger.h>

#include "apps/runner/job/devices.h"
#include "apps/runner/job/secrets.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/edit.h"
#include "core/sweep/results/goal.h"
#include "core/text/text.h"
#include "registry/catalog.h"

namespace ladon {
namespace {

using namespace std::chrono_literals;

constexpr int most_ranks = 1024;
constexpr int most_threads = 4096;
/// Some libraries count milliseconds in 32 bits.
constexpr auto longest_timeout = std::chrono::days(24);
constexpr std::string_view backend_prefix = "ladon.backend.";

int read_count(const Config& node, int lowest, int highest, std::string_view things) {
  const int count = node.as<int>();
  if (count >= lowest && count <= highest) return count;
  throw node.error(fmt::format("expected from {} to {} {}, found {}", lowest, highest, things, count));
}

/// Empty when the key is absent or null.
std::optional<Config> given(const Config& config, std::string_view key) {
  const std::optional<Config> node = config.find(key);
  return node && !node->value().is_null() ? node : std::nullopt;
}

/// A node that names `target` and has these arguments. It has the key and the origin of `named_at`.
Config node_naming(const std::string& target, const Config& named_at, Map arguments = {}) {
  Value name = target;
  name.set_origin(named_at.follow().origin());
  arguments.set("_target_", std::move(name));
  return Config(nest(split_path(named_at.key()), std::move(arguments)))[named_at.key()];
}

/// The config from which the runner reads `seed`, `device` and the like. Another program's keys are its own business.
Config keys_for_runner(const Composition& composition, const Runnable& runnable) {
  return runnable.traits().follows_ladon_keys ? composition.job() : Config();
}

/// Keeps ladon's lines out of the job's own log and output, but for warnings.
Config logging_beside_hydra(Composition composition) {
  const Map file = {{"filename", "${hydra.runtime.output_dir}/.ladon/ladon.log"}, {"formatter", "dated"}};
  composition.root.edit_map().find("ladon")->edit_map().set(
      "logging",
      Map{{"formatters", Map{{"dated", Map{{"format", "[%(asctime)s][%(name)s][%(levelname)s] - %(message)s"}}}}},
          {"handlers", Map{{"console", Map{{"level", "WARNING"}}}, {"file", file}}},
          {"root", Map{{"level", "INFO"}, {"handlers", List{"console", "file"}}}}});
  return composition.whole()["ladon.logging"];
}

/// Trees use `seed` as they like; a list or a map there is not the job's seed.
std::uint64_t read_seed(const Config& config) {
  const std::optional<Config> node = config.find("seed");
  if (node && node->value().is_container()) return 0;
  if (node && node->written().kind() == Value::Kind::big_integer) return node->as<std::uint64_t>();
  return static_cast<std::uint64_t>(config.get<std::int64_t>("seed", 0));
}

std::chrono::duration<double> read_days_hours_minutes(const Config& node) {
  const Value value = node.value();
  const std::vector<std::string> parts = text::split(python::str(value), ':');
  const auto part = [&](std::size_t index) {
    return parts.size() == 3 ? python::parse_float(parts[index]).value_or(-1) : -1;
  };
  const std::chrono::duration<double, std::ratio<60>> limit((part(0) * 24 + part(1)) * 60 + part(2));
  if (std::min({part(0), part(1), part(2)}) >= 0 && limit > 1ms) return limit;
  throw node.error(
      "expected a time as 'DAYS:HOURS:MINUTES', found " + found(value),
      {value.is_integer() ? "write it in quotes, as in '0:1:30' for 90 minutes; YAML reads 1:0:0 as a number" : ""});
}

int read_own_ranks(const Config& nprocs, const std::vector<Config>& devices) {
  const int count = read_count(nprocs, 1, most_ranks, "ranks");
  if (devices.empty()) return count;
  // A list of devices outweighs a config file's nprocs, but not one from the command line.
  const auto& source = nprocs.origin().source;
  if (source && source->kind == Source::Kind::command_line && std::cmp_not_equal(count, devices.size())) {
    throw nprocs.error(fmt::format("expected {} ranks, one for each device, found {}", devices.size(), count),
                       {"a list of devices needs no ladon.nprocs"});
  }
  if (devices.size() > most_ranks) throw devices.back().error(fmt::format("expected at most {} devices", most_ranks));
  return static_cast<int>(devices.size());
}

std::vector<std::string> known_backends(Registry& registry) {
  std::vector<std::string> known;
  for (const Signature* signature : Catalog::of(registry)->signatures()) {
    const std::string& target = signature->names[0];
    if (target.starts_with(backend_prefix)) known.push_back(target.substr(backend_prefix.size()));
  }
  return known;
}

Config read_backend(const JobSettings& settings, Registry& registry) {
  const std::vector<std::string> known = known_backends(registry);
  const auto is_known = [&](const std::string& name) { return std::ranges::find(known, name) != known.end(); };
  const auto is_gpu = [](const Config& device) { return device.as<std::string>().starts_with("cuda"); };
  const std::optional<Config> device = named_device(settings.config);
  const bool is_on_gpus =
      device ? is_gpu(*device) : !settings.devices.empty() && std::ranges::all_of(settings.devices, is_gpu);

  const Config node = given(settings.config, "backend").value_or(Config(nest({"backend"}, "auto"))["backend"]);
  auto name = node.as<std::string>();
  const bool is_left_open = name == "auto" || name == "mpi";
  if (is_left_open) name = is_on_gpus && is_known("nccl") ? "nccl" : "gloo";
  if (!is_known(name)) {
    throw node.error(fmt::format("this build of ladon has no backend '{}' to join several ranks", name),
                     {known.empty() ? "it was built without libtorch; run one rank, with ladon.nprocs=1, at most one "
                                      "device and no mpirun or srun"
                                    : suggest(name, known, "it has"),
                      name == "nccl" ? "NCCL comes with the CUDA build: scripts/build cuda" : ""});
  }
  if (name == "nccl" && !is_on_gpus) {
    throw node.error("NCCL joins GPUs, and the config's device is not cuda",
                     {fmt::format("pass {}device=cuda or backend=gloo", settings.config.find("device") ? "" : "+")});
  }
  // Only the ranks can tell whether two of them share a GPU, which NCCL refuses.
  Map arguments;
  if (is_left_open && name == "nccl") arguments.set("or_gloo", true);
  return node_naming(std::string(backend_prefix) + name, node, std::move(arguments));
}

}  // namespace

static void describe(Choices<Printed>& choice) {
  choice("all", Printed::all);
  choice("summary", Printed::summary);
  choice("nothing", Printed::nothing);
}

Config target_node(const Config& setting) {
  return setting.value().is_map() ? setting : node_naming(setting.as<std::string>(), setting);
}

std::chrono::milliseconds read_timeout(const Composition& composition, const Runnable& runnable) {
  std::chrono::duration<double> limit = 30min;
  if (const std::optional<Config> own = given(composition.whole(), "ladon.rank_timeout_s")) {
    limit = std::chrono::duration<double>(own->as<double>());
    if (!(limit >= 1ms)) throw own->error("expected a positive number of seconds, found " + found(own->value()));
  } else if (const std::optional<Config> trees = given(keys_for_runner(composition, runnable), "ddp_timeout_limit")) {
    limit = read_days_hours_minutes(*trees);
  }
  return limit < longest_timeout ? std::chrono::round<std::chrono::milliseconds>(limit) : longest_timeout;
}

JobSettings::JobSettings(const Composition& composition, const Runnable& runnable, std::optional<int> external_ranks)
    : config(keys_for_runner(composition, runnable)),
      hydra(composition.whole()["hydra"]),
      logging(runnable.traits().has_own_hydra ? logging_beside_hydra(composition) : hydra["job_logging"]),
      devices(listed_devices(config)),
      seed(read_seed(config)),
      deterministic(config.get<bool>("deterministic_behavior", false)) {
  const Config own = composition.whole()["ladon"];
  readers = readers_of_values(composition, runnable.words());
  ranks = external_ranks ? *external_ranks : read_own_ranks(own["nprocs"], devices);
  has_rendezvous = given(own, "rendezvous").has_value();
  Goal::read(composition);  // Only sweeps and reports use the goal, but a fault in it should not wait for them.
  printed = own.get<Printed>("print", Printed::all);
  tf32 = own.get<bool>("tf32");
  if (const std::optional<Config> node = given(own, "threads")) threads = read_count(*node, 1, most_threads, "threads");
  max_restarts = own.get<int>("max_restarts");
  if (max_restarts < 0)
    throw own["max_restarts"].error(fmt::format("expected 0 or more restarts, found {}", max_restarts));
  for (const Config& node : own["wait_for_debugger"].elements()) {
    const int rank = debugged_ranks.emplace_back(node.as<int>());
    if (rank < 0 || rank >= ranks) throw node.error(fmt::format("there is no rank {} in a job of {}", rank, ranks));
  }

  for (const Config& node : own["loggers"].elements()) {
    loggers.push_back(target_node(node));
    Catalog::of(*runnable.registry())->check_target(loggers.back(), typeid(MetricsLogger));
  }

  // A tree's own keys may mean something else to a program of one process.
  if (ranks > 1 || given(own, "rank_timeout_s")) timeout = read_timeout(composition, runnable);
  if (ranks == 1) return;
  if (!runnable.traits().has_own_hydra) backend = read_backend(*this, *runnable.registry());
  needs_mpirun = config.get<std::string>("backend", "") == "mpi";
  // A rank at a breakpoint must not time out, nor must one whose command runs longer than the others'.
  const bool may_lag = !runnable.traits().keeps_ranks_in_step && !given(own, "rank_timeout_s");
  if (!debugged_ranks.empty() || may_lag) timeout = longest_timeout;
}

std::size_t JobSettings::device_index(const RankSlot& slot) const {
  const auto index = static_cast<std::size_t>(std::cmp_equal(devices.size(), ranks) ? slot.rank : slot.local_rank);
  if (devices.empty() || index < devices.size()) return index;
  throw config["device"].error(
      fmt::format("rank {} needs entry {} of this list, which has {}", slot.rank, index + 1, devices.size()),
      {"list a device for each rank of a machine, or for each rank of the job"});
}

JobLog JobSettings::open_log(int rank, const RankTopology& topology) const {
  return {logging,
          {.rank = rank,
           .always_show_rank = ranks > 1,
           .verbose = python::truthy(hydra["verbose"].value()),
           .spans_machines = !network::is_loopback(topology.leader_address),
           .readers = readers}};
}

}  // namespace ladon
