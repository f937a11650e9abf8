#include "plugins/train/learner.h"

#include <algorithm>
#include <cmath>

#include <ATen/Context.h>
#include <c10/util/accumulate.h>
#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/log.h>
#include <ladon/torch/random.h>

#include "plugins/train/data/build_data.h"
#include "plugins/train/data/folder_cache.h"
#include "plugins/train/declare_checkpoint.h"
#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"
#include "plugins/train/split_name.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

template <class Interface>
std::shared_ptr<Interface> build_if_named(Job& job, std::string_view key) {
  return job.config().contains(key) ? job.instantiate<Interface>(key) : nullptr;
}

std::uint64_t choose_seed(const Job& job, const Settings& settings) {
  const std::uint64_t configured = job.seed() - static_cast<std::uint64_t>(job.rank());
  const std::optional<std::uint64_t> named = RunName(settings.name).seed;
  if (named && configured != 0 && configured != *named) {
    throw job.config()["trainer.name"].error(fmt::format("sets the seed {}, but seed is {}", *named, configured),
                                             {"set only one of them"});
  }
  return named.value_or(configured);
}

std::map<std::string, std::int64_t> weight_sizes(const std::vector<Layer>& layers) {
  std::map<std::string, std::int64_t> sizes;
  for (const Layer& layer : layers) {
    for (const auto& [name, shape] : layer.weights) sizes[name] = c10::multiply_integers(shape);
  }
  return sizes;
}

bool has_other_content(const Checkpoint& checkpoint, const std::string& name, const std::string& content) {
  const std::filesystem::path stored = checkpoint.folder() / name;
  return std::filesystem::exists(stored) && read_file(stored) != content;
}

}  // namespace

Learner::Learner(Job& job, const Settings& settings, FindWeights find_weights)
    : job_(job),
      settings_(settings),
      group_(torch_group(job)),
      optimizer_(job.instantiate<Optimizer>("optimizer")),
      schedule_(build_if_named<Schedule>(job, "schedule")),
      strategy_(job.instantiate<Strategy>("parallel")),
      objective_(build_if_named<Objective>(job, "objective")),
      model_(job.instantiate<Model>("network")),
      data_(build_data(job)) {
  const Config& config = job.config();
  workload_.seed = choose_seed(job, settings);
  at::manual_seed(derive_seed(seed(), "data"));
  LoadContext context{.find_weights = std::move(find_weights), .reports = job.rank() == 0};
  if (!objective_ || is_squared_error(*objective_)) context.scalable_data = data_.get();
  FolderCache cache(settings.cache_dir, FolderCache::Access::read, context);
  info_ = data_->load(cache);
  if (objective_) {
    blame(config["objective"], [&] { objective_->check(info_); });
  } else {
    objective_ = default_objective(info_);
  }
  objective_ = with_scaled_outputs(objective_, context.output_scaling);
  blame(config["network"], [&] { workload_.layers = model_->layers(info_); });

  workload_.data = settings.eval_examples ? &sample_.emplace(*data_, info_, *settings.eval_examples) : data_.get();
  workload_.objective = objective_.get();
  workload_.optimizer = optimizer_.get();
  workload_.dtype = settings.dtype;
  workload_.batch_size = settings.batch_size;
  workload_.micro_batch_size = settings.micro_batch_size;
  workload_.clip_norm = settings.clip_norm;
  blame(config["parallel"], [&] { engine_ = strategy_->start(*group_, workload_); });
  sampler_.emplace(info_.size(Split::train), settings.shuffle ? std::optional(seed()) : std::nullopt);
}

std::int64_t Learner::count_weights() const {
  std::int64_t count = 0;
  for (const auto& [name, size] : weight_sizes(workload_.layers)) count += size;
  return count;
}

std::int64_t Learner::total_steps() const {
  if (!settings_.max_epochs) return *settings_.max_steps;
  const double examples = *settings_.max_epochs * static_cast<double>(info_.size(Split::train));
  const auto steps = static_cast<std::int64_t>(std::ceil(examples / static_cast<double>(settings_.batch_size)));
  return std::min(steps, settings_.max_steps.value_or(steps));
}

std::vector<Metrics> Learner::take_steps(std::int64_t done, std::int64_t count) {
  const std::int64_t batch_size = settings_.batch_size;
  std::vector<Step> steps;
  for (std::int64_t i = 0; i < count; ++i) {
    const double rate = optimizer_->learning_rate() * (schedule_ ? schedule_->factor(done + i, total_steps()) : 1);
    steps.push_back({done + i + 1, rate, sampler_->take(examples_seen_ + i * batch_size, batch_size)});
  }
  std::vector<Metrics> results = engine_->train(steps);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    examples_seen_ += batch_size;
    last_loss_ = results[i].at("loss");
    results[i]["lr"] = steps[i].rate;
    results[i]["epoch"] = static_cast<double>(examples_seen_) / static_cast<double>(info_.size(Split::train));
  }
  return results;
}

