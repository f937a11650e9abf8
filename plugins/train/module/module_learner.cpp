#include <cmath>
#include <set>

#include <ATen/Context.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/progress.h>
#include <ladon/torch/random.h>
#include <ladon/train/own_loop.h>

#include "plugins/train/data/build_data.h"
#include "plugins/train/engines/data_parallel.h"
#include "plugins/train/failures.h"
#include "plugins/train/learner.h"
#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"
#include "plugins/train/module/feed.h"
#include "plugins/train/module/module_step.h"
#include "plugins/train/split_name.h"
#include "plugins/train/tuning/lora.h"

namespace ladon::train {
namespace {

// Trains a Network, which is a torch::nn::Module. Each rank holds the whole of it.
class ModuleLearner final : public Learner {
 public:
  ModuleLearner(Job& job, const Settings& settings, FindWeights find_weights)
      : Learner(job, settings), strategy_(build_strategy()), objective_(build_objective()) {
    if (settings.lora.r) throw lora_without_language_model(job);
    start_data(std::move(find_weights));

    at::manual_seed(derive_seed(seed(), "weights"));
    network_ = job.instantiate<Network>("network");
    module_ = network_->module();
    move_module(*module_, device());
    if (!settings.eval_modules.empty()) {
      blame(job.config()["trainer.eval_modules"], [&] { put_in_evaluation_mode(*module_, settings.eval_modules); });
    }
    replicas_.emplace(*group_, *module_, strategy_->bucket_mb);
    optimizers_.emplace(job, freeze());
    find_parameters_without_optimizer();
    if (strategy_->shards_optimizer) {
      for (Optimizers::Named& each : optimizers_->select("")) each.updater.shard(*group_, strategy_->bucket_bytes());
    }
    if (settings.dtype != Precision::float32) require_float32_parameters();
    if (settings.dtype == Precision::float16) scaler_.emplace(settings.loss_scaling);
    step_.emplace(ModuleStep::Parts{job, *network_, *replicas_, *optimizers_, measurements_, objective_.get(), device(),
                                    seed(), settings.clip_norm, dtype_of(settings.dtype),
                                    scaler_ ? &*scaler_ : nullptr});
  }

  std::optional<std::int64_t> epoch_size() const override { return feed_->size(); }
  Epochs epochs() const override { return feed_->epochs(); }

  std::int64_t count_weights() const override {
    std::int64_t count = 0;
    for (const ModuleParameter& parameter : parameters_of(*module_)) count += parameter.tensor.numel();
    return count;
  }

  std::int64_t count_frozen_weights() const override {
    std::int64_t count = 0;
    for (const auto& [names, tensor] : parameters_of(*module_)) count += tensor.requires_grad() ? 0 : tensor.numel();
    return count;
  }

  torch::nn::Module& module() override { return *module_; }
  Tensors weights() override { return module_state(*module_); }

  void start_schedulers(const Scheduler::Validations& validations) override {
    optimizers_->start(validations, stays_in_first_epoch());
  }
  void start_epoch(Trainer& trainer) override { feed_->start_epoch(trainer); }

  std::vector<Metrics> take_steps(std::int64_t done, std::int64_t) override {
    const Scheduler::Position position{done, total_steps(), epochs().done()};
    const Metrics rates = optimizers_->rates(position);
    Tally tally;
    std::vector<NamedBatch> passes;
    blame_failure(train_node_, at_step(done + 1), [&] { passes = feed_->take(); }, Blamed::ladon_errors);
    step_->train(position, std::move(passes), first_in_batch_, tally);
    report_thawed(done + 1);
    Metrics metrics = tally.means(*group_);
    for (const auto& [name, rate] : rates) {
      if (metrics.emplace(name, rate).second) continue;
      throw job_.config()["network"].error(fmt::format("cannot log '{}': that is the rate of a group", name));
    }
    for (const auto& [name, value] : scaler_ ? scaler_->end_step() : Metrics()) {
      if (metrics.emplace(name, value).second) continue;
      throw job_.config()["network"].error(fmt::format("cannot log '{}': loss scaling reports that", name));
    }
    metrics["epoch"] = epochs().now;
    return {metrics};
  }

  void observe(const Metrics& validation) override { optimizers_->observe(validation); }

