#include "apps/runner/job/check.h"

#include <fmt/format.h>

#include <ladon/metrics_logger.h>

#include "apps/runner/callbacks.h"
#include "apps/runner/job/devices.h"
#include "apps/runner/job/job_settings.h"

namespace ladon {

JobChecker::JobChecker(Composition composition, const Runnable& runnable)
    : Checker(Catalog::of(*runnable.registry())),
      composition_(with_device(std::move(composition), 0)),
      runnable_(runnable) {
  composition_.scope.plugins = closed_plugins();
  if (composition_.whole()["hydra.runtime.output_dir"].written().is_missing())
    composition_.set("hydra.runtime.output_dir", "<run folder>");
  attempt(true, [this] { environment_.emplace(composition_.whole()["hydra"]); });
}

void JobChecker::check_callbacks(UnknownCallbacks unknown) {
  attempt(true, [&] {
    for (const auto& [name, node] : composition_.whole()["hydra.callbacks"].items()) {
      const bool is_known = !is_unknown_callback(node, *runnable_.registry());
      if (!node.value().is_null() && (is_known || unknown == UnknownCallbacks::report))
        check_object(node, object_use<Callback>(node.key(), is_known));
    }
  });
}

void JobChecker::check_loggers() {
  attempt(true, [this] {
    for (const Config& node : composition_.whole()["ladon.loggers"].elements())
      attempt(true, [&] { check_object(target_node(node), object_use<MetricsLogger>(node.key())); });
  });
}

void JobChecker::check_settings() {
  attempt(true, [this] { ladon::check_settings(composition_, runnable_); });
}

void JobChecker::check_run_dir() {
  const Config hydra = composition_.whole()["hydra"];
  if (hydra["mode"].written() != "MULTIRUN") attempt(true, [&] { hydra.get<std::string>("run.dir"); });
}

std::vector<Fault> find_faults(const Composition& composition, const Runnable& runnable, const Use& use) {
  JobChecker checker(composition, runnable);
  checker.check_uses(checker.composition().whole(), {use});
  return checker.faults();
}

void check_settings(const Composition& composition, const Runnable& runnable) {
  std::ignore = JobSettings(composition, runnable);
}

void refuse_any(const std::vector<Fault>& faults) {
  if (faults.empty()) return;
  if (faults.size() == 1) throw ConfigError(faults[0].diagnostic);
  std::string all = fmt::format("the config has {} faults", faults.size());
  for (const Fault& fault : faults) all += "\n\n" + fault.diagnostic.str();
  throw ConfigError(std::move(all));
}

}  // namespace ladon
