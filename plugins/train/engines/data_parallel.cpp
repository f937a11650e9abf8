#include "plugins/train/engines/data_parallel.h"

#include <array>

#include <c10/core/GradMode.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/log.h>
#include <ladon/progress.h>

#include "plugins/torch/transfer.h"
#include "plugins/train/engines/collectives.h"
#include "plugins/train/engines/stage.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

// Every rank holds the whole model, and takes a share of each batch.
class Replica final : public ReplicatedEngine {
 public:
  Replica(TorchGroup& group, const Workload& workload, const Replicated& strategy)
      : group_(group),
        stage_(workload, group.device(), 0, workload.layers.size()),
        weights_(stage_.allocate()),
        pass_size_(workload.micro_batch_size.value_or((workload.batch_size + group.size() - 1) / group.size())),
        bucket_bytes_(strategy.bucket_bytes()) {
    if (strategy.shards_optimizer) stage_.shard_optimizer(Shards(group, weights_, bucket_bytes_));
  }

  void restore(const Snapshot& snapshot) override {
    stage_.load(weights_, snapshot.weights);
    stage_.load_optimizer(weights_, snapshot.optimizer);
  }

  Snapshot snapshot() override { return {weights(), stage_.optimizer_state(), {}}; }
  Tensors weights() const override { return stage_.named(weights_); }

  std::vector<Numbers> train(std::span<const Step> steps) override {
    std::vector<Numbers> results;
    for (const Step& step : steps) results.push_back(has_trained_ ? take_step(step) : take_first_step(step));
    return results;
  }

  Numbers evaluate(Split split, std::int64_t count) override {
    const c10::NoGradGuard no_grad;
    const std::vector<std::int64_t> examples = first_examples(count);
    const std::vector<MicroBatch> passes = own_passes({split, examples});
    const at::Tensor totals = stage_.zero_totals(at::kDouble);
    Progress progress("Evaluating", passes.size());
    for (std::size_t i = 0; i < passes.size(); ++i) {
      totals.add_(score(passes[i]).totals);
      if (group_.rank() == 0) progress.update(i + 1);
    }
    group_.all_reduce(totals, TorchGroup::Reduction::sum);
    return stage_.means(read_together({&totals, 1}));
  }

 private:
  std::vector<MicroBatch> own_passes(const MicroBatch& whole) const {
    return whole.share(group_.rank(), group_.size()).pieces(pass_size_);
  }

  Stage::Score score(const MicroBatch& pass) const {
    const Batch batch = stage_.fetch(pass);
    return stage_.score(stage_.forward(batch.inputs, weights_, pass), batch.targets);
  }

  // Gradients and buckets take as much memory as the weights, so a job that only evaluates never gets them.
  Numbers take_first_step(const Step& step) {
    if (group_.size() > 1) {
      Stage::allocate_gradients(weights_);
      averager_.emplace(group_, weights_, stage_.zero_totals(at::kFloat), bucket_bytes_);
    }
    const std::uint64_t before = count_collectives(group_);
    Numbers numbers = take_step(step);
    has_trained_ = true;
    log::debug(fmt::format("Passes in a step: {}; collectives: {}", own_passes({Split::train, step.examples}).size(),
                           count_collectives(group_) - before));
    return numbers;
  }

  // The gradients and the count of targets are both averaged over the ranks, so their quotient equals that of their
  // sums.
  Numbers take_step(const Step& step) {
    const std::vector<MicroBatch> passes = own_passes({Split::train, step.examples, step.number});
    at::Tensor totals;
    for (const MicroBatch& pass : passes) {
      const Stage::Score scored = score(pass);
      totals = totals.defined() ? totals.add_(scored.totals) : scored.totals;
      if (averager_ && &pass == &passes.back()) {
        totals = averager_->backward(scored.loss, totals);
      } else {
        scored.loss.backward();
      }
    }
    if (!has_trained_) report_unused_weights();
    const std::vector<double> values = read_together(std::array{totals, gradient_squares(weights_, group_.device())});
    return stage_.update(weights_, step, std::span(values).first(values.size() - 1), values.back());
  }

  // On several ranks the averager has already refused such weights.
  void report_unused_weights() const {
    std::vector<std::string> unused;
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      if (!weights_[i].grad().defined()) unused.push_back(stage_.names()[i]);
    }
    if (unused.empty()) return;
    if (unused.size() == weights_.size()) {
      throw Error(Diagnostic{.message = "the loss depends on none of the model's weights",
                             .notes = {"a layer must compute with the weights that it is given",
                                       "to train a torch::nn::Module, register it with ladon::train::add_module"}});
    }
    log::warn(fmt::format("These weights got no gradient in the first step: {}", fmt::join(unused, ", ")));
    Stage::allocate_gradients(weights_);
  }

  TorchGroup& group_;
  Stage stage_;
  Stage::Weights weights_;
  std::int64_t pass_size_;
  std::int64_t bucket_bytes_;
  bool has_trained_ = false;
  std::optional<GradientAverager> averager_;
};

struct DataParallel : Replicated {
  std::unique_ptr<Engine> start(TorchGroup& group, const Workload& workload) const override {
    require_example_for_each_rank(workload.batch_size, group);
    return std::make_unique<Replica>(group, workload, *this);
  }
};

void describe(Fields& field, DataParallel& options) {
  field("bucket_mb", options.bucket_mb).help("Gradients that are sent together").above(0).max(1 << 20);
}

struct Zero final : DataParallel {
  Zero() { shards_optimizer = true; }
};

void describe(Fields& field, Zero& options) {
  describe(field, static_cast<DataParallel&>(options));
  field.only("stage", {1}, "only the optimiser's state is sharded, and each rank holds all weights and gradients");
}

}  // namespace

void require_example_for_each_rank(std::int64_t batch_size, const Group& group) {
  if (batch_size < group.size()) {
    throw Error(
        Diagnostic{.message = fmt::format("a batch of {} cannot be split over {} ranks", batch_size, group.size()),
                   .notes = {"batch_size counts the examples of all ranks together"}});
  }
}

void add_data_parallel(Registry& registry) {
  registry.add<Strategy, DataParallel>("ladon.train.DataParallel")
      .help("Each rank holds the whole model and takes a share of each batch");
  registry.add<Strategy, Zero>("ladon.train.Zero")
      .help("Data parallelism with the optimiser's state sharded over the ranks");
}

}  // namespace ladon::train
