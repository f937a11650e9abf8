#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <ladon/train/callback.h>

#include "plugins/train/data/evaluation_sample.h"
#include "plugins/train/loop/loop.h"
#include "plugins/train/module/datasets.h"
#include "plugins/train/module/loader.h"

namespace ladon::train {

/// Consecutive examples of a batch.
struct Span {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// A rank's share of `examples`, in passes of at most `pass_size`. The ranks' shares differ by at most one example.
std::vector<Span> passes_of(const Group& group, std::int64_t examples, std::int64_t pass_size);

/// Gives a module its training batches, and keeps the place in the data. Every rank makes the same calls.
class Feed : public Stateful {
 public:
  struct Plan {
    std::int64_t batch_size = 0;  ///< Over all ranks.
    std::vector<Span> passes;     ///< This rank's.
    bool shuffles = true;
    std::uint64_t seed = 0;
  };

  /// Examples in an epoch, if that is known before training.
  virtual std::optional<std::int64_t> size() const = 0;
  virtual Epochs epochs() const = 0;
  /// Precedes the first batch of each epoch.
  virtual void start_epoch(Trainer&) {}
  /// This rank's part of the next batch, one entry for each of the plan's passes. It may talk to the other ranks.
  virtual std::vector<NamedBatch> take() = 0;
};

/// For `size` numbered examples. As for a chain of layers, a batch may span two epochs. `reader` must outlive the feed.
std::unique_ptr<Feed> make_numbered_feed(const BatchReader& reader, std::int64_t size, Feed::Plan plan);
/// An epoch's last batch is filled from the start of the same epoch. `node` is the data set's config.
std::unique_ptr<Feed> make_renewed_feed(std::shared_ptr<RenewedDataset> set, Config node, c10::Device device,
                                        Feed::Plan plan);
/// A batch may span two epochs here too, and only whole epochs are counted.
std::unique_ptr<Feed> make_stream_feed(const BatchReader& reader, Group& group, Feed::Plan plan);

/// The first `examples` of a split, over all ranks.
struct Evaluation {
  Split split = Split::validation;
  std::int64_t examples = 0;
  std::int64_t pass_size = 0;
};

/// Loads this rank's passes, one at a time. `sample` may be null. The arguments must outlive the loader.
Loader load_numbered_to_evaluate(const BatchReader& reader, const Group& group, const Evaluation& plan,
                                 const EvaluationSample* sample);
Loader load_stream_to_evaluate(const BatchReader& reader, const Group& group, const Evaluation& plan);

}  // namespace ladon::train
