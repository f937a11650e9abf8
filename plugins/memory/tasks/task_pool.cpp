#include "plugins/memory/tasks/task_pool.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <random>
#include <set>

#include <fmt/format.h>

#include <ladon/torch/random.h>

#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

// At most `count` of the items, in their old order. Unlike std::sample, it gives the same with every standard library.
template <class T>
std::vector<T> sample(const std::vector<T>& items, std::optional<std::size_t> count, std::mt19937_64& random) {
  std::vector<T> chosen;
  std::size_t wanted = count.value_or(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (random() % (items.size() - i) >= wanted) continue;
    chosen.push_back(items[i]);
    --wanted;
  }
  return chosen;
}

std::vector<std::string_view> sorted_contexts(const TaskBatch& part) {
  std::set<std::string_view> distinct;
  for (const Record* record : part.records) distinct.insert(record->context);
  return {distinct.begin(), distinct.end()};
}

// The second side has the records of `count` random contexts, and the first the rest.
std::pair<TaskBatch, TaskBatch> split_by_context(const TaskBatch& all, std::size_t count, std::mt19937_64& random) {
  const std::vector<std::string_view> chosen = sample(sorted_contexts(all), count, random);
  std::pair<TaskBatch, TaskBatch> sides{{all.task}, {all.task}};
  for (const Record* record : all.records) {
    const bool is_chosen = std::ranges::binary_search(chosen, std::string_view(record->context));
    (is_chosen ? sides.second : sides.first).records.push_back(record);
  }
  return sides;
}

// Under these two metrics, a record of another form would silently score 0 whatever the model says.
void check_scorable(const Task& task, const Record& record, const std::string& source) {
  const bool lacks_classes = task.metric == Metric::classification && record.all_classes.empty();
  const bool lacks_number = task.metric == Metric::retrieval && task.score(record.answers.front(), record) == 0;
  if (!lacks_classes && !lacks_number) return;
  throw Error(fmt::format(
      "{}: record {} cannot be scored: {}", source, record.row + 1,
      lacks_classes ? "classification needs \"all_classes\"" : "retrieval needs an answer such as \"Paragraph 3\""));
}

// The tasks of several samplers side by side, each with the same weight.
class MixtureSampler final : public TaskSampler {
 public:
  struct Options {
    std::map<std::string, std::shared_ptr<TaskSampler>> samplers;
  };

  explicit MixtureSampler(Options options) : samplers_(std::move(options.samplers)) {
    std::erase_if(samplers_, [](const auto& entry) { return entry.second == nullptr; });
    if (samplers_.empty()) throw ArgumentError("samplers", "expected at least one sampler");
    for (const Split split : {Split::train, Split::test}) {
      std::set<std::string> names;
      for (const TaskBatch& part : draw(split, {.records_per_task = 1})) {
        if (names.insert(part.task->name).second) continue;
        throw ArgumentError("samplers", fmt::format("two tasks are named '{}'", part.task->name));
      }
    }
  }

  Batch draw(Split split, const Draw& draw) const override {
    Batch all;
    for (const auto& [name, sampler] : samplers_) {
      const Batch own = sampler->draw(
          split, {std::nullopt, draw.records_per_task, derive_seed(draw.seed, name), draw.contexts_per_task});
      all.insert(all.end(), own.begin(), own.end());
    }
    std::mt19937_64 random(draw.seed);
    return sample(all, draw.tasks, random);
  }

  const auto& samplers() const { return samplers_; }

 private:
  std::map<std::string, std::shared_ptr<TaskSampler>> samplers_;
};

void describe(Fields& field, MixtureSampler::Options& options) {
  field("samplers", options.samplers).help("Task samplers under names of your choice; null leaves one out").required();
}

}  // namespace

std::vector<Diagnostic> split_faults(const TaskSampler& sampler) {
  if (const auto* pool = dynamic_cast<const TaskPool*>(&sampler)) return pool->split_faults();
  std::vector<Diagnostic> faults;
  if (const auto* mixture = dynamic_cast<const MixtureSampler*>(&sampler)) {
    for (const auto& [name, part] : mixture->samplers())
      std::ranges::move(split_faults(*part), std::back_inserter(faults));
  }
  return faults;
}

Batch TaskPool::draw(Split split, const Draw& draw) const {
  Batch all;
  for (const auto& [own_split, part] : parts_) {
    if (own_split == split) all.push_back(part);
  }
  std::mt19937_64 random(draw.seed);
  Batch batch = sample(all, draw.tasks, random);
  for (TaskBatch& part : batch) {
    if (draw.contexts_per_task) part = split_by_context(part, *draw.contexts_per_task, random).second;
    part.records = sample(part.records, draw.records_per_task, random);
  }
  return batch;
}

TaskBatch TaskPool::hold(Task task, std::vector<Record> records, const std::string& source) {
  TaskBatch all{&tasks_.emplace_back(std::move(task))};
  for (const Record& record : records_.emplace_back(std::move(records))) {
    check_scorable(*all.task, record, source);
    all.records.push_back(&record);
  }
  return all;
}

void TaskPool::add(Split split, TaskBatch part) { parts_.emplace_back(split, std::move(part)); }

std::pair<TaskBatch, TaskBatch> TaskPool::hold_out(const TaskBatch& all, double share, std::uint64_t seed,
                                                   const std::string& source) {
  const std::size_t contexts = sorted_contexts(all).size();
  if (contexts < 2) throw Error(fmt::format("{}: all records share one context, so none can be held out", source));
  const auto wanted = static_cast<std::size_t>(std::llround(share * static_cast<double>(contexts)));
  std::mt19937_64 random(seed);
  const std::size_t chosen = std::clamp<std::size_t>(wanted, 1, contexts - 1);
  std::pair<TaskBatch, TaskBatch> sides = split_by_context(all, chosen, random);

  // Real contexts differ in their number of questions, so only a side that is off by more than a factor of 3 is
  // a fault.
  const auto is_lopsided = [&](const TaskBatch& side, std::size_t own_contexts) {
    const double expected = static_cast<double>(all.records.size() * own_contexts) / static_cast<double>(contexts);
    const auto found = static_cast<double>(side.records.size());
    return found > 3 * expected + 1 || expected > 3 * found + 1;
  };
  if (!is_lopsided(sides.first, contexts - chosen) && !is_lopsided(sides.second, chosen)) return sides;
  split_faults_.push_back(
      {.message =
           fmt::format("{}: a share of {} is to be held out, but the {} of {} contexts that were picked have {} of "
                       "the {} records",
                       source, share, chosen, contexts, sides.second.records.size(), all.records.size()),
       .notes = {"the questions on one context stay together, so spread them more evenly over the contexts",
                 "+task_sampler.split_seed=N picks other contexts"}});
  return sides;
}

void add_mixture(Registry& registry) {
  registry.add<TaskSampler, MixtureSampler>("ladon.memory.MixtureSampler")
      .help("Draws from the tasks of several samplers");
}

}  // namespace ladon::memory
