#include "apps/runner/job/check.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/metrics_logger.h>

#include "apps/runner/callbacks.h"
#include "apps/runner/job/devices.h"
#include "apps/runner/job/job_environment.h"
#include "apps/runner/job/job_settings.h"
#include "core/config/interpolation/evaluator.h"
#include "core/config/typed/arguments.h"

namespace ladon {
namespace {

template <class Interface>
Use object_use(std::string key, bool is_certain = true) {
  Use use;
  use.key = std::move(key);
  use.type = Codec<std::optional<std::shared_ptr<Interface>>>::type();
  use.is_certain = is_certain;
  return use;
}

/// Checks a config as its job will see it: with a run folder, and with the variables of hydra.job.env_set.
class JobChecker {
 public:
  JobChecker(Composition composition, const Runnable& runnable)
      : composition_(with_device(std::move(composition), 0)),
        runnable_(runnable),
        checker_(Catalog::of(*runnable.registry)) {
    composition_.scope.plugins = checker_.closed_plugins();
    if (composition_.whole()["hydra.runtime.output_dir"].written().is_missing())
      composition_.set("hydra.runtime.output_dir", "<run folder>");
    checker_.attempt(true, [this] { environment_.emplace(composition_.whole()["hydra"]); });
  }

  /// What the runner, and the app by its own declaration, will build and read.
  void check_uses() {
    checker_.attempt(true, [this] {
      for (const auto& [name, node] : composition_.whole()["hydra.callbacks"].items()) {
        const bool is_unknown = is_unknown_callback(node, *runnable_.registry);
        if (!node.value().is_null() && !(is_unknown && runnable_.is_foreign))
          checker_.check_object(node, object_use<Callback>(node.key(), !is_unknown));
      }
    });
    checker_.attempt(true, [this] {
      for (const Config& node : composition_.whole()["ladon.loggers"].elements())
        checker_.attempt(true,
                         [&] { checker_.check_object(target_node(node), object_use<MetricsLogger>(node.key())); });
    });
    if (runnable_.is_foreign) return;

    Uses uses;
    const std::vector<Use>* declared = &uses.all();
    checker_.attempt(true, [&] {
      const std::optional<Config> app = app_node(composition_);
      has_app_ = app.has_value();
      if (const Signature* signature = app ? checker_.check_object(*app, object_use<App>(app->key())) : nullptr)
        declared = &signature->uses;
      if (!app && runnable_.declare) runnable_.declare(uses);
    });
    checker_.check_uses(composition_.job(), *declared);
  }

  void check_all() {
    check_uses();
    if (has_app_ || runnable_.task) checker_.attempt(true, [this] { check_settings(composition_, runnable_); });
    const Config hydra = composition_.whole()["hydra"];
    if (hydra["mode"].written() != "MULTIRUN") checker_.attempt(true, [&] { hydra.get<std::string>("run.dir"); });
    if (runnable_.is_foreign) return check_foreign(composition_.job());
    if (!has_app_ && !runnable_.task) checker_.attempt(false, [this] { check_as_likely_app(); });
    checker_.check_rest(composition_.job());
  }

  void check_use(const Use& use) { checker_.check_uses(composition_.whole(), {use}); }
  std::vector<Fault> faults() const { return checker_.faults(); }

 private:
  /// A tree from Hydra names no app. Of the apps that find a target at every key where they build one, it is taken for
  /// the one that builds most.
  void check_as_likely_app() {
    const Value job = composition_.job().written();
    const auto is_built = [](const Use& use) { return use.is_certain && use.type.kind == Type::Kind::object; };
    const auto fits = [&](const Use& use) {
      const Value* node = find_written(job, split_path(use.key));
      return !is_built(use) || (node != nullptr && is_target(*node));
    };
    std::vector<const Signature*> apps = Catalog::of(*runnable_.registry)->signatures();
    std::erase_if(apps, [&](const Signature* app) {
      return std::ranges::none_of(app->uses, is_built) || !std::ranges::all_of(app->uses, fits);
    });
    if (apps.empty()) return;
    const auto count_built = [&](const Signature* app) { return std::ranges::count_if(app->uses, is_built); };
    checker_.check_uses(composition_.job(), std::ranges::max(apps, {}, count_built)->uses);
  }

  /// Another program has its own targets and resolvers, and may fill in a `???`.
  void check_foreign(const Config& node) {
    if (node.written().is_list()) {
      for (const Config& element : node.elements()) check_foreign(element);
    } else if (node.written().is_map()) {
      for (const auto& [name, child] : node.items()) check_foreign(child);
    } else if (node.written().is_interpolation()) {
      checker_.attempt(true, [&] {
        try {
          node.follow();
        } catch (const interpolation::MissingValue&) {
          return;
        } catch (const interpolation::UnknownResolver&) {
          return;
        }
      });
    }
  }

  Composition composition_;
  const Runnable& runnable_;
  Checker checker_;
  std::optional<JobEnvironment> environment_;
  bool has_app_ = false;
};

}  // namespace

std::vector<Fault> find_faults(const Composition& composition, const Runnable& runnable) {
  JobChecker checker(composition, runnable);
  checker.check_all();
  return checker.faults();
}

std::vector<Fault> find_faults(const Composition& composition, const Runnable& runnable, const Use& use) {
  JobChecker checker(composition, runnable);
  checker.check_use(use);
  return checker.faults();
}

void check_settings(const Composition& composition, const Runnable& runnable) {
  std::ignore = JobSettings(composition, runnable);
}

void require_sound(const Composition& composition, const Runnable& runnable) {
  if (runnable.is_foreign) return;
  JobChecker checker(composition, runnable);
  checker.check_uses();
  std::vector<Fault> faults = checker.faults();
  std::erase_if(faults, [](const Fault& fault) { return !fault.is_certain; });
  refuse_any(faults);
}

void refuse_any(const std::vector<Fault>& faults) {
  if (faults.empty()) return;
  if (faults.size() == 1) throw ConfigError(faults[0].diagnostic);
  std::string all = fmt::format("the config has {} faults", faults.size());
  for (const Fault& fault : faults) all += "\n\n" + fault.diagnostic.str();
  throw ConfigError(std::move(all));
}

}  // namespace ladon
