#include "plugins/memory/training/trials.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include <ladon/progress.h>

#include "plugins/memory/policy/normalizer.h"

namespace ladon::memory {
namespace {

// The progress bar appears only after this long. For quicker work, the line that is logged at its end is enough.
constexpr std::chrono::seconds quiet_time{3};

// What one call of the evaluator gets: some members, and all of a task's records that have one context.
struct Trial {
  std::int64_t first_member;
  std::int64_t members;
  std::size_t task;
  std::vector<std::size_t> records;  // Their places in the batch.
};

std::vector<std::vector<std::size_t>> group_by_context(const TaskBatch& part) {
  std::vector<std::vector<std::size_t>> groups;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < part.records.size(); ++i) {
    const auto [place, is_new] = places.try_emplace(part.records[i]->context, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(i);
  }
  return groups;
}

std::vector<Trial> list_trials(std::int64_t members, std::int64_t together, const Batch& batch) {
  std::vector<Trial> trials;
  for (std::int64_t first = 0; first < members; first += together) {
    for (std::size_t task = 0; task < batch.size(); ++task) {
      for (std::vector<std::size_t>& records : group_by_context(batch[task])) {
        trials.push_back({first, std::min(together, members - first), task, std::move(records)});
      }
    }
  }
  return trials;
}

TaskBatch records_of(const Trial& trial, const Batch& batch) {
  TaskBatch part{batch[trial.task].task};
  for (const std::size_t record : trial.records) part.records.push_back(batch[trial.task].records[record]);
  return part;
}

// Calls `run` for this rank's share of the trials, and returns the bytes that it gave on all ranks, in their order.
std::string share_trials(Group& group, const std::vector<Trial>& trials, Policy& policy, const std::string& label,
                         const std::function<std::string(const Trial&)>& run) {
  const auto first_of = [&](int rank) { return static_cast<std::size_t>(std::ssize(trials) * rank / group.size()); };
  const std::size_t first = first_of(group.rank());
  const std::size_t count = first_of(group.rank() + 1) - first;

  std::string mine;
  std::optional<Progress> progress;
  if (group.rank() == 0) progress.emplace(label, count);
  const auto quiet_until = std::chrono::steady_clock::now() + quiet_time;
  for (std::size_t i = 0; i < count; ++i) {
    mine += run(trials[first + i]);
    if (Normalizer* normalizer = policy.normalizer()) normalizer->end_trial();
    if (progress && std::chrono::steady_clock::now() > quiet_until) progress->update(i + 1);
  }
  std::string all;
  for (const std::string& bytes : group.all_gather(std::move(mine))) all += bytes;
  return all;
}

void check_count(const Trial& trial, std::size_t count, const char* what) {
  if (std::cmp_equal(count, trial.members * std::ssize(trial.records))) return;
  throw Error(fmt::format("the evaluator gave {} {} for {} members and {} records", count, what, trial.members,
                          trial.records.size()));
}

template <class T>
void append_bytes(std::string& bytes, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>, "it travels between ranks as bytes");
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
T take_bytes(std::string_view& bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

template <class T>
std::vector<std::vector<T>> one_per_record(const Batch& batch) {
  std::vector<std::vector<T>> all;
  for (const TaskBatch& part : batch) all.emplace_back(part.records.size());
  return all;
}

}  // namespace

std::vector<Outcomes> run_trials(Group& group, Evaluator& evaluator, Policy& policy, const Members& members,
                                 const Batch& batch, const std::string& label) {
  const std::vector<Trial> trials = list_trials(members.parameters.size(0), members.together, batch);
  const std::string all = share_trials(group, trials, policy, label, [&](const Trial& trial) {
    const std::vector<Outcome> outcomes = evaluator.evaluate(
        records_of(trial, batch), policy, members.parameters.narrow(0, trial.first_member, trial.members));
    check_count(trial, outcomes.size(), "outcomes");
    std::string bytes;
    for (const Outcome& outcome : outcomes) append_bytes(bytes, outcome);
    return bytes;
  });

  std::vector<Outcomes> results(static_cast<std::size_t>(members.parameters.size(0)), one_per_record<Outcome>(batch));
  std::string_view unread = all;
  for (const Trial& trial : trials) {
    for (std::int64_t member = trial.first_member; member < trial.first_member + trial.members; ++member) {
      for (const std::size_t record : trial.records) {
        results[static_cast<std::size_t>(member)][trial.task][record] = take_bytes<Outcome>(unread);
      }
    }
  }
  return results;
}

// Each outcome is followed by its prediction's length, or npos without one, and by that text.
std::vector<TestResult> run_test(Group& group, Evaluator& evaluator, Policy& policy, const at::Tensor& members,
                                 const Batch& batch, const std::string& label) {
  const std::vector<Trial> trials = list_trials(members.size(0), members.size(0), batch);
  const std::string all = share_trials(group, trials, policy, label, [&](const Trial& trial) {
    const auto [outcomes, predictions] = evaluator.answer(records_of(trial, batch), policy, members);
    check_count(trial, outcomes.size(), "outcomes");
    if (!predictions.empty()) check_count(trial, predictions.size(), "predictions");
    std::string bytes;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      append_bytes(bytes, outcomes[i]);
      append_bytes(bytes, predictions.empty() ? std::string::npos : predictions[i].size());
      if (!predictions.empty()) bytes += predictions[i];
    }
    return bytes;
  });

