#include <algorithm>

#include <fmt/format.h>

#include <ladon/log.h>
#include <ladon/plugin.h>
#include <ladon/torch/run_checkpoints.h>
#include <ladon/train/dataset.h>

#include "plugins/train/data/build_data.h"
#include "plugins/train/data/folder_cache.h"
#include "plugins/train/messages.h"
#include "plugins/train/optim/optimizers.h"
#include "plugins/train/split_name.h"
#include "plugins/train/targets.h"
#include "plugins/train/training.h"

namespace ladon::train {
namespace {

constexpr const char* how_to_name_a_run = "name a run with from_run=DIR, or use ladon --resume DIR mode=...";

RunCheckpoints checkpoints_to_read(const Job& job, const Settings& settings) {
  return {settings.from_run.value_or(job.output_dir()), job.group()};
}

// If `name` is both one of the run's checkpoints and a folder, the checkpoint wins.
Checkpoint open_named(const RunCheckpoints& checkpoints, const std::string& name) {
  const std::vector<std::string> names = checkpoints.names();
  if (std::ranges::count(names, name) > 0) return checkpoints.open(checkpoints.folder(name));
  if (name.find('/') != name.npos || std::filesystem::is_directory(name)) return checkpoints.open(name);
  Diagnostic fault{.message = fmt::format("there is no checkpoint {}", checkpoints.folder(name).string())};
  fault.notes = {suggest(name, names, "the run has")};
  if (names.empty()) fault.notes = {how_to_name_a_run, "checkpoint=null tests the weights that training starts from"};
  throw Error(std::move(fault));
}

// Tests one checkpoint, or merges its adapter.
Metrics use_checkpoint(Job& job, const Settings& settings) {
  const Config named_at = job.config()["trainer"].find("checkpoint").value_or(job.config()["trainer"]);
  std::optional<Checkpoint> checkpoint;
  if (settings.checkpoint) {
    blame(named_at, [&] { checkpoint = open_named(checkpoints_to_read(job, settings), *settings.checkpoint); });
  }
  ModelTrainer trainer(job, settings, [&]() -> std::optional<WeightsOrigin> {
    if (checkpoint) return WeightsOrigin{checkpoint->folder()};
    return origin_of_first_weights(settings);
  });
  if (settings.mode == Mode::test && trainer.learner().data().size(Split::test) == 0) {
    throw job.config()["data"].error("there are no examples to test on", {"for files, set data.test"});
  }
  std::string source = "the first weights";
  if (checkpoint) {
    blame(named_at, [&] { trainer.load_weights(*checkpoint); });
    source = fmt::format("{} (step {})", checkpoint->folder().string(), checkpoint->state().get<std::int64_t>("step"));
  } else {
    trainer.learner().load_first_weights();
  }
  if (settings.mode == Mode::merge) {
    const std::int64_t step = checkpoint ? checkpoint->state().get<std::int64_t>("step") : 0;
    trainer.learner().write_merged(step);
    return {{"merged_step", static_cast<double>(step)}};
  }
  Metrics metrics = trainer.evaluate(Split::test);
  log_once(job, fmt::format("Test of {}: {}", source, format_metrics(metrics)));
  if (metrics.contains("test_loss")) metrics["loss"] = metrics.at("test_loss");
  return metrics;
}

// The result has each checkpoint's metrics as NAME/METRIC.
Metrics evaluate_all(Job& job, const Settings& settings) {
  const RunCheckpoints checkpoints = checkpoints_to_read(job, settings);
  std::optional<ModelTrainer> trainer;
  bool follows_checkpoint = false;  // Whether the data depends on the checkpoint, as a table's columns do.
  Metrics all;
  for (const std::string& name : checkpoints.names()) {
    try {
      const Checkpoint checkpoint = checkpoints.open(checkpoints.folder(name));
      if (!trainer || (follows_checkpoint && !trainer->learner().has_data_files_of(checkpoint))) {
        trainer.emplace(job, settings, [&] {
          follows_checkpoint = true;
          return WeightsOrigin{checkpoint.folder()};
        });
      }
      const DataInfo& data = trainer->learner().data();
      if (data.size(Split::validation) + data.size(Split::test) == 0) {
        throw job.config()["data"].error("there are no examples to validate or test on");
      }
      trainer->load_weights(checkpoint);
      Metrics metrics = trainer->evaluate(Split::validation);
      if (data.size(Split::test) > 0) metrics.merge(trainer->evaluate(Split::test));
      const auto step = checkpoint.state().get<double>("step");
      log_once(job, fmt::format("{} (step {:.0f}): {}", name, step, format_metrics(metrics)));
      metrics["step"] = step;
      for (const auto& [metric, value] : metrics) all[fmt::format("{}/{}", name, metric)] = value;
    } catch (const DamagedCheckpoint& damage) {
      warn_once(job, "Skipped: " + damage.diagnostic().message);
    }
  }
  if (all.empty()) {
    throw job.config()["trainer.mode"].error(
        fmt::format("there is no sound checkpoint in {}", checkpoints.folder("").string()), {how_to_name_a_run});
  }
  return all;
}

Metrics preprocess(Job& job, const Settings& settings) {
  if (job.rank() != 0) return {};
  const std::shared_ptr<Data> data = build_data(job);
  LoadContext context{.scalable_data = data.get()};
  FolderCache cache(settings.cache_dir, FolderCache::Access::fill, context);
  const DataInfo info = data->load(cache);
  if (!cache.was_asked()) log::info("This data needs no preprocessing, so nothing was written");
  Metrics sizes;
  for (const Split split : all_splits) {
    if (info.size(split) == Dataset::unknown_size) continue;
    sizes[fmt::format("{}_examples", name_of(split))] = static_cast<double>(info.size(split));
  }
  return sizes;
}

struct Train final : App {
  static void declare(Uses& use) {
    use.reads<Settings>("trainer");
    use.reads<NetworkChoice>("network");
    use.builds<Data>("data");
    use.reads<std::optional<OptimizerChoice>>("optimizer");
    use.reads<std::optional<OptimizerEntries>>("optimizers");
    use.reads<std::optional<GroupEntries>>("parameter_groups");
    use.builds<Strategy>("parallel");
    use.reads<ScheduleChoice>("schedule").optional();
    use.builds<Objective>("objective").optional();
    use.reads<std::optional<std::map<std::string, std::shared_ptr<Metric>>>>("metrics");
    use.reads<std::optional<std::map<std::string, std::shared_ptr<TrainingCallback>>>>("callbacks");
  }