Validation Learner::validate(std::int64_t step) {
  const Metrics metrics = evaluate(Split::validation);
  Metrics shown = metrics;
  shown["loss"] = last_loss_;
  return {.step = step, .metrics = metrics, .summary = fmt::format("Step {}: {}", step, format_metrics(shown))};
}

Metrics Learner::evaluate(Split split) {
  const std::int64_t examples = std::min(info_.size(split), settings_.eval_examples.value_or(info_.size(split)));
  return examples == 0 ? Metrics() : prefixed(name_of(split), engine_->evaluate(split, examples));
}

void Learner::load_first_weights() {
  if (settings_.init_from) {
    const RunCheckpoints checkpoints(job_.output_dir(), job_.group());
    blame(job_.config()["trainer.init_from"], [&] { load_weights(checkpoints.open(*settings_.init_from)); });
    return;
  }
  at::manual_seed(derive_seed(seed(), "weights"));
  engine_->restore({model_->initial_weights(), {}, {}});
}

void Learner::load_weights(const Checkpoint& checkpoint) {
  declare_checkpoint(job_, checkpoint.folder());
  restore_engine(checkpoint, {});
  warn_of_other_origin(checkpoint);
}

Checkpoint::Files Learner::files() const {
  Checkpoint::Files files = model_->files();
  files.insert(info_.files.begin(), info_.files.end());
  return files;
}

void Learner::warn_of_other_origin(const Checkpoint& checkpoint) const {
  if (job_.rank() != 0) return;
  for (const auto& [name, content] : files()) {
    if (!has_other_content(checkpoint, name, content)) continue;
    log::warn(
        fmt::format("This job's model or data is not what {} describes, so the weights may mean something else here",
                    (checkpoint.folder() / name).string()));
  }
}

bool Learner::has_other_data_than(const Checkpoint& checkpoint) const {
  return checkpoint.state().get<std::string>("data") != info_.fingerprint;
}

bool Learner::has_data_files_of(const Checkpoint& checkpoint) const {
  return std::ranges::none_of(info_.files,
                              [&](const auto& file) { return has_other_content(checkpoint, file.first, file.second); });
}

bool Learner::validates_on_sample() const {
  return settings_.eval_examples && *settings_.eval_examples < info_.size(Split::validation);
}

bool Learner::has_other_sample_than(const Checkpoint& checkpoint) const {
  return validates_on_sample() != checkpoint.state().get<bool>("validates_on_sample", false);
}

void Learner::load(const Checkpoint& checkpoint) {
  const auto part = [&](const char* name) { return checkpoint.has(name) ? checkpoint.read(name) : Tensors(); };
  restore_engine(checkpoint, {{}, part("optimizer"), part("engine")});
  examples_seen_ = checkpoint.state().get<std::int64_t>("examples_seen");
}

void Learner::restore_engine(const Checkpoint& checkpoint, Snapshot snapshot) {
  Tensors stored = checkpoint.read("model");
  try {
    snapshot.weights = model_->from_stored(std::move(stored));
    const auto known = weight_sizes(workload_.layers);
    for (const auto& [name, tensor] : snapshot.weights) {
      if (!known.contains(name)) throw Error(fmt::format("the model has no use for the tensor '{}'", name));
    }
    engine_->restore(snapshot);
  } catch (const Error& error) {
    throw Error(Diagnostic{.message = fmt::format("the checkpoint {} does not fit this job: {}",
                                                  checkpoint.folder().string(), error.diagnostic().message),
                           .notes = {"its run's settings are in .hydra/overrides.yaml of that run's folder"}});
  }
}

void Learner::save(CheckpointDraft& draft) {
  const Snapshot snapshot = engine_->snapshot();
  if (job_.rank() != 0) return;
  draft.state.set("examples_seen", examples_seen_);
  draft.state.set("seed", seed());
  draft.state.set("data", info_.fingerprint);
  if (validates_on_sample()) draft.state.set("validates_on_sample", true);
  draft.parts["model"] = model_->to_stored(snapshot.weights);
  draft.parts["optimizer"] = snapshot.optimizer;
  if (!snapshot.engine.empty()) draft.parts["engine"] = snapshot.engine;
  draft.files.merge(files());
}

std::string format_metrics(const Metrics& metrics) {
  std::string text;
  for (const auto& [name, value] : metrics) text += fmt::format("{}{} {:.4g}", text.empty() ? "" : ", ", name, value);
  return text;
}

}  // namespace ladon::train
