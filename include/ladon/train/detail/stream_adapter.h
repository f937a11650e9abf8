#pragma once

// The class that torch_parts.h writes for one of libtorch's stream or stateful data sets.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <ladon/train/detail/adapters.h>

namespace torch::serialize {
class InputArchive;
class OutputArchive;
}  // namespace torch::serialize

namespace ladon::train::detail {

/// Undoes stack_examples. Throws Error if the tensors' first dimensions differ. An undefined tensor has no examples.
std::vector<Tensors> unstack_examples(const Tensors& batch);

/// The archive that `save` fills, as a state. It is empty if `save` writes nothing.
Tensors write_archive(const std::function<void(torch::serialize::OutputArchive&)>& save);
void read_archive(const Tensors& state, const std::function<void(torch::serialize::InputArchive&)>& load);

/// Such a set is asked for a number of examples, and not for their indices.
template <class Set>
concept Stream = std::convertible_to<typename Set::BatchRequestType, std::size_t>;

/// The set within what libtorch's `map` and `make_shared_dataset` make of it.
template <class Set>
auto& source_of(Set& set) {
  if constexpr (requires {
                  typename Set::TransformType;
                  set.dataset();
                }) {
    return source_of(const_cast<typename Set::DatasetType&>(set.dataset()));  // The set itself is not const.
  } else if constexpr (requires { set.operator->(); }) {
    return source_of(*set);
  } else {
    return set;
  }
}

template <class Set>
class StreamAdapter : public StreamedDataset {
 public:
  explicit StreamAdapter(std::shared_ptr<Set> set) : set_(std::move(set)) {}

  std::optional<Tensors> next() override {
    // Only a stateful set can tell of its end. Another ends at its size, if it has one, or with an empty batch.
    if (waiting_.empty() && (Set::is_stateful || set_->size() != given_)) request();
    if (waiting_.empty()) return std::nullopt;
    ++given_;
    Tensors example = std::move(waiting_.front());
    waiting_.pop_front();
    return example;
  }

  bool reset() override {
    if constexpr (requires(Source& source) { source.reset(); }) {
      source_of(*set_).reset();
      waiting_.clear();
      given_ = 0;
      return true;
    } else {
      return false;
    }
  }

  bool shard([[maybe_unused]] int rank, [[maybe_unused]] int ranks) override {
    if constexpr (requires(Source& source) { source.shard(rank, ranks); }) {
      source_of(*set_).shard(rank, ranks);
      return true;
    } else {
      return false;
    }
  }

  Tensors state() const override {
    if constexpr (saves) {
      if (waiting_.empty()) return write_archive([&](auto& archive) { source_of(*set_).save(archive); });
    }
    return {};
  }

  void restore([[maybe_unused]] const Tensors& state) override {
    if constexpr (saves) read_archive(state, [&](auto& archive) { source_of(*set_).load(archive); });
  }

  Tensors collate(const std::vector<Tensors>& examples) override {
    if constexpr (requires { &Source::collate; }) {
      return source_of(*set_).collate(examples);
    } else {
      return stack_examples(examples);
    }
  }

 private:
  using Source = std::remove_reference_t<decltype(source_of(std::declval<Set&>()))>;

  // A ChunkDataset saves which chunks its threads have fetched, and that is ahead of the examples that it has given.
  static constexpr bool has_chunks = requires(Source& source) { source.chunk_sampler(); };
  static constexpr bool saves = Set::is_stateful && !has_chunks && requires {
    &Source::save;
    &Source::load;
  };

  void request() {
    if constexpr (has_chunks && !requires { typename Set::TransformType; }) {
      accept(source_of(*set_).get_batch());  // It insists on the size of batch that it was built with.
    } else {
      accept(set_->get_batch(typename Set::BatchRequestType(1)));
    }
  }

  template <class Batch>
  void accept(const Batch& batch) {
    if constexpr (requires { batch.has_value(); }) {
      if (batch) accept(*batch);
    } else if constexpr (requires { batch.front(); }) {
      for (const auto& example : batch) waiting_.push_back(name_tensors(example));
    } else {
      for (Tensors& example : unstack_examples(name_tensors(batch))) waiting_.push_back(std::move(example));
    }
  }

  std::shared_ptr<Set> set_;
  std::deque<Tensors> waiting_;  // A set may give more than it was asked for.
  std::size_t given_ = 0;        // In this epoch.
};

/// The interface that serves a data set, and the adapter that implements it.
template <class Set>
using InterfaceFor = std::conditional_t<Stream<Set>, StreamedDataset, Dataset>;
template <class Set>
using AdapterFor = std::conditional_t<Stream<Set>, StreamAdapter<Set>, DatasetAdapter<Set>>;

}  // namespace ladon::train::detail
