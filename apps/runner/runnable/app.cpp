#include "apps/runner/runnable/app.h"

#include <algorithm>

#include <fmt/format.h>

#include "apps/runner/installation.h"
#include "apps/runner/job/check.h"
#include "apps/runner/job/job_settings.h"
#include "core/config/fail.h"
#include "core/config/typed/arguments.h"
#include "core/job/default_logger.h"

namespace ladon {
namespace {

/// `ladon.app` as a node with a `_target_`; empty when it is null.
std::optional<Config> app_node(const Composition& composition) {
  const Config named = composition.whole()["ladon.app"];
  if (named.value().is_null()) return std::nullopt;
  return target_node(named);
}

/// Guesses the app of a config that names none, as a tree from Hydra does. An app fits if the config has a target at
/// every key where the app builds one. Of those that fit, the one that builds most is returned, or else null.
const Signature* guess_app(const Value& config, std::vector<const Signature*> apps) {
  const auto is_built = [](const Use& use) { return use.is_certain && use.type.kind == Type::Kind::object; };
  const auto fits = [&](const Use& use) {
    const Value* node = find_written(config, split_path(use.key));
    return !is_built(use) || (node != nullptr && is_target(*node));
  };
  std::erase_if(apps, [&](const Signature* app) {
    return std::ranges::none_of(app->uses, is_built) || !std::ranges::all_of(app->uses, fits);
  });
  const auto count_built = [&](const Signature* app) { return std::ranges::count_if(app->uses, is_built); };
  return apps.empty() ? nullptr : std::ranges::max(apps, {}, count_built);
}

class AppRunnable final : public Runnable {
 public:
  AppRunnable(std::shared_ptr<Registry> registry, JobFunction job_function, std::function<void(Uses&)> declare)
      : Runnable(std::move(registry), {.follows_ladon_keys = true,
                                       .needs_missing_values = true,
                                       .uses_ladon_checkpoints = true,
                                       .keeps_ranks_in_step = true}),
        job_function_(std::move(job_function)),
        declare_(std::move(declare)) {}

  bool has_entry_point(const Composition& composition) const override {
    return job_function_ || !composition.whole()["ladon.app"].written().is_null();
  }

  std::vector<Use> declared_uses(const Composition& composition) const override try {
    // The name is taken as it is written, since resolving it could open a plugin.
    const Value* app = find_written(composition.root, {"ladon", "app"});
    if (app != nullptr && app->is_null() && declare_) {
      Uses uses;
      declare_(uses);
      return uses.all();
    }
    if (app != nullptr && app->is_map()) app = app->map().find("_target_");
    if (app == nullptr || !app->is_string()) return {};
    const Signature* signature = Catalog::of(*registry())->find(app->string());
    return signature != nullptr ? signature->uses : std::vector<Use>();
  } catch (const ConfigError&) {
    return {};  // The checker reports it.
  }

  std::vector<Fault> find_faults(const Composition& composition) const override {
    JobChecker checker(composition, *this);
    const bool can_run = check_declared_uses(checker);
    const Config config = checker.composition().job();
    if (can_run) checker.check_settings();
    checker.check_run_dir();
    if (!can_run) {
      checker.attempt(false, [&] {
        if (const Signature* app = guess_app(config.written(), signatures())) checker.check_uses(config, app->uses);
      });
    }
    checker.check_rest(config);
    return checker.faults();
  }

  void check_before_start(const Composition& composition) const override {
    JobChecker checker(composition, *this);
    check_declared_uses(checker);
    std::vector<Fault> faults = checker.faults();
    std::erase_if(faults, [](const Fault& fault) { return !fault.is_certain; });
    refuse_any(faults);
    // The checker passes over a name that a plugin's resolver computes.
    if (const std::optional<Config> app = app_node(composition)) {
      Catalog::of(*registry())->check_target(*app, typeid(App));
    } else if (!job_function_) {
      refuse_no_app(composition);
    }
  }

  Metrics run(const Composition& composition, Job& job) const override {
    const std::optional<Config> app = app_node(composition);
    return app ? job.instantiate<App>(*app)->run(job) : job_function_(job);
  }

  /// An app's ranks die with their supervisor.
  void end_leftover_processes(const std::filesystem::path&) const override {}

 private:
  std::vector<const Signature*> signatures() const { return Catalog::of(*registry())->signatures(); }

  /// Checks what the runner will build, and what the app has declared that it builds and reads. Returns whether there
  /// is an app or a function to run.
  bool check_declared_uses(JobChecker& checker) const {
    checker.check_callbacks(JobChecker::UnknownCallbacks::report);
    checker.check_loggers();
    std::optional<Config> app;
    Uses uses;
    const std::vector<Use>* declared = &uses.all();
    checker.attempt(true, [&] {
      app = app_node(checker.composition());
      if (const Signature* signature = app ? checker.check_object(*app, object_use<App>(app->key())) : nullptr)
        declared = &signature->uses;
      if (!app && declare_) declare_(uses);
    });
    checker.check_uses(checker.composition().job(), *declared);
    return app || job_function_;
  }

  [[noreturn]] void refuse_no_app(const Composition& composition) const {
    std::vector<std::string> apps;
    for (const Signature* signature : signatures()) {
      if (signature->interface == type_name(typeid(App))) apps.push_back(signature->names[0]);
    }
    const auto name = composition.whole().get<std::string>("hydra.job.name");
    const bool has_config = !composition.whole()["hydra.job.config_name"].value().is_null();
    fail({}, "there is nothing to run, since ladon.app names no app",
         {has_config ? "choose one with ladon.app=NAME, or print the config with --cfg job"
                     : "choose a config with --config-name NAME; --help shows more",
          suggest("", apps, "apps"),
          name != "ladon" ? fmt::format("if this job is the program {}'s, run that in place of ladon", name) : ""});
  }

  JobFunction job_function_;
  std::function<void(Uses&)> declare_;  // Belongs to job_function_, and may be empty.
};

}  // namespace

std::shared_ptr<const Runnable> make_app_runnable(const Program& program, JobFunction job_function) {
  auto registry = std::make_shared<Registry>(plugin_folders());
  Catalog::of(*registry)->after_opening(default_logger::share);
  if (program.add_targets) program.add_targets(*registry);
  return std::make_shared<AppRunnable>(std::move(registry), std::move(job_function), program.declare);
}

}  // namespace ladon
