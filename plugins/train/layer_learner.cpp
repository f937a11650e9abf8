#include <fmt/format.h>

#include <ladon/train/strategy.h>

#include "plugins/train/data/build_data.h"
#include "plugins/train/engines/data_parallel.h"
#include "plugins/train/failures.h"
#include "plugins/train/learner.h"
#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"
#include "plugins/train/module/datasets.h"
#include "plugins/train/optim/optimizers.h"
#include "plugins/train/parts/objectives.h"
#include "plugins/train/sampler.h"
#include "plugins/train/tuning/model_weights.h"

namespace ladon::train {
namespace {

// Trains a Model, which is a chain of layers, through the Engine of the config's `parallel`.
class LayerLearner final : public Learner {
 public:
  LayerLearner(Job& job, const Settings& settings, FindWeights find_weights)
      : Learner(job, settings),
        optimizer_(optimizer_factory(job, "optimizer")()),
        groups_(optimizer_),
        scheduler_(build_scheduler(job)),
        strategy_(job.instantiate<Strategy>("parallel")),
        objective_(build_objective()),
        model_(job.instantiate<Model>("network")) {
    const Config& config = job.config();
    data_ = build_data(job);
    refuse_what_needs_a_module();
    LoadContext context{.find_weights = std::move(find_weights)};
    if (!objective_ || is_squared_error(*objective_)) context.scalable_data = data_.get();
    load_data(context);
    if (objective_) {
      blame(config["objective"], [&] { objective_->check(info_); });
    } else {
      objective_ = default_objective(info_);
    }
    objective_ = with_scaled_outputs(with_measurements(objective_, measurements_), context.output_scaling);
    weights_.emplace(job, settings, *model_, info_, device(), seed());
    weights_->fill(workload_);

    start_groups();

    workload_.data = sample_ ? &*sample_ : data_.get();
    workload_.objective = objective_.get();
    workload_.optimizer = optimizer_.get();
    workload_.dtype = dtype_of(settings.dtype);
    workload_.batch_size = settings.batch_size;
    workload_.micro_batch_size = settings.micro_batch_size;
    workload_.clip_norm = settings.clip_norm;
    workload_.seed = seed();
    blame(config["parallel"], [&] { engine_ = strategy_->start(*group_, workload_); });
    sampler_.emplace(info_.size(Split::train), settings.shuffle ? std::optional(seed()) : std::nullopt);
  }

  Epochs epochs() const override { return epochs_after(examples_seen_); }

  std::int64_t count_weights() const override { return weights_->count(); }
  std::int64_t count_frozen_weights() const override { return weights_->count_frozen(); }

  torch::nn::Module& module() override {
    throw Error(fmt::format("this needs a torch::nn::Module, and {} is a chain of layers", target_at("network")));
  }

  Tensors weights() override {
    if (const auto* replica = dynamic_cast<const ReplicatedEngine*>(engine_.get())) return replica->weights();
    throw Error(Diagnostic{
        .message = fmt::format("this needs all weights in each rank, which {} does not give", target_at("parallel")),
        .notes = {"choose parallel=ddp"}});
  }

  void start_schedulers(const Scheduler::Validations& validations) override {
    start_scheduler(job_, schedule_node(), *scheduler_, groups_, validations, stays_in_first_epoch());
  }

  std::int64_t steps_per_call() const override { return engine_->steps_per_call(); }

  std::vector<Metrics> take_steps(std::int64_t done, std::int64_t count) override {
    const std::int64_t batch_size = settings_.batch_size;
    std::vector<Step> steps;
    std::vector<Metrics> rates;
    paces_.clear();
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t place = examples_seen_ + i * batch_size;
      const Scheduler::Position position{done + i, total_steps(), epochs_after(place).done()};
      blame(schedule_node(),
            [&] { rates.push_back(groups_.rates(paces_[done + i + 1] = pace_at(*scheduler_, position))); });
      steps.push_back({done + i + 1, rates.back().at("lr"), sampler_->take(place, batch_size)});
    }
    std::vector<Metrics> results;
    const Occasion occasion = [&] {
      return count == 1 ? at_step(done + 1)() : fmt::format("in the steps {} to {}", done + 1, done + count);
    };
    blame_failure(
        job_.config()["network"], occasion, [&] { results = engine_->train(steps); }, Blamed::libtorch_errors);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      examples_seen_ += batch_size;
      for (const auto& [name, rate] : rates[i]) results[i][name] = rate;
      results[i]["epoch"] = epochs().now;
    }
    return results;
  }

  void observe(const Metrics& validation) override {
    blame(schedule_node(), [&] { scheduler_->observe(validation); });
  }

