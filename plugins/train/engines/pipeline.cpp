// Each rank computes one stage of the model. Micro-batches flow through the stages, and once the pipeline is full each
// stage alternates one forward and one backward pass (1F1B).
//
// Synchronous: the pipeline empties at the end of each step, and the gradients are those of one process.
//
// Asynchronous: the next step's micro-batches follow at once, before the update. Each stage stashes the version of the
// weights that they met, for their backward passes. As in PipeDream-2BW (Narayanan et al., 2021) two versions
// are enough, and every gradient is exactly one step old:
//
//     W(t + 1) = update(W(t), gradient at W(t - 1))
//
// That rule does not mention when the pipeline empties. So it can be emptied for a checkpoint at any step, and with
// both versions stored the run continues as if it had not been.

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include <ATen/ops/cat.h>
#include <c10/core/GradMode.h>
#include <c10/util/accumulate.h>
#include <fmt/format.h>

#include <ladon/log.h>
#include <ladon/progress.h>

#include "plugins/torch/transfer.h"
#include "plugins/train/engines/collectives.h"
#include "plugins/train/engines/link.h"
#include "plugins/train/engines/partition.h"
#include "plugins/train/engines/stage.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

struct Pipeline final : Strategy {
  std::unique_ptr<Engine> start(TorchGroup& group, const Workload& workload) const override;

  bool asynchronous = false;
  bool recompute = false;
  std::optional<std::vector<std::size_t>> stage_layers;
  std::optional<std::int64_t> drain_every;
};

void describe(Fields& field, Pipeline& options) {
  field("asynchronous", options.asynchronous).help("Keep the pipeline full between steps; gradients are one step old");
  field("recompute", options.recompute).help("Keep only a stage's input, and repeat its forward pass when needed");
  field("stage_layers", options.stage_layers).help("The layers in each stage; null: balanced by their weights").min(1);
  field("drain_every", options.drain_every)
      .help("The most steps of an asynchronous pipeline before it empties to log and to look for signals; null: 16")
      .min(1);
  field.check([&options] {
    if (options.drain_every && !options.asynchronous) {
      throw ArgumentError("drain_every", "a synchronous pipeline empties at every step");
    }
  });
}

class PipelineStage final : public Engine {
 public:
  PipelineStage(TorchGroup& group, const Workload& workload, Pipeline options)
      : group_(group),
        options_(std::move(options)),
        index_(static_cast<std::size_t>(group.rank())),
        stages_(static_cast<std::size_t>(group.size())),
        partition_(workload, stages_, options_.stage_layers),
        stage_(workload, group.device(), partition_.edges[index_], partition_.edges[index_ + 1]),
        upstream_(group, group.rank() - 1),
        downstream_(group, group.rank() + 1),
        pass_size_(
            workload.micro_batch_size.value_or(std::max<std::int64_t>(1, workload.batch_size / group.size() / 2))),
        passes_per_step_(static_cast<std::size_t>((workload.batch_size + pass_size_ - 1) / pass_size_)),
        versions_{stage_.allocate()} {
    if (options_.asynchronous) versions_.push_back(stage_.allocate());
    log::info(fmt::format("Stage {} has the layers {} to {}, and up to {} of a step's {} micro-batches in flight",
                          index_, partition_.edges[index_], partition_.edges[index_ + 1] - 1,
                          std::min(forward_lead(index_) + 1, passes_per_step_ * versions_.size()), passes_per_step_));
  }

  void restore(const Snapshot& snapshot) override {
    stage_.load(versions_.back(), snapshot.weights);
    stage_.load_optimizer(versions_.back(), snapshot.optimizer);
    if (options_.asynchronous) stage_.load(versions_[0], snapshot.engine.empty() ? snapshot.weights : snapshot.engine);
  }

  Snapshot snapshot() override {
    Snapshot whole{stage_.named(versions_.back()), stage_.optimizer_state(), {}};
    if (options_.asynchronous) whole.engine = stage_.named(versions_[0]);
    for (Tensors* part : {&whole.weights, &whole.optimizer, &whole.engine}) {
      if (!is_first()) Link(group_, 0).send_all(*part);
      for (int peer = 1; is_first() && peer < group_.size(); ++peer) part->merge(Link(group_, peer).receive_all());
    }
    return whole;
  }

  std::int64_t steps_per_call() const override { return options_.asynchronous ? options_.drain_every.value_or(16) : 1; }

  std::vector<Numbers> train(std::span<const Step> steps) override {
    for (const Stage::Weights& version : versions_) Stage::allocate_gradients(version);
    if (options_.asynchronous) return Flow(*this, steps).run();
    std::vector<Numbers> results;
    for (const Step& step : steps) results.push_back(Flow(*this, {&step, 1}).run().front());
    return results;
  }