 private:
  std::shared_ptr<Replicated> build_strategy() const {
    const Config& config = job_.config();
    auto strategy = std::dynamic_pointer_cast<Replicated>(job_.instantiate<Strategy>("parallel"));
    if (!strategy) {
      throw config["parallel"].error(
          fmt::format("{} trains a chain of layers, and {} is a torch::nn::Module, which cannot be divided into stages",
                      config.get<std::string>("parallel._target_"), config.get<std::string>("network._target_")),
          {"choose parallel=ddp, or write the network as a ladon::train::Model"});
    }
    blame(config["parallel"], [&] { require_example_for_each_rank(settings_.batch_size, *group_); });
    return strategy;
  }

  std::int64_t pass_size() const {
    return settings_.micro_batch_size.value_or((settings_.batch_size + group_->size() - 1) / group_->size());
  }

  void start_data(FindWeights find_weights) {
    const Config& config = job_.config();
    at::manual_seed(derive_seed(seed(), "data"));  // A data set that draws its examples at once is alike in all ranks.
    data_ = build_data(job_);
    const auto* sets = dynamic_cast<const Datasets*>(data_.get());
    LoadContext context{.find_weights = std::move(find_weights)};
    if (sets != nullptr) {
      blame(config["data"], [&] { load_data(context); });
    } else {
      load_data(context);
      if (objective_) blame(config["objective"], [&] { objective_->check(info_); });
    }
    reader_.emplace(*data_, config["data"], seed());

    Feed::Plan plan{settings_.batch_size, passes_of(*group_, settings_.batch_size, pass_size()), settings_.shuffle,
                    seed()};
    first_in_batch_ = plan.passes.front().first;
    train_node_ = reader_->node_of(Split::train);
    if (sets != nullptr) check_sets(*sets);
    if (const auto* renewed = sets != nullptr ? std::get_if<std::shared_ptr<RenewedDataset>>(&sets->train) : nullptr) {
      if (sets->num_workers > 0) log_once(job_, "The ranks renew their data, so workers load only for evaluations");
      feed_ = make_renewed_feed(*renewed, train_node_, device(), std::move(plan));
    } else if (reader_->stream(Split::train)) {
      if (settings_.shuffle) log_once(job_, "A stream is read in its own order, and is not shuffled");
      feed_ = make_stream_feed(*reader_, job_.group(), std::move(plan));
    } else {
      feed_ = make_numbered_feed(*reader_, info_.size(Split::train), std::move(plan));
    }
  }

  bool has_endless_epoch() const override {
    const Datasets* sets = reader_->sets();
    return sets != nullptr && sets->is_endless(Split::train);
  }

  void check_sets(const Datasets& sets) const {
    if (sets.stream(Split::train) && settings_.max_epochs &&
        std::floor(*settings_.max_epochs) != *settings_.max_epochs) {
      throw job_.config()["trainer.max_epochs"].error("a stream has no length, so only whole epochs can be counted");
    }
    for (const auto& [setting, counts_epochs] :
         {std::pair("max_epochs", settings_.max_epochs.has_value()),
          std::pair("validate_every", settings_.validate_every.unit == Interval::Unit::epochs),
          std::pair("checkpoint_every", settings_.checkpoint_every.unit == Interval::Unit::epochs)}) {
      if (!counts_epochs || !sets.is_endless(Split::train)) continue;
      warn_once(job_, fmt::format("{} counts epochs, but data.train has no size, so no epoch ever ends", setting));
    }
    for (const Split split : {Split::validation, Split::test}) {
      if ((sets.of(split) || sets.stream(split)) && info_.size(split) == 0) {
        warn_once(job_, fmt::format("data.{} has no examples, so nothing is evaluated on it", name_of(split)));
      }
      if (!sets.is_endless(split) || settings_.eval_examples) continue;
      throw reader_->node_of(split).error("the data set has no size, so an evaluation would never end",
                                          {"eval_examples says how many examples to evaluate"});
    }
  }

  // Returns the other parameters.
  std::vector<ModuleParameter> freeze() const {
    std::vector<ModuleParameter> parameters = parameters_of(*module_);
    if (settings_.freeze.empty()) return parameters;
    blame(job_.config()["trainer.freeze"], [&] {
      for (const ModuleParameter& frozen : matching(parameters, settings_.freeze)) {
        frozen.tensor.requires_grad_(false);
        std::erase_if(parameters, [&](const ModuleParameter& each) { return each.name() == frozen.name(); });
      }
      if (parameters.empty() && settings_.mode == Mode::train) throw Error("this leaves no parameter to train");
    });
    return parameters;
  }

