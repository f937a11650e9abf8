#include "apps/runner/sweep/run_sweep.h"

#include <iostream>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/log.h>

#include "apps/runner/inspect/check.h"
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

Grid make_grid(const Composition& base, const std::vector<Override>& overrides, Repository& repository) {
  require_basic(base, "sweeper", ".BasicSweeper");
  return {base, overrides, repository};
}

}  // namespace

std::string job_line(std::uint64_t number, const std::vector<std::string>& overrides, bool as_json) {
  if (!as_json) return fmt::format("#{} : {}\n", number, text::join(overrides, " "));
  std::vector<std::string> quoted;
  for (const std::string& override : overrides) quoted.emplace_back(text::trim(to_json(override)));
  return fmt::format("{{\"job\": {}, \"overrides\": [{}]}}\n", number, text::join(quoted, ", "));
}

SweepPlan::SweepPlan(Composer& composer, Composition base, const std::vector<Override>& overrides)
    : composer_(composer), base_(std::move(base)), grid_(make_grid(base_, overrides, composer.repository())) {}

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

JobPlan SweepPlan::plan_job(std::uint64_t number, const fs::path& sweep_folder, std::vector<std::string> command) {
  JobPlan plan{compose_job(number), std::move(command)};
  // hydra.sweep.dir may depend on the job. Where it does not, the sweep's folder stands for it, with any suffix.
  const Config place = plan.composition.whole()["hydra.sweep"];
  const bool is_shared = place.get<fs::path>("dir") == base_.whole().get<fs::path>("hydra.sweep.dir");
  plan.folder = fs::absolute((is_shared ? sweep_folder : place.get<fs::path>("dir")) / place.get<fs::path>("subdir"));

  for (const Override& override : grid_.overrides(number)) {
    if (override.key != "hydra.mode") plan.command.push_back(override.line());
  }
  plan.command.insert(plan.command.end(), {"hydra.mode=RUN", fmt::format("hydra.job={{id:{0},num:{0}}}", number),
                                           "hydra.run.dir=" + Element::exactly(plan.folder.string()).text});
  return plan;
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
  for (std::uint64_t number = 0; number < grid_.size(); ++number) {
    const Composition job = compose_job(number);
    require_sound(job, runnable);
    check_job(job, runnable);
  }

  const RunFolder folder = claim_folder(base_, RunFolder::Holder::sweep);
  folder.move_aside({"multirun.yaml"});
  Value summary = base_.root;
  summary.edit_map().erase("ladon");
  write_file(folder.path() / "multirun.yaml", to_yaml(summary));
  const JobLog log(base_.whole()["hydra.hydra_logging"], {});
  log::info(fmt::format("Running {} jobs in {}", grid_.size(), folder.path().string()));

  std::uint64_t failed = 0;
  for (std::uint64_t number = 0; number < grid_.size(); ++number) {
    log::info(job_line(number, grid_.job(number), false));
    try {
      run_job(plan_job(number, folder.path(), command), runnable, Isolation::own_process);
    } catch (const Error& error) {
      std::cerr << fmt::format("error: job #{} failed: {}\n", number, error.what());
      ++failed;
    }
  }
  if (failed > 0) throw Error(fmt::format("{} of {} jobs failed", failed, grid_.size()));
}

}  // namespace ladon
