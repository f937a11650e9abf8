#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <ladon/lm/language_model.h>
#include <ladon/memory/policy.h>

namespace ladon::memory {

/// How much one sequence has held. Sizes are slots per head, averaged over the layers.
struct CacheUsage {
  std::int64_t tokens = 0;            ///< Read in all.
  std::int64_t updates = 0;           ///< Times that the policy ran.
  double kept_sum = 0;                ///< The sizes right after each update, added up.
  double passing_sum = 0;             ///< The same for the slots that were kept on merit, rounded down in each layer.
  double kept_last = 0;               ///< The size right after the last update.
  double length = 0;                  ///< The size now.
  double peak = 0;                    ///< The largest size, which comes just before an update or at the end.
  std::int64_t tokens_at_update = 0;  ///< Read before the last update.
  double peak_at_logits = 0;          ///< The largest size from which logits were computed.
  bool has_unpruned_logits = false;   ///< Whether any were computed before the first update.
};

/// The parts of a prompt after which a policy can run.
enum class PromptPart : std::uint8_t { context, question };

/// When a policy runs. With neither member, it runs after every pass.
struct UpdateSchedule {
  std::optional<std::int64_t> every;  ///< Whenever the count of tokens is a multiple of this.
  std::optional<PromptPart> after;    ///< Once this part is read. Sequence::update_at says where it ends.

  bool is_every_pass() const { return !every && !after; }
  bool operator==(const UpdateSchedule&) const = default;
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
    /// The policy runs whenever the count of tokens is a multiple of this.
    std::optional<std::int64_t> update_every = 512;
    /// The most tokens in one pass, which bounds the attention's memory. It divides `update_every`, its default.
    std::optional<std::int64_t> chunk_size;
    bool full_precision_attention = true;
    /// The policy runs once this part of a prompt is read. Without this and `update_every`, it runs after every pass.
    std::optional<PromptPart> compress_after = std::nullopt;
  };

  /// Throws ArgumentError if the sizes do not fit each other or the policy.
  explicit MemoryModel(Options options);

  /// Loads the language model. It must precede the first Sequence.
  void load(at::Device device, at::ScalarType dtype);

  /// Fits a further policy to the model, for sequences that name it. Throws as the constructor does.
  void admit(Policy& policy) const;

  std::optional<std::int64_t> update_every() const { return options_.update_every; }
  /// When this policy runs: as the options say, unless it awaits the question.
  UpdateSchedule schedule(const Policy& policy) const;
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

  struct Reading {
    Sequence* sequence = nullptr;
    std::span<const lm::Token> tokens;
    bool wants_logits = true;  ///< If not, there may be no tokens.
  };
  /// `read` for several sequences of one model. A pass over many tokens costs much less than one for each.
  static std::vector<at::Tensor> read_together(std::span<const Reading> readings);

  /// Of a new sequence: reads as many of `tokens` as no parameters can influence, and returns the rest.
  std::span<const lm::Token> read_opening(std::span<const lm::Token> tokens);
  /// A copy that goes on by itself, if the policy allows one. It may take other parameters until the first update.
  std::optional<Sequence> fork(const at::Tensor& parameters) const;
  /// Promises that the text has at most this many tokens, which spares the attention that no update would use.
  void end_within(std::int64_t tokens) { most_tokens_ = std::min(most_tokens_, tokens); }
  /// The policy runs once this many tokens are read, which is where the part that its schedule names ends. Throws Error
  /// if the sequence has read more.
  void update_at(std::int64_t tokens);

  const CacheUsage& usage() const { return usage_; }
  /// The usage when the latest logits were computed. An update that followed them has had no effect on them.
  const CacheUsage& usage_at_logits() const { return usage_at_logits_; }
  const lm::KvCache& cache() const { return cache_; }

 private:
  Sequence(const Sequence& other, at::Tensor parameters, std::vector<std::unique_ptr<LayerPolicy>> layers);

  /// Takes the next pass's tokens off the front of `unread`.
  lm::Reading begin_pass(std::span<const lm::Token>& unread, bool wants_logits);
  bool can_update_follow() const;
  void end_pass(bool gave_logits);
  void update_if_due();
  double mean_length() const;

  const MemoryModel* model_;
  UpdateSchedule schedule_;
  bool reads_attention_;
  bool reads_queries_;
  at::Tensor parameters_;
  lm::KvCache cache_;
  std::vector<std::unique_ptr<LayerPolicy>> layers_;
  CacheUsage usage_;
  CacheUsage usage_at_logits_;
  std::optional<std::int64_t> update_at_;
  bool is_update_due_ = false;
  std::int64_t most_tokens_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace ladon::memory