 private:
  std::string target_at(std::string_view key) const { return job_.config()[key].get<std::string>("_target_"); }
  Config schedule_node() const { return job_.config().find("schedule").value_or(job_.config()); }
  Epochs epochs_after(std::int64_t examples) const {
    return Epochs::after(examples, settings_.batch_size, info_.size(Split::train));
  }

  void start_groups() {
    std::vector<ModuleParameter> weights;
    for (const auto& [name, shape] : shapes_in(workload_.layers)) weights.push_back({{name}, {}});
    const std::vector<GroupEntry> entries = read_parameter_groups(job_, weights);
    if (entries.empty() && !scheduler_->sets_momentum()) return;
    groups_ = ParameterGroups(optimizer_factory(job_, "optimizer"), weights, entries);
    optimizer_ = as_one_rule(groups_, [this](std::int64_t step) { return paces_.at(step); });
  }

  void refuse_what_needs_a_module() const {
    const auto refuse = [&](std::string_view key) {
      throw job_.config()[key].error(fmt::format(
          "this needs a torch::nn::Module as the network, and {} is a chain of layers", target_at("network")));
    };
    if (settings_.dtype == Precision::float16) {
      throw job_.config()["trainer.dtype"].error(
          fmt::format("float16 needs a torch::nn::Module as the network, and {} is a chain of layers",
                      target_at("network")),
          {"choose bfloat16, which needs no loss scaling"});
    }
    if (dynamic_cast<const Datasets*>(data_.get()) != nullptr) refuse("data");
    if (!named_entries(job_, "optimizers").empty()) refuse("optimizers");
    if (!settings_.eval_modules.empty()) refuse("trainer.eval_modules");
  }

  Metrics evaluate_first(Split split, std::int64_t examples) override {
    Metrics metrics;
    const auto evaluate = [&] { metrics = engine_->evaluate(split, examples); };
    blame_failure(job_.config()["network"], at_step(0), evaluate, Blamed::libtorch_errors);
    return metrics;
  }

  void start_engine(Tensors weights) { engine_->restore({std::move(weights), {}, {}}); }
  void load_initial_weights() override { start_engine(weights_->start_afresh()); }
  Tensors stored_like() override { return weights_->stored_like(); }
  void start_from(Tensors stored, const std::optional<ModelName>& origin) override {
    start_engine(weights_->start_from(std::move(stored), origin));
  }
  void start_from_part(Tensors stored) override { start_engine(weights_->start_from_part(std::move(stored))); }
  void start_from_adapter(const std::filesystem::path& folder) override {
    start_engine(weights_->start_from_adapter(folder));
  }

  void store(CheckpointDraft& draft) override {
    const Snapshot snapshot = engine_->snapshot();
    if (job_.rank() != 0) return;
    draft.state.set("examples_seen", examples_seen_);
    weights_->store(snapshot.weights, draft);
    draft.parts["optimizer"] = snapshot.optimizer;
    if (!snapshot.engine.empty()) draft.parts["engine"] = snapshot.engine;
    if (const Tensors state = scheduler_->state(); !state.empty()) draft.parts["schedule"] = state;
  }

  void restore(const Checkpoint& checkpoint, Scope scope) override {
    if (scope == Scope::everything) weights_->require_same_training(checkpoint);
    Snapshot snapshot{.weights = weights_->read(checkpoint, [this] { load_init_from(); })};
    if (scope == Scope::everything) {
      snapshot.optimizer = read_if_present(checkpoint, "optimizer");
      snapshot.engine = read_if_present(checkpoint, "engine");
      scheduler_->restore(read_if_present(checkpoint, "schedule"));
      examples_seen_ = checkpoint.state().get<std::int64_t>("examples_seen");
    }
    engine_->restore(snapshot);
  }

  Checkpoint::Files network_files() const override { return weights_->files(); }

  RunCheckpoints::Contents merge() override {
    const Snapshot snapshot = engine_->snapshot();
    if (job_.rank() != 0) return {};
    return {.parts = {{"model", weights_->merged(snapshot.weights)}}, .files = model_->files()};
  }

  std::shared_ptr<Optimizer> optimizer_;  // What the engine calls.
  ParameterGroups groups_;
  std::map<std::int64_t, ParameterGroups::Pace> paces_;  // Of the present steps, by their numbers.
  std::shared_ptr<Scheduler> scheduler_;
  std::shared_ptr<Strategy> strategy_;
  std::shared_ptr<Objective> objective_;
  std::shared_ptr<Model> model_;
  std::optional<ModelWeights> weights_;
  Workload workload_;
  std::unique_ptr<Engine> engine_;
  std::optional<Sampler> sampler_;
  std::int64_t examples_seen_ = 0;
};

}  // namespace

std::unique_ptr<Learner> make_layer_learner(Job& job, const Settings& settings, FindWeights find_weights) {
  return std::make_unique<LayerLearner>(job, settings, std::move(find_weights));
}

}  // namespace ladon::train
