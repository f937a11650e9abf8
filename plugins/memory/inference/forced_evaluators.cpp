// The evaluators that make the model read given tokens, and score what it predicts for each.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <fmt/format.h>

#include "core/text/text.h"
#include "plugins/memory/inference/prompt_evaluator.h"
#include "plugins/memory/policy/baselines.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

// Prompts, each with the tokens that are scored after it and the indices of the records that get its outcome.
struct Dictation {
  Prompts prompts;
  std::vector<lm::Tokens> scored;
  std::vector<std::vector<std::size_t>> records;
};

// What is scored of a plain text: its end, or a passage that is quoted again after it.
enum class Passage : std::uint8_t { end, quote };

void describe(Choices<Passage>& choice) {
  choice("end", Passage::end);
  choice("quote", Passage::quote);
}

// The mean of the logarithms that the outcomes' scores are the exponentials of.
double mean_logarithm(std::span<const Outcome> outcomes) {
  double sum = 0;
  for (const Outcome& outcome : outcomes) sum += std::log(std::max(outcome.score, std::numeric_limits<double>::min()));
  return sum / static_cast<double>(outcomes.size());
}

// A text's score is the exponential of its tokens' mean measure, which is at most 0. So it runs from 0 to 1 like the
// other metrics, and can be divided by the full cache's.
class ForcedEvaluator : public PromptEvaluator {
 public:
  using PromptEvaluator::PromptEvaluator;

 protected:
  // Takes the logits for the scored token `step` of a prompt.
  using Measure = std::function<double(std::size_t prompt, std::size_t step, const at::Tensor& logits)>;

  // The outcomes by member and then by prompt.
  std::vector<Outcome> dictate(const Dictation& dictation, Policy& policy, const at::Tensor& members,
                               const Measure& measure) const {
    const std::int64_t longest = std::ssize(std::ranges::max(dictation.scored, {}, &lm::Tokens::size));
    const Continuations all = texts(policy, members, dictation.prompts, longest);
    std::vector<std::size_t> counts(all.size());
    std::vector<double> sums(all.size());
    const std::vector<CacheUsage> usage = continue_texts(all, [&](std::size_t text, const at::Tensor& logits) {
      const std::size_t prompt = text % dictation.scored.size();
      const std::size_t step = counts[text]++;
      sums[text] += measure(prompt, step, logits);
      const lm::Tokens& scored = dictation.scored[prompt];
      return counts[text] < scored.size() ? std::optional(scored[step]) : std::nullopt;
    });
    std::vector<Outcome> outcomes;
    for (std::size_t text = 0; text < all.size(); ++text) {
      outcomes.push_back({std::exp(sums[text] / static_cast<double>(counts[text])), usage[text]});
    }
    return outcomes;
  }

  // From the outcomes of `dictate` to the best of each record's, by member.
  static std::vector<Outcome> by_record(const Dictation& dictation, const std::vector<Outcome>& of_prompts,
                                        std::size_t records) {
    const std::size_t prompts = dictation.scored.size();
    std::vector<Outcome> outcomes(of_prompts.size() / prompts * records);
    for (std::size_t text = 0; text < of_prompts.size(); ++text) {
      for (const std::size_t record : dictation.records[text % prompts]) {
        Outcome& best = outcomes[text / prompts * records + record];
        if (best.cache.tokens == 0 || of_prompts[text].score > best.score) best = of_prompts[text];
      }
    }
    return outcomes;
  }

  std::vector<Outcome> likelihoods(const Dictation& dictation, const TaskBatch& batch, Policy& policy,
                                   const at::Tensor& members) const {
    const auto log_likelihood = [&](std::size_t prompt, std::size_t step, const at::Tensor& logits) {
      return logits.log_softmax(0)[dictation.scored[prompt][step]].item<double>();
    };
    return by_record(dictation, dictate(dictation, policy, members, log_likelihood), batch.records.size());
  }

  // Adds up to `most` of a record's answers. Each is scored whole, however long the task lets a written answer be.
  void add_answers(Dictation& dictation, const TaskBatch& batch, std::size_t index, const Policy& policy,
                   std::size_t most) {
    const Task& task = *batch.task;
    const Record& record = *batch.records[index];
    std::size_t added = 0;
    for (const std::string& answer : right_answers(task, record)) {
      lm::Tokens tokens = encode_answer(task, record, answer);
      if (tokens.empty() || added == most) continue;
      add_prompt(dictation.prompts, task, record, policy, std::max(limit_of(task), std::ssize(tokens)));
      dictation.scored.push_back(std::move(tokens));
      dictation.records.push_back({index});
      ++added;
    }
    if (added > 0) return;
    throw Error(
        fmt::format("record {} of '{}' has only empty answers, which have no likelihood", record.row + 1, task.name));
  }