  Numbers evaluate(Split split, std::int64_t count) override {
    const c10::NoGradGuard no_grad;
    const std::vector<std::int64_t> examples = first_examples(count);
    const std::vector<MicroBatch> passes = MicroBatch{split, examples}.pieces(pass_size_);
    const at::Tensor totals = stage_.zero_totals(at::kDouble);
    Progress progress("Evaluating", passes.size());
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const Batch batch = fetch(passes[i]);
      const at::Tensor input = is_first() ? batch.inputs : upstream_.receive(group_.device());
      const at::Tensor output = stage_.forward(input, versions_.back(), passes[i]);
      if (is_last()) {
        totals.add_(stage_.score(output, batch.targets).totals);
      } else {
        downstream_.send(output);
      }
      if (is_first()) progress.update(i + 1);
    }
    group_.all_reduce(totals, TorchGroup::Reduction::sum);
    return stage_.means(read_together({&totals, 1}));
  }

 private:
  // What the stages add up for one step, in one message: the objective's totals, which only the last stage has; each
  // stage's squared norm of the gradients that it alone has; and the gradients of the weights that stages share.
  struct Exchange {
    at::Tensor message;
    std::vector<std::int64_t> sizes;
    TorchGroup::Transfer transfer;
  };

  // Runs some steps through this stage. The pipeline is empty before the first and after the last.
  class Flow {
   public:
    Flow(PipelineStage& owner, std::span<const Step> steps) : owner_(owner), steps_(steps) {
      for (const Step& step : steps) {
        const std::vector<MicroBatch> own =
            MicroBatch{Split::train, step.examples, step.number}.pieces(owner.pass_size_);
        passes_.insert(passes_.end(), own.begin(), own.end());
        totals_.push_back(owner.stage_.zero_totals(at::kFloat));
      }
    }

    std::vector<Numbers> run() {
      for (std::size_t done = 0, begun = 0; done < passes_.size(); ++done) {
        while (begun < forwards_before(done, owner_.index_)) forward(begun++);
        backward(done);
      }
      while (results_.size() < steps_.size()) update();
      return std::move(results_);
    }

   private:
    struct InFlight {
      at::Tensor input;
      at::Tensor output;  // In the last stage, the loss.
    };

    std::size_t forwards_before(std::size_t backward_pass, std::size_t stage) const {
      return std::min(backward_pass + owner_.forward_lead(stage) + 1, passes_.size());
    }
    std::size_t step_of(std::size_t pass) const { return pass / owner_.passes_per_step_; }
    // Each update moves the oldest version to the back, as the newest.
    const Stage::Weights& weights_of(std::size_t pass) const {
      return owner_.versions_[step_of(pass) - results_.size()];
    }
    // The last stage goes straight on to its backward pass, so recomputing would save it nothing.
    bool recomputes() const { return owner_.options_.recompute && !owner_.is_last(); }

    void receive_inputs(std::size_t count) {
      for (; received_ < count; ++received_) arrived_.push_back(owner_.upstream_.receive(owner_.group_.device()));
    }

    void forward(std::size_t pass) {
      while (step_of(pass) >= results_.size() + owner_.versions_.size()) update();
      const Batch batch = owner_.fetch(passes_[pass]);
      at::Tensor input = batch.inputs;
      if (!owner_.is_first()) {
        receive_inputs(pass + 1);
        input = arrived_.front().requires_grad_(arrived_.front().is_floating_point());
        arrived_.pop_front();
      }
      const c10::AutoGradMode keeps_graph(!recomputes());
      at::Tensor output = owner_.stage_.forward(input, weights_of(pass), passes_[pass]);
      if (owner_.is_last()) {
        const Stage::Score score = owner_.stage_.score(output, batch.targets);
        totals_[step_of(pass)].add_(score.totals);
        output = score.loss;
      } else {
        owner_.downstream_.send(output);
      }
      in_flight_.push_back({input, recomputes() ? at::Tensor() : output});
    }

    void backward(std::size_t pass) {
      auto [input, output] = std::move(in_flight_.front());
      in_flight_.pop_front();
      // Recomputing comes before receiving, so that it overlaps with the wait for the gradient.
      if (recomputes()) output = owner_.stage_.forward(input, weights_of(pass), passes_[pass]);
      const at::Tensor gradient = owner_.is_last() ? at::Tensor() : owner_.downstream_.receive_like(output);
      if (output.requires_grad()) output.backward(gradient);

      if (!owner_.is_first()) {
        // The stage before this one sends these inputs before it receives the gradient.
        receive_inputs(forwards_before(pass, owner_.index_ - 1));
        owner_.upstream_.send_values(input.grad().defined() ? input.grad() : input.new_zeros(input.sizes()));
      }
      // On both ends of every link the all-reduce follows the step's last gradient, so all stages launch in one order.
      if (step_of(pass + 1) != step_of(pass)) {
        exchanges_.push_back(owner_.start_exchange(weights_of(pass), totals_[step_of(pass)]));
      }
    }

    void update() {
      results_.push_back(owner_.update(exchanges_.front(), steps_[results_.size()]));
      exchanges_.pop_front();
    }

    PipelineStage& owner_;
    std::span<const Step> steps_;
    std::vector<MicroBatch> passes_;
    std::vector<at::Tensor> totals_;  // One for each step.
    std::size_t received_ = 0;
    std::deque<at::Tensor> arrived_;
    std::deque<InFlight> in_flight_;
    std::deque<Exchange> exchanges_;
    std::vector<Numbers> results_;  // One for each step whose update is done.
  };

  bool is_first() const { return index_ == 0; }
  bool is_last() const { return index_ + 1 == stages_; }
  // How many forward passes a stage is ahead of its backward passes. More than a step's would need a third version.
  std::size_t forward_lead(std::size_t stage) const { return std::min(stages_ - 1 - stage, passes_per_step_); }
  Batch fetch(const MicroBatch& pass) const { return is_first() || is_last() ? stage_.fetch(pass) : Batch(); }

  // The weight's gradient, flattened. It is undefined if this stage does not use the weight.
  at::Tensor gradient_of(const Stage::Weights& weights, const std::string& name) const {
    const auto place = std::ranges::find(stage_.names(), name);
    if (place == stage_.names().end()) return {};
    return weights[static_cast<std::size_t>(place - stage_.names().begin())].grad().view(-1);
  }

  Exchange start_exchange(const Stage::Weights& weights, const at::Tensor& totals) const {
    Stage::Weights unshared;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (std::ranges::count(partition_.shared, stage_.names()[i], &Layer::Weight::name) == 0) {
        unshared.push_back(weights[i]);
      }
    }
    std::vector<at::Tensor> parts{totals, totals.new_zeros({group_.size()})};
    parts[1][group_.rank()].copy_(gradient_squares(unshared, group_.device()));
    for (const auto& [name, shape] : partition_.shared) {
      const at::Tensor gradient = gradient_of(weights, name);
      parts.push_back(gradient.defined() ? gradient : totals.new_zeros({c10::multiply_integers(shape)}));
    }
    Exchange exchange{at::cat(parts), {}, {}};
    for (const at::Tensor& part : parts) exchange.sizes.push_back(part.numel());
    exchange.transfer = start_sum(group_, exchange.message);
    return exchange;
  }

  // Turns the oldest version, which holds the step's gradients, into the newest.
  Numbers update(const Exchange& exchange, const Step& step) {
    exchange.transfer.wait();
    const c10::NoGradGuard no_grad;
    const Stage::Weights& weights = versions_.front();
    const std::vector<at::Tensor> parts = exchange.message.split_with_sizes(exchange.sizes);
    std::vector<at::Tensor> wanted{parts[0], parts[1]};
    for (std::size_t i = 0; i < partition_.shared.size(); ++i) {
      const at::Tensor& sum = parts[2 + i];
      wanted.push_back(sum.norm());
      if (const at::Tensor own = gradient_of(weights, partition_.shared[i].name); own.defined()) own.copy_(sum);
    }
    const std::vector<double> values = read_together(wanted);
    const auto totals = std::span(values).first(static_cast<std::size_t>(parts[0].numel()));
    const auto stage_squares = std::span(values).subspan(totals.size(), stages_);
    double squares = std::accumulate(stage_squares.begin(), stage_squares.end(), 0.0);
    for (const double norm : std::span(values).last(partition_.shared.size())) squares += norm * norm;

    if (options_.asynchronous) stage_.load(weights, stage_.named(versions_.back()));
    Numbers numbers = stage_.update(weights, step, totals, squares);
    std::ranges::rotate(versions_, versions_.begin() + 1);

    const double scale = squares > 0 ? numbers["gradient_norm"] / std::sqrt(squares) : 0;
    for (std::size_t stage = 0; stage < stages_; ++stage) {
      numbers[fmt::format("stage_{}_gradient_norm", stage)] = scale * std::sqrt(stage_squares[stage]);
    }
    return numbers;
  }

  TorchGroup& group_;
  Pipeline options_;
  std::size_t index_;
  std::size_t stages_;
  Partition partition_;
  Stage stage_;
  Link upstream_;
  Link downstream_;
  std::int64_t pass_size_;
  std::size_t passes_per_step_;
  std::vector<Stage::Weights> versions_;  // Oldest first.
};

std::unique_ptr<Engine> Pipeline::start(TorchGroup& group, const Workload& workload) const {
  return std::make_unique<PipelineStage>(group, workload, *this);
}

}  // namespace

void add_pipeline(Registry& registry) {
  registry.add<Strategy, Pipeline>("ladon.train.Pipeline").help("Each rank holds some of the model's layers");
}

}  // namespace ladon::train
