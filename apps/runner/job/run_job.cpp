#include "apps/runner/job/run_job.h"

#include <cstdlib>
#include <iostream>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/log.h>

#include "apps/runner/callbacks.h"
#include "apps/runner/inspect/check.h"
#include "apps/runner/job/job_environment.h"
#include "apps/runner/job/operative_file.h"
#include "core/config/edit.h"
#include "core/config/fail.h"
#include "core/config/python.h"
#include "core/config/text.h"
#include "core/job/job_log.h"
#include "core/job/metrics_table.h"
#include "core/job/ranks.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int most_ranks = 1024;
constexpr std::string_view backend_prefix = "ladon.backend.";

/// Trees use `seed` as they like; a list or a map there is not the job's seed.
std::uint64_t read_seed(const Config& config) {
  const std::optional<Config> node = config.find("seed");
  if (node && node->value().is_container()) return 0;
  if (node && node->written().kind() == Value::Kind::big_integer) return node->as<std::uint64_t>();
  return static_cast<std::uint64_t>(config.get<std::int64_t>("seed", 0));
}

std::chrono::milliseconds read_timeout(const Config& config) {
  const std::optional<Config> node = config.find("ddp_timeout_limit");
  if (!node || node->value().is_null()) return 30min;
  const Value value = node->value();
  const std::vector<std::string> parts = text::split(python::str(value), ':');
  const auto part = [&](std::size_t index) {
    return parts.size() == 3 ? python::parse_float(parts[index]).value_or(-1) : -1;
  };
  const std::chrono::duration<double, std::ratio<60>> limit((part(0) * 24 + part(1)) * 60 + part(2));
  const bool is_valid = std::min({part(0), part(1), part(2)}) >= 0 && limit > 1ms && limit < std::chrono::years(100);
  if (!is_valid) {
    throw node->error(
        "expected a time as 'DAYS:HOURS:MINUTES', found " + found(value),
        {value.is_integer() ? "write it in quotes, as in '0:1:30' for 90 minutes; YAML reads 1:0:0 as a number" : ""});
  }
  return std::chrono::duration_cast<std::chrono::milliseconds>(limit);
}

Config read_backend(const Config& config, Registry& registry) {
  const bool is_chosen = config.contains("backend") && !config["backend"].value().is_null();
  const Config fallback(nest({"backend"}, "gloo"));
  const Config node = (is_chosen ? config : fallback)["backend"];
  const auto name = node.as<std::string>();
  const Value catalog = registry.catalog();
  std::vector<std::string> known;
  for (const std::string& target : key_names(catalog.map())) {
    if (target.starts_with(backend_prefix)) known.push_back(target.substr(backend_prefix.size()));
  }
  if (std::ranges::find(known, name) != known.end()) return target_node(std::string(backend_prefix) + name, node);
  throw node.error(
      fmt::format("this build of ladon has no backend '{}' to join several ranks", name),
      {known.empty() ? "it was built without libtorch; set ladon.nprocs=1" : suggest(name, known, "it has")});
}

/// All that the runner reads from the config, so that a mistake in it shows before any rank starts.
struct Settings {
  Settings(const Composition& composition, const Runnable& runnable)
      : config(composition.job()),
        hydra(composition.whole()["hydra"]),
        seed(read_seed(config)),
        deterministic(config.get<bool>("deterministic_behavior", false)) {
    const Config own = composition.whole()["ladon"];
    ranks = own.get<int>("nprocs");
    if (ranks < 1 || ranks > most_ranks)
      throw own["nprocs"].error(fmt::format("expected from 1 to {} ranks, found {}", most_ranks, ranks));

    app = app_node(composition);
    if (app) {
      runnable.registry->check_target<App>(*app);
    } else if (!runnable.task) {
      refuse_no_app(composition, *runnable.registry);
    }
    if (ranks > 1) {
      backend = read_backend(config, *runnable.registry);
      timeout = read_timeout(config);
    }
  }

  [[noreturn]] static void refuse_no_app(const Composition& composition, Registry& registry) {
    const Value catalog = registry.catalog();
    std::vector<std::string> apps;
    for (const auto& [name, target] : catalog.map()) {
      if (*target.map().find("interface") == type_name(typeid(App))) apps.push_back(name.string());
    }
    const bool has_config = !composition.whole()["hydra.job.config_name"].value().is_null();
    fail({}, "there is nothing to run, since ladon.app names no app",
         {has_config ? "choose one with ladon.app=NAME, or print the config with --cfg job"
                     : "choose a config with --config-name NAME; --help shows more",
          suggest("", apps, "apps")});
  }

  JobLog open_log(int rank) const {
    return {hydra["job_logging"],
            {.rank = rank, .always_show_rank = ranks > 1, .verbose = python::truthy(hydra["verbose"].value())}};
  }

