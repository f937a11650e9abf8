#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include <ladon/group.h>
#include <ladon/train/data.h>
#include <ladon/train/dataset.h>
#include <ladon/train/step.h>

namespace ladon::train {

using MakeStream = std::function<std::shared_ptr<StreamedDataset>()>;

/// Where a rank stands in a stream, in a form that another process or a resumed run can continue from.
///
/// A worker is ahead of the trainer by the time of a checkpoint, and a state may be too costly to take at each step.
/// So the stream's state is taken at fixed places, and the examples since the latest are read again.
struct StreamPosition {
  static StreamPosition from_tensors(const Tensors& tensors);
  Tensors to_tensors() const;

  std::int64_t epoch = 0;
  std::int64_t example = 0;  ///< The number of the next one, within the epoch.
  std::int64_t shards = 0;   ///< 0 if every rank reads the whole stream.
  std::int64_t digest = 0;   ///< Of the next example.
  Tensors state;             ///< Empty if the stream has given none in this epoch.
  std::int64_t state_example = 0;
};

/// Reads a stream in one process, with seeded random numbers. It is one example ahead, so that it knows of an epoch's
/// end at the last example. Training goes on into the next epoch, and an evaluation ends with the first. Failures are
/// thrown as an Error without a key.
class StreamReader {
 public:
  /// Starts at the beginning, or at an earlier `position`.
  StreamReader(MakeStream make, Split split, std::uint64_t seed, const Group& group,
               const std::optional<StreamPosition>& position = std::nullopt);

  bool is_sharded() const { return at_.shards > 0; }
  /// The number of the next example, within the epoch.
  std::int64_t example() const { return at_.example; }
  StreamPosition position() const;

  /// The next `count` examples. An evaluation gets fewer at the end.
  NamedBatch read(std::int64_t count);
  void skip(std::int64_t count);

 private:
  void open(std::int64_t epoch);
  void seek(const StreamPosition& position);
  void fetch();
  void advance();

  MakeStream make_;
  Split split_;
  std::uint64_t seed_;
  int rank_;
  int ranks_;
  std::shared_ptr<StreamedDataset> set_;
  bool can_reset_ = false;
  StreamPosition at_;
  std::optional<Tensors> next_;
};

}  // namespace ladon::train
