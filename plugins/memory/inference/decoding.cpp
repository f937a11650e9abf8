#include "plugins/memory/inference/decoding.h"

#include <algorithm>
#include <deque>

#include <ladon/error.h>

namespace ladon::memory {
namespace {

using TokenSpan = std::span<const lm::Token>;

// The prefix leaves out each prompt's last token, since reading that token gives the prompt's first logits.
TokenSpan common_prefix(std::span<const lm::Tokens> prompts) {
  TokenSpan common = prompts.front();
  for (const lm::Tokens& prompt : prompts) {
    const auto own = prompt.end() - (prompt.empty() ? 0 : 1);
    common = {common.begin(), std::mismatch(common.begin(), common.end(), prompt.begin(), own).first};
  }
  return common;
}

// Reads shared tokens only once. The opening is the prompts' common prefix up to the policy's first update. Each member
// forks a trunk from it, which reads the rest of that prefix, and each prompt forks a branch from each trunk.
class TextTree {
 public:
  TextTree(const Continuations& texts, const NextToken& next)
      : texts_(texts),
        next_(next),
        schedule_(texts.model.schedule(texts.policy)),
        opening_(texts.model, texts.policy, texts.members[0]),
        shares_(can_share()),
        usage_(texts.size()) {}

  std::vector<CacheUsage> grow() && {
    const std::int64_t longest = most_tokens(std::ranges::max(texts_.prompts, {}, &lm::Tokens::size));
    const auto at_once = static_cast<std::size_t>(std::max<std::int64_t>(texts_.tokens_together / longest, 1));
    const std::size_t prompts = texts_.prompts.size();
    opening_.end_within(longest);

    const TokenSpan common = shares_ ? shared_prefix() : TokenSpan();
    const std::size_t in_opening = common.size() - opening_.read_opening(common).size();
    shared_tokens_ = prompts > 1 ? common.size() : in_opening;
    const TokenSpan in_trunk = common.first(shared_tokens_).subspan(in_opening);

    const std::size_t per_round = std::max<std::size_t>(at_once / prompts, 1) * prompts;
    for (std::size_t first = 0; first < texts_.size(); first += per_round) {
      const std::size_t end = std::min(first + per_round, texts_.size());
      grow_trunks(first, end, in_trunk);
      for (std::size_t text = first; text < end; text += at_once)
        grow_branches(text, std::min(text + at_once, end), first);
    }
    return std::move(usage_);
  }

 private:
  struct Branch {
    std::size_t text;
    Sequence sequence;
    TokenSpan unread;
    lm::Token latest = 0;
  };

  // If the policy runs after every pass, cutting a pass in two would change the result.
  bool can_share() const {
    return texts_.size() > 1 && !schedule_.is_every_pass() && opening_.fork(texts_.members[0]).has_value();
  }

  // Where the policy runs in a prompt, besides its interval. One that runs after every pass does so before the last
  // token too, or the first logits would come from the full cache.
  std::optional<std::int64_t> update_in(std::size_t prompt) const {
    if (schedule_.every && !schedule_.after) return std::nullopt;
    const std::int64_t latest = std::max<std::int64_t>(std::ssize(texts_.prompts[prompt]) - 1, 0);
    return schedule_.after && !texts_.part_ends.empty() ? std::min(texts_.part_ends[prompt], latest) : latest;
  }

  // The common prefix, up to the first place where the policy runs in only some of the prompts. If it runs at the same
  // place in all, the opening is told so.
  TokenSpan shared_prefix() {
    const TokenSpan common = common_prefix(texts_.prompts);
    if (!update_in(0)) return common;
    std::vector<std::int64_t> places;
    for (std::size_t prompt = 0; prompt < texts_.prompts.size(); ++prompt) places.push_back(*update_in(prompt));
    const auto [first, last] = std::ranges::minmax(places);
    if (first != last) return common.first(std::min(common.size(), static_cast<std::size_t>(first)));
    opening_.update_at(first);
    return common;
  }

  // The last new token is never read.
  std::int64_t most_tokens(const lm::Tokens& prompt) const {
    return std::max<std::int64_t>(std::ssize(prompt) + texts_.most_new_tokens - 1, 1);
  }