  const TestResult blank{one_per_record<Outcome>(batch), one_per_record<std::optional<std::string>>(batch)};
  std::vector<TestResult> results(static_cast<std::size_t>(members.size(0)), blank);
  std::string_view unread = all;
  for (const Trial& trial : trials) {
    for (TestResult& result : results) {
      for (const std::size_t record : trial.records) {
        result.outcomes[trial.task][record] = take_bytes<Outcome>(unread);
        const auto length = take_bytes<std::size_t>(unread);
        if (length == std::string::npos) continue;
        result.predictions[trial.task][record] = unread.substr(0, length);
        unread.remove_prefix(length);
      }
    }
  }
  return results;
}

std::size_t count_trials(const Members& members, const Batch& batch) {
  return list_trials(members.parameters.size(0), members.together, batch).size();
}

Outcomes run_untrained(Group& group, Evaluator& evaluator, Policy& policy, const Batch& batch,
                       const std::string& label) {
  return run_trials(group, evaluator, policy, {policy.initial_parameters().unsqueeze(0)}, batch, label).front();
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

Metrics evaluator_figures(const Evaluator& evaluator, const Outcomes& outcomes) {
  std::vector<Outcome> all;
  for (const std::vector<Outcome>& task : outcomes) all.insert(all.end(), task.begin(), task.end());
  const std::map<std::string, double> figures = evaluator.metrics(all);
  return {figures.begin(), figures.end()};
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
        const double at_answer = usage.peak_at_logits > 0 ? usage.peak_at_logits : usage.length;
        const bool was_pruned = usage.updates > 0 && !usage.has_unpruned_logits;
        total.tokens += usage.tokens;
        total.peak_at_logits += at_answer;
        total.updates += was_pruned ? usage.updates : 1;
        total.kept_sum += was_pruned ? usage.kept_sum : at_answer;
        total.kept_last += was_pruned ? usage.kept_last : at_answer;
        total.length += usage.length;
        total.peak = std::max(total.peak, usage.peak);
      }
    }
  }
  return {{"cache_size", total.kept_sum / static_cast<double>(total.updates)},
          {"cache_size_answer", total.peak_at_logits / sequences},
          {"cache_size_last_update", total.kept_last / sequences},
          {"cache_size_final", total.length / sequences},
          {"cache_size_peak", total.peak},
          {"tokens", static_cast<double>(total.tokens) / sequences}};
}

}  // namespace ladon::memory
