#include <algorithm>

#include <fmt/format.h>

#include "plugins/train/loop/draft.h"
#include "plugins/train/module/feed.h"

namespace ladon::train {
namespace {

// Only one process can read a stream in order.
int stream_workers(const BatchReader& reader) { return std::min(reader.workers(), 1); }

class StreamFeed final : public Feed {
 public:
  StreamFeed(const BatchReader& reader, Group& group, Plan plan)
      : reader_(reader), group_(group), plan_(std::move(plan)) {}

  std::optional<std::int64_t> size() const override { return std::nullopt; }
  Epochs epochs() const override { return epochs_; }

  std::vector<NamedBatch> take() override {
    if (!loader_) loader_.emplace(stream_workers(reader_), [this](std::int64_t) { return read_step(); });
    Loaded loaded = loader_->next().value();
    position_ = StreamPosition::from_tensors(loaded.position);
    // A rank whose shard has ended starts it again, and the epoch lasts until the slowest rank has ended its own.
    const auto own_epochs = static_cast<int>(position_->epoch);
    const int fewest_epochs = position_->shards > 0 ? -group_.largest(-own_epochs) : own_epochs;
    epochs_ = {epochs_.now, static_cast<double>(fewest_epochs)};
    return std::move(loaded.passes);
  }

  // Without shards, rank 0's position is that of all, on any number of ranks.
  void save(CheckpointDraft& draft) override {
    const bool is_needed = position_ && (position_->shards > 0 || group_.rank() == 0);
    const std::vector<std::string> all = group_.all_gather(is_needed ? pack_tensors(position_->to_tensors()) : "");
    const std::int64_t shards = position_ ? position_->shards : 0;
    draft.state.set("stream", Map{{"shards", shards}, {"epochs_before", epochs_.before}, {"epochs", epochs_.now}});
    for (std::size_t rank = 0; rank < all.size(); ++rank) {
      if (!all[rank].empty()) draft.parts[part_of(rank)] = unpack_tensors(all[rank]);
    }
  }

  void load(const Checkpoint& checkpoint) override {
    const std::optional<Config> saved = checkpoint.state().find("stream");
    if (!saved) throw Error("its run did not train on a stream");
    const auto shards = saved->get<int>("shards");
    if (shards > 0 && shards != group_.size()) {
      throw Error(
          fmt::format("its stream has a shard for each of {} ranks, and this job has {}", shards, group_.size()));
    }
    epochs_ = {saved->get<double>("epochs_before"), saved->get<double>("epochs")};
    loader_.reset();
    stream_.reset();
    const Tensors position = read_if_present(checkpoint, part_of(shards > 0 ? group_.rank() : 0));
    position_ = position.empty() ? std::nullopt : std::optional(StreamPosition::from_tensors(position));
  }

 private:
  static std::string part_of(std::size_t rank) { return fmt::format("stream_{}", rank); }

  // This may run in a worker.
  Loaded read_step() {
    if (!stream_) stream_.emplace(reader_.stream(Split::train), Split::train, reader_.seed(), group_, position_);
    const bool reads_all = !stream_->is_sharded();
    Loaded loaded;
    if (reads_all) stream_->skip(plan_.passes.front().first);
    for (const Span pass : plan_.passes) loaded.passes.push_back(stream_->read(pass.count));
    if (reads_all) stream_->skip(plan_.batch_size - plan_.passes.back().first - plan_.passes.back().count);
    loaded.position = stream_->position().to_tensors();
    return loaded;
  }

  const BatchReader& reader_;
  Group& group_;
  Plan plan_;
  Epochs epochs_;
  std::optional<StreamPosition> position_;  // After the latest batch that was taken.
  std::optional<StreamReader> stream_;
  std::optional<Loader> loader_;
};

}  // namespace

std::unique_ptr<Feed> make_stream_feed(const BatchReader& reader, Group& group, Feed::Plan plan) {
  return std::make_unique<StreamFeed>(reader, group, std::move(plan));
}

// Without shards the ranks take the passes in turn, since nobody knows where the stream will end.
Loader load_stream_to_evaluate(const BatchReader& reader, const Group& group, const Evaluation& plan) {
  const auto stream = std::make_shared<std::optional<StreamReader>>();
  const auto load = [&reader, &group, plan, stream](std::int64_t number) -> std::optional<Loaded> {
    if (!*stream) stream->emplace(reader.stream(plan.split), plan.split, reader.seed(), group);
    StreamReader& own = **stream;
    const std::int64_t place = (number * group.size() + group.rank()) * plan.pass_size;
    const std::int64_t share = (plan.examples + group.size() - 1 - group.rank()) / group.size();
    const std::int64_t left = own.is_sharded() ? share - own.example() : plan.examples - place;
    if (left <= 0) return std::nullopt;
    if (!own.is_sharded()) own.skip(place - own.example());
    const NamedBatch pass = own.read(std::min(left, plan.pass_size));
    return pass.size > 0 ? std::optional(Loaded{.passes = {pass}, .place = place}) : std::nullopt;
  };
  return {stream_workers(reader), load};
}

}  // namespace ladon::train