  void find_parameters_without_optimizer() {
    std::set<std::string> owned;
    for (const Optimizers::Named& each : optimizers_->select("")) {
      for (const ModuleParameter& parameter : each.updater.parameters()) owned.insert(parameter.name());
    }
    without_optimizer_ = parameters_of(*module_);
    std::erase_if(without_optimizer_, [&](const ModuleParameter& each) { return owned.contains(each.name()); });
  }

  // A callback or a step that sets requires_grad on a frozen parameter expects it to learn from then on.
  void report_thawed(std::int64_t step) {
    std::vector<std::string> names;
    std::erase_if(without_optimizer_, [&](const ModuleParameter& each) {
      if (each.tensor.requires_grad()) names.push_back(each.name());
      return each.tensor.requires_grad();
    });
    if (names.empty()) return;
    warn_once(job_, fmt::format("At step {} these parameters require a gradient again, but stay frozen, since freeze "
                                "or optimizers has left them without an optimiser: {}",
                                step, fmt::join(names, ", ")));
  }

  // Autocast would leave float64 as it is, and a parameter of 16 bits would lose its small updates.
  void require_float32_parameters() const {
    for (const ModuleParameter& parameter : parameters_of(*module_)) {
      const at::Tensor& tensor = parameter.tensor;
      if (!tensor.requires_grad() || !tensor.is_floating_point() || tensor.scalar_type() == c10::kFloat) continue;
      throw job_.config()["trainer.dtype"].error(
          fmt::format("autocast trains parameters of float32, and '{}' is of the type {}", parameter.name(),
                      c10::toString(tensor.scalar_type())),
          {"with dtype=float32, a module computes in its own types"});
    }
  }

  Metrics evaluate_first(Split split, std::int64_t examples) override {
    const EvaluationMode evaluating(*module_);
    const Evaluation plan{split, examples, pass_size()};
    Loader loader = reader_->stream(split)
                        ? load_stream_to_evaluate(*reader_, *group_, plan)
                        : load_numbered_to_evaluate(*reader_, *group_, plan, sample_ ? &*sample_ : nullptr);
    Progress progress("Evaluating",
                      examples < Dataset::unknown_size ? passes_of(*group_, examples, pass_size()).size() : 0);
    const Config node = reader_->node_of(split);
    Tally tally;
    for (std::uint64_t done = 1;; ++done) {
      std::optional<Loaded> loaded;
      blame_failure(node, at_step(0), [&] { loaded = loader.next(); });
      if (!loaded) break;
      step_->evaluate(std::move(loaded->passes.front()), loaded->place, tally);
      if (group_->rank() == 0) progress.update(done);
    }
    replicas_->share_buffers();  // A module may change them in an evaluation too.
    return tally.means(*group_);
  }

  void load_initial_weights() override {}
  Tensors stored_like() override { return weights(); }
  void start_from(Tensors stored, const std::optional<ModelName>&) override { load_module_state(*module_, stored); }
  void start_from_part(Tensors stored) override {
    stored.merge(weights());
    load_module_state(*module_, stored);
  }
  void start_from_adapter(const std::filesystem::path&) override { throw adapter_without_lora(); }

  void store(CheckpointDraft& draft) override {
    feed_->save(draft);
    optimizers_->save(draft);
    if (scaler_) scaler_->save(draft);
    draft.parts["model"] = module_state(*module_);
  }

  void restore(const Checkpoint& checkpoint, Scope scope) override {
    if (checkpoint.has(Lora::part)) throw adapter_without_lora();
    load_module_state(*module_, checkpoint.read("model"));
    if (scope == Scope::weights) return;
    optimizers_->load(checkpoint);
    if (scaler_) scaler_->load(checkpoint);
    feed_->load(checkpoint);
  }

  std::shared_ptr<Replicated> strategy_;
  std::shared_ptr<Objective> objective_;
  std::optional<BatchReader> reader_;
  Config train_node_;
  std::unique_ptr<Feed> feed_;
  std::int64_t first_in_batch_ = 0;  // The place of this rank's first example.
  std::shared_ptr<Network> network_;
  std::shared_ptr<torch::nn::Module> module_;
  std::optional<Replicas> replicas_;
  std::optional<Optimizers> optimizers_;
  std::vector<ModuleParameter> without_optimizer_;  // Until each has been reported.
  std::optional<LossScaler> scaler_;                // Only for float16.
  std::optional<ModuleStep> step_;
};

}  // namespace

std::unique_ptr<Learner> make_module_learner(Job& job, const Settings& settings, FindWeights find_weights) {
  return std::make_unique<ModuleLearner>(job, settings, std::move(find_weights));
}

}  // namespace ladon::train
