#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <ladon/lm/language_model.h>
#include <ladon/memory/policy.h>

namespace ladon::memory {

/// How much one sequence has held. Sizes are slots per head, averaged over the layers.
struct CacheUsage {
  std::int64_t tokens = 0;   ///< Read in all.
  std::int64_t updates = 0;  ///< Times that the policy ran.
  double kept_sum = 0;       ///< The sizes right after each update, added up.
  double passing_sum = 0;    ///< The same for the slots that were kept on merit, rounded down in each layer.
  double kept_last = 0;      ///< The size right after the last update.
  double length = 0;         ///< The size now.
  double peak = 0;           ///< The largest size, which comes just before an update or at the end.
};

/// A language model whose KV cache a policy prunes.
///
///     Sequence sequence(model, model.policy().initial_parameters());
///     at::Tensor logits = sequence.read(prompt);
class MemoryModel {
 public:
  struct Options {
    std::shared_ptr<lm::LanguageModel> model;
    std::shared_ptr<Policy> policy;
    /// The policy runs whenever the count of tokens is a multiple of this; without it, after every pass.
    std::optional<std::int64_t> update_every = 512;
    /// The most tokens in one pass, which bounds the attention's memory. It divides `update_every`, its default.
    std::optional<std::int64_t> chunk_size;
    bool full_precision_attention = true;
  };

  /// Throws ArgumentError if the sizes do not fit each other or the policy.
  explicit MemoryModel(Options options);

  /// Loads the language model. It must precede the first Sequence.
  void load(at::Device device, at::ScalarType dtype);

  /// Fits a further policy to the model, for sequences that name it. Throws as the constructor does.
  void admit(Policy& policy) const;

  std::optional<std::int64_t> update_every() const { return options_.update_every; }
  const lm::ModelInfo& info() const { return options_.model->info(); }
  Policy& policy() const { return *options_.policy; }

 private:
  friend class Sequence;

  Options options_;
  at::Device device_ = at::kCPU;
};

/// One text on its way through a MemoryModel, which must outlive it.
class Sequence {
 public:
  Sequence(const MemoryModel& model, const at::Tensor& parameters) : Sequence(model, model.policy(), parameters) {}
  Sequence(const MemoryModel& model, Policy& policy, const at::Tensor& parameters);

  /// Reads at least one more token, and returns the logits that follow. They come from the cache as it was before any
  /// update that the last token triggers.
  at::Tensor read(std::span<const lm::Token> tokens);

  const CacheUsage& usage() const { return usage_; }

 private:
  void update();
  double mean_length() const;

  const MemoryModel::Options& options_;
  bool reads_attention_;
  lm::KvCache cache_;
  std::vector<std::unique_ptr<LayerPolicy>> layers_;
  CacheUsage usage_;
};

}  // namespace ladon::memory