  Metrics run(Job& job) override {
    const auto settings = job.get<Settings>("trainer");
    if (settings.mode == Mode::preprocess) return preprocess(job, settings);
    if (settings.mode == Mode::test || settings.mode == Mode::merge) return use_checkpoint(job, settings);
    if (settings.mode == Mode::evaluate_all) return evaluate_all(job, settings);
    return run_training(job, settings);
  }
};

}  // namespace
}  // namespace ladon::train

LADON_PLUGIN(registry) {
  using namespace ladon::train;
  registry.add<ladon::App, Train>("train").help("Trains a model by gradient descent");
  registry.add<Settings>("ladon.train.Settings").help("The settings of the app train, at its key `trainer`");
  add_mlp(registry);
  add_synthetic(registry);
  add_csv(registry);
  add_text(registry);
  add_datasets(registry);
  add_objectives(registry);
  add_classification_metrics(registry);
  add_optimizers(registry);
  add_torch_optimizers(registry);
  add_schedules(registry);
  add_torch_schedulers(registry);
  add_torch_curves(registry);
  add_stateless_layers(registry);
  add_weighted_layers(registry);
  add_torch_losses(registry);
  add_torch_script(registry);
  add_ema(registry);
  add_throughput(registry);
  add_data_parallel(registry);
  add_pipeline(registry);
}