  // Adds a passage of `length` tokens of the context that the records `indices` share, or of half of a shorter context.
  void add_passage(Dictation& dictation, const TaskBatch& batch, std::vector<std::size_t> indices, Passage passage,
                   std::int64_t length) {
    const Record& record = *batch.records[indices.front()];
    const lm::Tokens& tokens = encode_text(record.context);
    const std::int64_t count = std::min(length, std::ssize(tokens) / 2);
    if (count == 0) {
      throw Error(fmt::format("record {} of '{}' has a text of under two tokens", record.row + 1, batch.task->name));
    }
    auto first = tokens.end() - count;
    lm::Tokens prompt(tokens.begin(), first);
    std::int64_t lead = 1;
    if (passage == Passage::quote) {
      // The quotation's first tokens tell the model which passage it is, and are not scored.
      constexpr std::int64_t longest_lead = 8;
      lead = std::min(longest_lead, count);
      const auto places = static_cast<std::uint64_t>(std::ssize(tokens) - count - lead + 1);
      first = tokens.begin() + lead + static_cast<std::int64_t>(text::stable_hash(record.context) % places);
      prompt = tokens;
      prompt.insert(prompt.end(), first - lead, first);
    }
    add_text(dictation.prompts, *batch.task, std::move(prompt), lead, count);
    dictation.scored.emplace_back(first, first + count);
    dictation.records.push_back(std::move(indices));
  }
};

class LikelihoodEvaluator final : public ForcedEvaluator {
 public:
  using ForcedEvaluator::ForcedEvaluator;

  std::vector<Outcome> evaluate(const TaskBatch& batch, Policy& policy, const at::Tensor& members) override {
    if (batch.records.empty()) return {};
    Dictation dictation;
    for (std::size_t index = 0; index < batch.records.size(); ++index) {
      add_answers(dictation, batch, index, policy, std::numeric_limits<std::size_t>::max());
    }
    return likelihoods(dictation, batch, policy, members);
  }
};

// The score is one over the perplexity of the context's end. Questions and answers play no part.
class PerplexityEvaluator final : public ForcedEvaluator {
 public:
  struct Options : PromptEvaluator::Options {
    std::int64_t scored_tokens = 64;
  };

  explicit PerplexityEvaluator(const Options& options) : ForcedEvaluator(options), length_(options.scored_tokens) {}

  std::vector<Outcome> evaluate(const TaskBatch& batch, Policy& policy, const at::Tensor& members) override {
    if (batch.records.empty()) return {};
    std::vector<std::size_t> all;
    while (all.size() < batch.records.size()) all.push_back(all.size());
    Dictation dictation;
    add_passage(dictation, batch, std::move(all), Passage::end, length_);
    return likelihoods(dictation, batch, policy, members);
  }

  std::map<std::string, double> metrics(std::span<const Outcome> outcomes) const override {
    return {{"perplexity", std::exp(-mean_logarithm(outcomes))}};
  }

 private:
  std::int64_t length_;
};

void describe(Fields& field, PerplexityEvaluator::Options& options) {
  describe(field, static_cast<PromptEvaluator::Options&>(options));
  field("scored_tokens", options.scored_tokens)
      .help("How many of a text's last tokens are scored; at most half")
      .min(1);
}

// The full cache's prediction of one token: its likeliest tokens, and all the others as one.
class Prediction {
 public:
  Prediction(const at::Tensor& logits, std::int64_t likeliest)
      : tokens_(std::get<1>(logits.topk(std::min(likeliest, logits.size(0))))), own_(grouped(logits)) {}

  // The Kullback-Leibler divergence from this prediction to that of `logits`.
  double divergence(const at::Tensor& logits) const {
    return std::max(own_.sub(grouped(logits)).mul_(own_.exp()).sum().item<double>(), 0.0);
  }

  std::size_t bytes() const { return tokens_.nbytes() + own_.nbytes(); }

 private:
  // The logarithms of the groups' probabilities. The floor keeps those of an empty group finite.
  at::Tensor grouped(const at::Tensor& logits) const {
    constexpr double least = 1e-30;
    const at::Tensor all = logits.to(at::kDouble).softmax(0);
    const at::Tensor groups = all.new_empty({tokens_.size(0) + 1});
    groups.slice(0, 1).copy_(all.take(tokens_));
    groups[0].copy_(all.index_fill(0, tokens_, 0).sum());
    return groups.clamp_min_(least).log_();
  }

