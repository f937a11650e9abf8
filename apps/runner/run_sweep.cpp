#include "apps/runner/run_sweep.h"

#include <iostream>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/log.h>

#include "core/config/text.h"
#include "core/job/job_log.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// The options of Hydra's plugins compose, but only the basic sweeper and launcher run.
void require_basic(const Composition& base, const std::string& role, std::string_view basic_class) {
  const Config target = base.whole()["hydra"][role]["_target_"];
  if (target.as<std::string>().ends_with(basic_class)) return;
  throw ConfigError(Diagnostic{.message = fmt::format("ladon cannot run the {} '{}'", role, target.as<std::string>()),
                               .notes = {fmt::format("choose hydra/{}=basic", role)}});
}

const Composition& with_basic_sweeper(const Composition& base) {
  require_basic(base, "sweeper", ".BasicSweeper");
  return base;
}

}  // namespace

std::string job_line(std::uint64_t number, const std::vector<std::string>& overrides, bool as_json) {
  if (!as_json) return fmt::format("#{} : {}\n", number, text::join(overrides, " "));
  std::vector<std::string> quoted;
  for (const std::string& override : overrides) quoted.emplace_back(text::trim(to_json(override)));
  return fmt::format("{{\"job\": {}, \"overrides\": [{}]}}\n", number, text::join(quoted, ", "));
}

SweepPlan::SweepPlan(Composer& composer, Composition base, const std::vector<Override>& overrides)
    : composer_(composer), base_(std::move(base)), grid_(with_basic_sweeper(base_), overrides, composer.repository()) {}

Composition SweepPlan::compose_job(std::uint64_t number) {
  try {
    Composition job = composer_.compose(grid_.overrides(number));
    job.set("hydra.job", Map{{"id", std::to_string(number)}, {"num", number}});
    return job;
  } catch (const ConfigError& error) {
    Diagnostic fault = error.diagnostic();
    fault.notes.push_back("in job " + std::string(text::trim(job_line(number, grid_.job(number), false))));
    throw ConfigError(std::move(fault));
  }
}

void SweepPlan::list(bool as_json) {
  for (std::uint64_t number = 0; number < grid_.size(); ++number) {
    compose_job(number);
    std::cout << job_line(number, grid_.job(number), as_json);
  }
}

void SweepPlan::run(const Runnable& runnable, const std::vector<std::string>& command) {
  require_basic(base_, "launcher", ".BasicLauncher");
  // This also reads every file that a job needs, so that editing one changes no later job.
  for (std::uint64_t number = 0; number < grid_.size(); ++number) check_job(compose_job(number), runnable);

  const RunFolder folder = claim_folder(base_, "hydra.sweep.dir");
  folder.move_aside({"multirun.yaml"});
  Value summary = base_.root;
  summary.edit_map().erase("ladon");
  write_file(folder.path() / "multirun.yaml", to_yaml(summary));
  const JobLog log(base_.whole()["hydra.hydra_logging"], {});
  log::info(fmt::format("Running {} jobs in {}", grid_.size(), folder.path().string()));

  std::uint64_t failed = 0;
  for (std::uint64_t number = 0; number < grid_.size(); ++number) {
    log::info(job_line(number, grid_.job(number), false));
    JobPlan plan{compose_job(number), command};
    for (const Override& override : grid_.overrides(number)) {
      if (override.key != "hydra.mode") plan.command.push_back(override.line());
    }
    plan.command.emplace_back("hydra.mode=RUN");
    try {
      plan.folder = folder.path() / plan.composition.whole().get<fs::path>("hydra.sweep.subdir").relative_path();
      run_job(std::move(plan), runnable, Isolation::own_process);
    } catch (const Error& error) {
      std::cerr << fmt::format("error: job #{} failed: {}\n", number, error.what());
      ++failed;
    }
  }
  if (failed > 0) throw Error(fmt::format("{} of {} jobs failed", failed, grid_.size()));
}

}  // namespace ladon
