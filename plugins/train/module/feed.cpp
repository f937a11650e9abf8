#include "plugins/train/module/feed.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include "plugins/train/failures.h"
#include "plugins/train/loop/draft.h"
#include "plugins/train/module/parameters.h"
#include "plugins/train/sampler.h"
#include "plugins/train/seeding.h"

namespace ladon::train {
namespace {

class NumberedFeed final : public Feed {
 public:
  NumberedFeed(const BatchReader& reader, std::int64_t size, Plan plan)
      : reader_(reader),
        size_(size),
        plan_(std::move(plan)),
        sampler_(size, plan_.shuffles ? std::optional(plan_.seed) : std::nullopt) {}

  std::optional<std::int64_t> size() const override { return size_; }
  Epochs epochs() const override { return Epochs::after(examples_seen_, plan_.batch_size, size_); }

  std::vector<NamedBatch> take() override {
    if (!loader_) {
      loader_.emplace(reader_.workers(), [this, start = examples_seen_](std::int64_t number) {
        return read_step(start + number * plan_.batch_size);
      });
    }
    examples_seen_ += plan_.batch_size;
    return loader_->next().value().passes;
  }

  void save(CheckpointDraft& draft) override { draft.state.set("examples_seen", examples_seen_); }
  void load(const Checkpoint& checkpoint) override {
    examples_seen_ = checkpoint.state().get<std::int64_t>("examples_seen");
    loader_.reset();
  }

 private:
  // This may run in a worker.
  Loaded read_step(std::int64_t place) {
    Loaded loaded;
    for (const auto [first, count] : plan_.passes) {
      loaded.passes.push_back(reader_.read(Split::train, sampler_.take(place + first, count), place + first));
    }
    return loaded;
  }

  const BatchReader& reader_;
  std::int64_t size_;
  Plan plan_;
  Sampler sampler_;
  std::int64_t examples_seen_ = 0;
  std::optional<Loader> loader_;
};

Tensors join_examples(const std::vector<std::string>& packed) {
  std::map<std::string, std::vector<at::Tensor>> pieces;
  for (const std::string& bytes : packed) {
    const Tensors part = unpack_tensors(bytes);
    if (count_examples(part) == 0) continue;
    for (const auto& [name, tensor] : part) pieces[name].push_back(tensor);
  }
  Tensors joined;
  for (const auto& [name, all] : pieces) joined[name] = at::cat(all);
  if (count_examples(joined) == 0) throw Error("no rank made an example");
  return joined;
}

class RenewedFeed final : public Feed {
 public:
  RenewedFeed(std::shared_ptr<RenewedDataset> set, Config node, c10::Device device, Plan plan)
      : set_(std::move(set)), node_(std::move(node)), device_(device), plan_(std::move(plan)) {}

  std::optional<std::int64_t> size() const override { return std::nullopt; }
  Epochs epochs() const override { return epochs_; }

  void start_epoch(Trainer& trainer) override {
    const auto occasion = [&] { return fmt::format("in renewing the data after step {}", trainer.step()); };
    std::string own;
    blame_failure(node_, occasion, [&] {
      const EvaluationMode evaluating(trainer.module());
      seed_generators(device_, mix(plan_.seed, RandomUse::renewal, epochs_.done(), trainer.job().rank()));
      own = pack_tensors(set_->renew(trainer));
    });
    const std::vector<std::string> all = trainer.job().group().all_gather(std::move(own));
    blame_failure(node_, occasion, [&] { adopt(join_examples(all)); });
  }

  std::vector<NamedBatch> take() override {
    std::vector<NamedBatch> batches;
    for (const auto [first, count] : plan_.passes) {
      const at::Tensor chosen = at::tensor(at::IntArrayRef(sampler_->take(place_ + first, count)));
      NamedBatch& batch = batches.emplace_back(NamedBatch{.size = count});
      for (const auto& [name, tensor] : examples_) batch.tensors[name] = tensor.index_select(0, chosen);
    }
    place_ += plan_.batch_size;
    const double share = static_cast<double>(place_) / static_cast<double>(count_examples(examples_));
    epochs_ = {epochs_.now, std::floor(epochs_.now) + std::min(share, 1.0)};
    if (epochs_.has_just_ended_one()) {
      examples_.clear();
      place_ = 0;
    }
    return batches;
  }

  void save(CheckpointDraft& draft) override {
    draft.state.set("renewed_data", Map{{"place", place_}, {"epochs_before", epochs_.before}, {"epochs", epochs_.now}});
    if (!examples_.empty()) draft.parts["data"] = examples_;
  }

  void load(const Checkpoint& checkpoint) override {
    const std::optional<Config> saved = checkpoint.state().find("renewed_data");
    if (!saved) throw Error("its run did not renew its data");
    place_ = saved->get<std::int64_t>("place");
    epochs_ = {saved->get<double>("epochs_before"), saved->get<double>("epochs")};
    adopt(read_if_present(checkpoint, "data"));
  }

 private:
  void adopt(Tensors examples) {
    examples_ = std::move(examples);
    const std::uint64_t seed = mix(plan_.seed, RandomUse::renewal, epochs_.done());
    sampler_.emplace(count_examples(examples_), plan_.shuffles ? std::optional(seed) : std::nullopt);
  }

  std::shared_ptr<RenewedDataset> set_;
  Config node_;
  c10::Device device_;
  Plan plan_;
  Tensors examples_;  // None between two epochs.
  std::optional<Sampler> sampler_;
  std::int64_t place_ = 0;
  Epochs epochs_;
};

}  // namespace

std::vector<Span> passes_of(const Group& group, std::int64_t examples, std::int64_t pass_size) {
  const std::int64_t end = examples * (group.rank() + 1) / group.size();
  std::vector<Span> passes;
  for (std::int64_t first = examples * group.rank() / group.size(); first < end; first += passes.back().count) {
    passes.push_back({first, std::min(pass_size, end - first)});
  }
  return passes;
}

std::unique_ptr<Feed> make_numbered_feed(const BatchReader& reader, std::int64_t size, Feed::Plan plan) {
  return std::make_unique<NumberedFeed>(reader, size, std::move(plan));
}

std::unique_ptr<Feed> make_renewed_feed(std::shared_ptr<RenewedDataset> set, Config node, c10::Device device,
                                        Feed::Plan plan) {
  return std::make_unique<RenewedFeed>(std::move(set), std::move(node), device, std::move(plan));
}

Loader load_numbered_to_evaluate(const BatchReader& reader, const Group& group, const Evaluation& plan,
                                 const EvaluationSample* sample) {
  const std::vector<Span> passes = passes_of(group, plan.examples, plan.pass_size);
  const auto load = [&reader, sample, passes, split = plan.split](std::int64_t number) -> std::optional<Loaded> {
    if (number >= std::ssize(passes)) return std::nullopt;
    const Span pass = passes[static_cast<std::size_t>(number)];
    std::vector<std::int64_t> chosen(static_cast<std::size_t>(pass.count));
    std::iota(chosen.begin(), chosen.end(), pass.first);
    if (sample != nullptr) chosen = sample->originals(split, chosen);
    return Loaded{.passes = {reader.read(split, chosen, pass.first)}, .place = pass.first};
  };
  return {static_cast<int>(std::min<std::int64_t>(reader.workers(), std::ssize(passes))), load};
}

}  // namespace ladon::train
