#include "plugins/memory/training/trials.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <optional>
#include <type_traits>

#include <ladon/progress.h>

namespace ladon::memory {
namespace {

static_assert(std::is_trivially_copyable_v<Outcome>, "outcomes travel between ranks as bytes");

// Quick trials have their log line, and a bar for each would only double the output.
constexpr std::chrono::seconds quiet_time{3};

struct Trial {
  std::int64_t member;
  std::size_t task;
  const Record* record;
};

std::vector<Trial> list_trials(std::int64_t members, const Batch& batch) {
  std::vector<Trial> trials;
  for (std::int64_t member = 0; member < members; ++member) {
    for (std::size_t task = 0; task < batch.size(); ++task) {
      for (const Record* record : batch[task].records) trials.push_back({member, task, record});
    }
  }
  return trials;
}

}  // namespace

std::vector<Outcomes> run_trials(Group& group, Evaluator& evaluator, Policy& policy, const at::Tensor& members,
                                 const Batch& batch, const std::string& label) {
  const std::vector<Trial> trials = list_trials(members.size(0), batch);
  const auto first_of = [&](int rank) { return static_cast<std::size_t>(std::ssize(trials) * rank / group.size()); };
  const std::size_t first = first_of(group.rank());
  const std::size_t count = first_of(group.rank() + 1) - first;

  std::string mine;
  std::optional<Progress> progress;
  if (group.rank() == 0) progress.emplace(label, count);
  const auto quiet_until = std::chrono::steady_clock::now() + quiet_time;
  for (std::size_t i = 0; i < count; ++i) {
    const Trial& trial = trials[first + i];
    const Outcome outcome = evaluator.evaluate(*batch[trial.task].task, *trial.record, policy, members[trial.member]);
    mine.append(reinterpret_cast<const char*>(&outcome), sizeof outcome);
    if (progress && std::chrono::steady_clock::now() > quiet_until) progress->update(i + 1);
  }

  std::vector<Outcomes> results(static_cast<std::size_t>(members.size(0)), Outcomes(batch.size()));
  auto trial = trials.begin();
  for (const std::string& bytes : group.all_gather(std::move(mine))) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(Outcome), ++trial) {
      Outcome& outcome = results[static_cast<std::size_t>(trial->member)][trial->task].emplace_back();
      std::memcpy(&outcome, bytes.data() + at, sizeof outcome);
    }
  }
  return results;
}

Outcomes run_untrained(Group& group, Evaluator& evaluator, Policy& policy, const Batch& batch,
                       const std::string& label) {
  return run_trials(group, evaluator, policy, policy.initial_parameters().unsqueeze(0), batch, label).front();
}

Map scores_by_row(const Batch& batch, const Outcomes& outcomes) {
  Map tasks;
  for (std::size_t task = 0; task < batch.size(); ++task) {
    Map scores;
    for (std::size_t i = 0; i < outcomes[task].size(); ++i) {
      scores.set(std::to_string(batch[task].records[i]->row), outcomes[task][i].score);
    }
    tasks.set(batch[task].task->name, scores);
  }
  return tasks;
}

double mean_score(const std::vector<Outcome>& outcomes) {
  double sum = 0;
  for (const Outcome& outcome : outcomes) sum += outcome.score;
  return sum / static_cast<double>(outcomes.size());
}

Metrics cache_metrics(const std::vector<Outcomes>& members) {
  CacheUsage total;
  double sequences = 0;
  for (const Outcomes& member : members) {
    for (const std::vector<Outcome>& task : member) {
      for (const auto& [score, usage] : task) {
        ++sequences;
        total.tokens += usage.tokens;
        total.updates += usage.updates;
        total.kept_sum += usage.kept_sum;
        total.kept_last += usage.updates > 0 ? usage.kept_last : usage.length;
        total.length += usage.length;
        total.peak = std::max(total.peak, usage.peak);
      }
    }
  }
  const double final_length = total.length / sequences;
  return {{"cache_size", total.updates > 0 ? total.kept_sum / static_cast<double>(total.updates) : final_length},
          {"cache_size_last", total.kept_last / sequences},
          {"cache_final", final_length},
          {"cache_peak", total.peak},
          {"tokens", static_cast<double>(total.tokens) / sequences}};
}

}  // namespace ladon::memory