  Sequence fork(const Sequence& from, std::size_t text) const {
    const at::Tensor parameters = texts_.members[static_cast<std::int64_t>(text / texts_.prompts.size())];
    if (!shares_) return {texts_.model, texts_.policy, parameters};
    std::optional<Sequence> copy = from.fork(parameters);
    if (!copy) throw Error("the memory policy's fork() gave a copy at first, and later none");
    return std::move(*copy);
  }

  void grow_trunks(std::size_t first, std::size_t end, TokenSpan tokens) {
    trunks_.clear();
    std::vector<Sequence::Reading> readings;
    for (std::size_t text = first; text < end; text += texts_.prompts.size()) {
      readings.push_back({&trunks_.emplace_back(fork(opening_, text)), tokens, /*wants_logits=*/false});
    }
    Sequence::read_together(readings);
  }

  void grow_branches(std::size_t first, std::size_t end, std::size_t first_of_trunks) {
    std::deque<Branch> branches;
    std::vector<Branch*> growing;
    for (std::size_t text = first; text < end; ++text) {
      const lm::Tokens& prompt = texts_.prompts[text % texts_.prompts.size()];
      const Sequence& trunk = trunks_[(text - first_of_trunks) / texts_.prompts.size()];
      branches.push_back({text, fork(trunk, text), TokenSpan(prompt).subspan(shared_tokens_)});
      growing.push_back(&branches.back());
      Sequence& sequence = growing.back()->sequence;
      sequence.end_within(most_tokens(prompt));
      const std::optional<std::int64_t> update = update_in(text % texts_.prompts.size());
      if (update && *update >= sequence.usage().tokens) sequence.update_at(*update);
    }
    for (std::int64_t written = 0; written < texts_.most_new_tokens && !growing.empty(); ++written) {
      growing = advance(growing);
    }
    for (const Branch& branch : branches) usage_[branch.text] = branch.sequence.usage_at_logits();
  }

  // Adds a token to each branch, and returns the branches that have not ended.
  std::vector<Branch*> advance(const std::vector<Branch*>& branches) const {
    std::vector<Sequence::Reading> readings;
    for (Branch* branch : branches) readings.push_back({&branch->sequence, branch->unread});
    const std::vector<at::Tensor> logits = Sequence::read_together(readings);
    std::vector<Branch*> growing;
    for (std::size_t i = 0; i < branches.size(); ++i) {
      const std::optional<lm::Token> token = next_(branches[i]->text, logits[i]);
      if (!token) continue;
      Branch& branch = *growing.emplace_back(branches[i]);
      branch.latest = *token;
      branch.unread = {&branch.latest, 1};
    }
    return growing;
  }

  const Continuations& texts_;
  const NextToken& next_;
  UpdateSchedule schedule_;
  Sequence opening_;
  bool shares_;
  std::deque<Sequence> trunks_;
  std::size_t shared_tokens_ = 0;  // How many tokens a trunk has read.
  std::vector<CacheUsage> usage_;
};

}  // namespace

SpecialTokens::SpecialTokens(const lm::Tokenizer& tokenizer, const lm::ModelInfo& model)
    : bos(tokenizer.bos() ? tokenizer.bos() : model.bos), eos(model.eos) {
  if (const auto own = tokenizer.eos()) eos.push_back(*own);
}

std::vector<CacheUsage> continue_texts(const Continuations& texts, const NextToken& next) {
  return texts.size() == 0 ? std::vector<CacheUsage>() : TextTree(texts, next).grow();
}

std::vector<Decoded> decode_greedily(const Continuations& texts, const lm::Tokens& eos,
                                     const std::function<bool(const lm::Tokens&)>& is_complete) {
  std::vector<Decoded> decoded(texts.size());
  const std::vector<CacheUsage> usage = continue_texts(texts, [&](std::size_t text, const at::Tensor& logits) {
    const auto token = logits.argmax().item<lm::Token>();
    if (std::ranges::count(eos, token) > 0) return std::optional<lm::Token>();
    decoded[text].tokens.push_back(token);
    return is_complete && is_complete(decoded[text].tokens) ? std::nullopt : std::optional(token);
  });
  for (std::size_t text = 0; text < usage.size(); ++text) decoded[text].cache = usage[text];
  return decoded;
}

}  // namespace ladon::memory
