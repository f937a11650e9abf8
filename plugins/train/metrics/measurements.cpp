#include "plugins/train/metrics/measurements.h"

#include <utility>

#include <ATen/ops/cat.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "plugins/train/failures.h"
#include "plugins/train/messages.h"

namespace ladon::train {
namespace {

class MeasuredObjective final : public Objective {
 public:
  MeasuredObjective(std::shared_ptr<Objective> objective, Measurements& measurements)
      : objective_(std::move(objective)), measurements_(measurements) {}

  void check(const DataInfo& data) const override { objective_->check(data); }
  std::vector<std::string> statistics() const override { return objective_->statistics(); }
  Sums score(const at::Tensor& outputs, const at::Tensor& targets) const override {
    measurements_.add("", outputs, targets);
    return objective_->score(outputs, targets);
  }

 private:
  std::shared_ptr<Objective> objective_;
  Measurements& measurements_;
};

}  // namespace

void Measurements::Entry::add(const Metric::State& state) {
  for (const auto& [name, tensor] : state.sums) {
    const at::Tensor term = tensor.detach().to(c10::kCPU, at::kDouble, /*non_blocking=*/false, /*copy=*/true);
    const auto [sum, is_new] = sums.emplace(name, term);
    if (is_new) continue;
    if (sum->second.sizes() != term.sizes()) {
      throw Error(fmt::format("the sum '{}' has the shape {} in one batch and {} in another", name,
                              sum->second.sizes().vec(), term.sizes().vec()));
    }
    sum->second.add_(term);
  }
  for (const auto& [name, tensor] : state.rows) rows[name].push_back(tensor.detach().cpu().clone());
}

Metric::State Measurements::Entry::take() {
  Metric::State state{.sums = std::exchange(sums, {})};
  for (const auto& [name, pieces] : std::exchange(rows, {})) state.rows[name] = at::cat(pieces);
  return state;
}

Measurements::Measurements(Job& job) {
  for (const auto& [name, node] : named_entries(job, "metrics")) {
    entries_[name] = {.node = node, .metric = job.instantiate<Metric>(node)};
  }
}

void Measurements::add(std::string_view name, const at::Tensor& outputs, const at::Tensor& targets) {
  if (!name.empty() && !entries_.contains(name)) {
    throw Error(Diagnostic{.message = fmt::format("the config's `metrics` has no entry '{}'", name),
                           .notes = {suggest(name, names_in(entries_), "it has")}});
  }
  if (!is_evaluating_) return;
  for (auto& named : entries_) {
    if (!name.empty() && name != named.first) continue;
    Entry& entry = named.second;
    blame_failure(entry.node, at_step(0), [&] { entry.add(entry.metric->measure(outputs, targets)); });
  }
}

Metrics Measurements::finish(Group& group) {
  is_evaluating_ = false;
  Metrics results;
  for (auto& named : entries_) {
    Entry& entry = named.second;
    Metric::State state;
    blame_failure(entry.node, at_step(0), [&] { state = entry.take(); });
    const std::vector<std::string> sums = group.all_gather(pack_tensors(state.sums));
    const std::vector<std::string> rows = group.all_gather(pack_tensors(state.rows));
    blame_failure(entry.node, at_step(0), [&] {
      for (std::size_t i = 0; i < sums.size(); ++i) entry.add({unpack_tensors(sums[i]), unpack_tensors(rows[i])});
      state = entry.take();
      if (state.sums.empty() && state.rows.empty()) {
        throw Error(Diagnostic{.message = "this metric was shown no example",
                               .notes = {"a step of one's own must call step.score or step.measure"}});
      }
      results[named.first] = entry.metric->compute(state);
    });
  }
  return results;
}

std::shared_ptr<Objective> with_measurements(std::shared_ptr<Objective> objective, Measurements& measurements) {
  return measurements.empty() ? objective : std::make_shared<MeasuredObjective>(std::move(objective), measurements);
}

}  // namespace ladon::train
