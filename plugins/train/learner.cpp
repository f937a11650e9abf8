#include "plugins/train/learner.h"

#include <algorithm>
#include <cmath>

#include <ATen/Context.h>
#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/log.h>
#include <ladon/torch/random.h>

#include "plugins/hub/http.h"
#include "plugins/train/data/folder_cache.h"
#include "plugins/train/declare_checkpoint.h"
#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"
#include "plugins/train/split_name.h"
#include "plugins/train/tuning/lora.h"

namespace ladon::train {
namespace {

std::uint64_t choose_seed(const Job& job, const Settings& settings) {
  const std::uint64_t configured = job.seed() - static_cast<std::uint64_t>(job.rank());
  const std::optional<std::uint64_t> named = RunName(settings.name).seed;
  if (named && configured != 0 && configured != *named) {
    throw job.config()["trainer.name"].error(fmt::format("sets the seed {}, but seed is {}", *named, configured),
                                             {"set only one of them"});
  }
  return named.value_or(configured);
}

bool has_other_content(const Checkpoint& checkpoint, const std::string& name, const std::string& content) {
  const std::filesystem::path stored = checkpoint.folder() / name;
  return std::filesystem::exists(stored) && read_file(stored) != content;
}

void start_cudnn_benchmark(const Job& job, c10::Device device) {
  if (job.deterministic()) {
    throw job.config()["trainer.cudnn.benchmark"].error(
        "this chooses algorithms by timing them, which deterministic_behavior rules out", {"set only one of them"});
  }
  if (!device.is_cuda()) warn_once(job, fmt::format("cudnn.benchmark has no effect on the device {}", device.str()));
  at::globalContext().setBenchmarkCuDNN(true);
}

}  // namespace

Learner::Learner(Job& job, const Settings& settings)
    : job_(job), settings_(settings), group_(torch_group(job)), measurements_(job), seed_(choose_seed(job, settings)) {
  if (settings.cudnn.benchmark) start_cudnn_benchmark(job, device());
  if (settings.dtype != Precision::float16 && settings.loss_scaling != LossScaling()) {
    warn_once(job, "loss_scaling has no effect, since dtype is not float16");
  }
}

std::shared_ptr<Objective> Learner::build_objective() const {
  return job_.config().contains("objective") ? job_.instantiate<Objective>("objective") : nullptr;
}

void Learner::load_data(LoadContext& context) {
  at::manual_seed(derive_seed(seed(), "data"));
  context.reports = job_.rank() == 0;
  context.scratch_folder = job_.output_dir();
  FolderCache cache(settings_.cache_dir, FolderCache::Access::read, context);
  info_ = data_->load(cache);
  if (settings_.eval_examples) sample_.emplace(*data_, info_, *settings_.eval_examples);
}

std::int64_t Learner::total_steps() const {
  if (!epoch_size() && !settings_.max_steps) {
    throw job_.config()["data"].error("the length of an epoch is not known in advance, so max_steps must be set");
  }
  if (!settings_.max_epochs || !epoch_size()) return *settings_.max_steps;
  const double examples = *settings_.max_epochs * static_cast<double>(*epoch_size());
  const auto steps = static_cast<std::int64_t>(std::ceil(examples / static_cast<double>(settings_.batch_size)));
  return std::min(steps, settings_.max_steps.value_or(steps));
}

bool Learner::stays_in_first_epoch() const {
  if (has_endless_epoch()) return true;
  return epoch_size() && total_steps() > 1 && total_steps() - 1 <= (*epoch_size() - 1) / settings_.batch_size;
}

Metrics Learner::evaluate(Split split) {
  const std::int64_t examples = std::min(info_.size(split), settings_.eval_examples.value_or(info_.size(split)));
  if (examples == 0) return {};
  measurements_.start();
  Metrics metrics = evaluate_first(split, examples);
  for (const auto& [name, value] : measurements_.finish(*group_)) {
    if (metrics.emplace(name, value).second) continue;
    throw job_.config()["metrics"][name].error("the objective or the step already reports a number of this name");
  }
  return prefixed(name_of(split), metrics);
}

void Learner::load_first_weights() {
  if (!settings_.fork_from) return load_init_from();
  const RunCheckpoints checkpoints(job_.output_dir(), job_.group());
  blame(job_.config()["trainer.fork_from"], [&] { load_weights(checkpoints.open(*settings_.fork_from)); });
}

void Learner::load_init_from() {
  if (!settings_.init_from) return load_initial_weights();
  try {
    const std::optional<Checkpoint> source = init_from(job_, *settings_.init_from, settings_.init, *this);
    if (source && settings_.init.strict) warn_of_other_origin(*source);
  } catch (const hub::http::TransientFailure&) {
    throw;  // A restart may get through.
  } catch (const Error& error) {
    throw job_.config()["trainer.init_from"].error(error.diagnostic().message, error.diagnostic().notes);
  }
}

void Learner::write_merged(std::int64_t step) {
  RunCheckpoints::Contents merged = merge();
  if (job_.rank() != 0) return;
  merged.files.insert(info_.files.begin(), info_.files.end());
  const std::filesystem::path folder = job_.output_dir() / "merged";
  Checkpoint::write(folder, Map{{"step", step}}, merged.parts, merged.files);
  log::info(fmt::format("The base with the adapter of step {} added is in {}", step, folder.string()));
}

void Learner::load_weights(const Checkpoint& checkpoint) {
  declare_checkpoint(job_, checkpoint.folder());
  restore_or_explain(checkpoint, Scope::weights);
  warn_of_other_origin(checkpoint);
}

Checkpoint::Files Learner::files() const {
  Checkpoint::Files files = network_files();
  files.insert(info_.files.begin(), info_.files.end());
  return files;
}

void Learner::warn_of_other_origin(const Checkpoint& checkpoint) const {
  if (job_.rank() != 0) return;
  for (const auto& [own, content] : files()) {
    const std::string name = own == Lora::base_config_file && !checkpoint.has(Lora::part) ? "config.json" : own;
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

void Learner::load(const Checkpoint& checkpoint) { restore_or_explain(checkpoint, Scope::everything); }

void Learner::restore_or_explain(const Checkpoint& checkpoint, Scope scope) {
  try {
    restore(checkpoint, scope);
  } catch (const hub::http::TransientFailure&) {
    throw;
  } catch (const Error& error) {
    Diagnostic fault{.message = fmt::format("the checkpoint {} does not fit this job: {}", checkpoint.folder().string(),
                                            error.diagnostic().message),
                     .notes = error.diagnostic().notes};
    fault.notes.emplace_back("its run's settings are in .hydra/overrides.yaml of that run's folder");
    throw Error(std::move(fault));
  }
}

void Learner::save(CheckpointDraft& draft) {
  store(draft);
  if (job_.rank() != 0) return;
  draft.state.set("seed", seed());
  draft.state.set("data", info_.fingerprint);
  if (validates_on_sample()) draft.state.set("validates_on_sample", true);
  draft.files.merge(files());
}

}  // namespace ladon::train