  at::Tensor tokens_;
  at::Tensor own_;
};

// The score is exp of minus the mean divergence from the full cache's predictions. Every token of the vocabulary has a
// say in it, so it is far less noisy than the likelihood of one.
class AgreementEvaluator final : public ForcedEvaluator {
 public:
  struct Options : PromptEvaluator::Options {
    bool use_answers = true;
    Passage passage = Passage::end;
    std::int64_t scored_tokens = 32;
    std::int64_t top_tokens = 256;
  };

  explicit AgreementEvaluator(const Options& options) : ForcedEvaluator(options), own_(options) {}

  std::vector<Outcome> evaluate(const TaskBatch& batch, Policy& policy, const at::Tensor& members) override {
    if (batch.records.empty()) return {};
    Dictation dictation;
    std::vector<std::size_t> plain;
    for (std::size_t index = 0; index < batch.records.size(); ++index) {
      if (own_.use_answers && !batch.records[index]->answers.empty()) {
        add_answers(dictation, batch, index, policy, 1);
      } else {
        plain.push_back(index);
      }
    }
    if (!plain.empty()) add_passage(dictation, batch, std::move(plain), own_.passage, own_.scored_tokens);

    const Predictions& full = predictions_for(dictation);
    const auto agreement = [&](std::size_t prompt, std::size_t step, const at::Tensor& logits) {
      return -full[prompt][step].divergence(logits);
    };
    return by_record(dictation, dictate(dictation, policy, members, agreement), batch.records.size());
  }

  std::map<std::string, double> metrics(std::span<const Outcome> outcomes) const override {
    return {{"kl_divergence", std::abs(mean_logarithm(outcomes))}};
  }

 private:
  using Predictions = std::vector<std::vector<Prediction>>;

  // They are remembered for the dictation as a whole. The prompts that share a pass change each other's rounding, and a
  // result must not depend on what was evaluated before.
  const Predictions& predictions_for(const Dictation& dictation) {
    constexpr std::size_t most_bytes = std::size_t{512} << 20;
    Key key{dictation.prompts.tokens, dictation.prompts.part_ends, dictation.scored};
    if (const auto known = known_.find(key); known != known_.end()) return known->second;
    if (bytes_ > most_bytes) {
      known_.clear();
      bytes_ = 0;
    }
    Predictions all(dictation.scored.size());
    const std::shared_ptr<Policy> full = full_cache();
    dictate(dictation, *full, full->initial_parameters().unsqueeze(0),
            [&](std::size_t prompt, std::size_t, const at::Tensor& logits) {
              bytes_ += all[prompt].emplace_back(logits, own_.top_tokens).bytes();
              return 0.0;
            });
    for (const lm::Tokens& prompt : dictation.prompts.tokens) bytes_ += prompt.size() * sizeof(lm::Token);
    return known_.emplace(std::move(key), std::move(all)).first->second;
  }

  using Key = std::tuple<std::vector<lm::Tokens>, std::vector<std::int64_t>, std::vector<lm::Tokens>>;

  Options own_;
  std::map<Key, Predictions> known_;
  std::size_t bytes_ = 0;
};

void describe(Fields& field, AgreementEvaluator::Options& options) {
  describe(field, static_cast<PromptEvaluator::Options&>(options));
  field("use_answers", options.use_answers)
      .help("A record with answers is scored on its first; false: as a plain text");
  field("passage", options.passage).help("What is scored of a plain text: its end, or a quotation that follows it");
  field("scored_tokens", options.scored_tokens).help("That passage's length; at most half of the text").min(1);
  field("top_tokens", options.top_tokens)
      .help("The full cache's likeliest tokens count one by one, and the others as one")
      .min(1);
}

}  // namespace

void add_forced_evaluators(Registry& registry) {
  registry.add<Evaluator, LikelihoodEvaluator>("ladon.memory.LikelihoodEvaluator")
      .help("Scores how likely the model finds the right answer, which is a smooth signal");
  registry.add<Evaluator, PerplexityEvaluator>("ladon.memory.PerplexityEvaluator")
      .help("Scores how likely the model finds the end of a text");
  registry.add<Evaluator, AgreementEvaluator>("ladon.memory.AgreementEvaluator")
      .help("Scores how close the model's predictions stay to those with its full cache, on any text");
}

}  // namespace ladon::memory
