#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <ladon/group.h>
#include <ladon/torch/safetensors.h>

namespace ladon::memory {

/// The mean and variance of each feature over some rows. The tensors are float64, and undefined while `count` is 0.
struct Moments {
  at::Tensor mean;
  at::Tensor variance;  ///< The population variance.
  std::int64_t count = 0;

  /// The moments of `rows` [..., features].
  static Moments of(const at::Tensor& rows);
  void merge(const Moments& other);
};

enum class Phase : std::uint8_t { training, evaluation };

/// Standardises features with statistics that it collects itself, and that belong to the trained policy.
/// New rows go into a pending set. They change nothing until they are committed, so all ranks and members work with
/// the same statistics; until the first commit, the pending set is used in their place.
class Normalizer {
 public:
  struct Options {
    bool collect_in_training = false;
    bool collect_in_evaluation = true;
  };

  Normalizer(std::int64_t features, Options options) : features_(features), options_(options) {}

  /// Sets the phase that the next rows belong to. Without a phase, which is the initial state, the statistics are
  /// frozen.
  void collect_in(std::optional<Phase> phase);
  /// `rows` is [..., features]. Without any statistics they are returned as they are.
  at::Tensor normalize(const at::Tensor& rows);
  /// Sets the pending rows aside, so that what follows does not depend on what this rank happened to run before.
  void end_trial();
  /// Merges every rank's trials, in order, into the committed set. All ranks must call it.
  void commit(Group& group);
  const Moments& pending() const { return pending_; }
  const Moments& committed() const { return committed_; }

  /// The committed statistics, for storing beside the parameters.
  Tensors state() const;
  void restore(const Tensors& state);

 private:
  std::int64_t features_;
  Options options_;
  bool collecting_ = false;
  Moments committed_;
  Moments pending_;
  std::vector<Moments> trials_;
};

}  // namespace ladon::memory