  Config config;
  Config hydra;
  std::uint64_t seed;
  bool deterministic;
  int ranks = 1;
  std::optional<Config> app;
  std::optional<Config> backend;
  std::chrono::milliseconds timeout{};
};

void log_start(const JobFolder& folder) {
  log::info("Run folder: " + folder.path().string());
  for (const std::string& note : folder.notes()) log::info(note);
}

/// The life of one rank, from a joined group to the result.
void run_rank(const Settings& settings, const Runnable& runnable, const JobFolder& folder,
              const std::shared_ptr<Group>& group) {
  const bool leads = group->rank() == 0;
  MetricsTable table(folder.path() / "metrics.csv");
  Job job({.config = settings.config,
           .output_dir = folder.path(),
           .seed = settings.seed + static_cast<std::uint64_t>(group->rank()),
           .deterministic = settings.deterministic,
           .config_changed = folder.config_changed(),
           .group = group,
           .builder = runnable.registry,
           .log_metrics = [&](std::int64_t step, const Metrics& metrics) {
             if (leads) table.add(step, metrics);
           }});
  std::optional<OperativeFile> operative;
  if (leads) operative.emplace(*runnable.registry, folder.path());
  runnable.registry->set_job(&job);
  const Metrics metrics = settings.app ? job.instantiate<App>(*settings.app)->run(job) : runnable.task(job);
  runnable.registry->set_job(nullptr);

  // No result is written unless every rank has got this far, and no rank leaves while another may still need it.
  group->barrier();
  if (!leads) return;
  write_metrics(folder.path() / "metrics.json", metrics);
  for (const auto& [name, value] : metrics) std::cout << fmt::format("{}: {:.6g}\n", name, value);
}

}  // namespace

void check_job(const Composition& composition, const Runnable& runnable) {
  std::ignore = Settings(composition, runnable);
}

void run_job(JobPlan plan, const Runnable& runnable, Isolation isolation) {
  require_sound(plan.composition, runnable);
  check_job(plan.composition, runnable);
  const JobFolder folder(plan);
  // Read again, now that the config knows its folder.
  const Settings settings(plan.composition, runnable);
  const JobEnvironment environment(settings.hydra);

  // Outside the rank's function, so that a failing rank reports before its peers see the connection close.
  std::shared_ptr<Group> group = std::make_shared<SoloGroup>();
  const auto be_rank = [&](Rendezvous rendezvous) {
    const JobLog log = settings.open_log(rendezvous.rank);
    if (rendezvous.rank == 0) log_start(folder);
    if (settings.backend) {
      rendezvous.timeout = settings.timeout;
      group = runnable.registry->instantiate<Group>(*settings.backend,
                                                    {{"rendezvous", std::make_shared<Rendezvous>(rendezvous)}});
      log::info(fmt::format("Joined a group of {} ranks, with the seed {}", group->size(),
                            settings.seed + static_cast<std::uint64_t>(group->rank())));
    }
    run_rank(settings, runnable, folder, group);
  };

  const auto run = [&] {
    try {
      if (settings.ranks == 1 && isolation == Isolation::none) return be_rank({});
      run_ranks(settings.ranks, be_rank);
    } catch (const RankFailure& failure) {
      folder.take_back_changes();
      settings.open_log(failure.rank).record_failure(failure.what());
      if (failure.is_config_error) throw ConfigError(failure.what());
      throw Error(settings.ranks > 1 ? fmt::format("rank {} failed: {}", failure.rank, failure.what())
                                     : failure.what());
    } catch (const std::exception& error) {
      folder.take_back_changes();
      settings.open_log(0).record_failure(error.what());
      throw;
    }
  };

  const Callbacks callbacks(plan.composition, *runnable.registry);
  const bool is_alone = settings.hydra["job.num"].written().is_missing();
  const auto finish = [&](JobOutcome::Status status, std::string error) {
    JobOutcome outcome{status, folder.path(), {}, std::move(error)};
    if (status == JobOutcome::Status::completed) {
      const Value metrics = load(folder.path() / "metrics.json");
      for (const auto& [name, value] : metrics.map())
        outcome.metrics[name.string()] = value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.number();
    }
    callbacks.job_end(outcome);
    if (is_alone) callbacks.run_end();
  };
  if (is_alone) callbacks.run_start();
  callbacks.job_start();
  try {
    run();
  } catch (const Interrupted& stop) {
    finish(JobOutcome::Status::interrupted, stop.what());
    throw;
  } catch (const std::exception& error) {
    finish(JobOutcome::Status::failed, error.what());
    throw;
  }
  finish(JobOutcome::Status::completed, "");
}

}  // namespace ladon
