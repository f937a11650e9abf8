#include <algorithm>
#include <cmath>
#include <deque>
#include <random>
#include <set>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/memory/task.h>

#include "plugins/memory/targets.h"
#include "plugins/memory/tasks/longbench.h"
#include "plugins/memory/tasks/records.h"

namespace ladon::memory {

static void describe(Choices<Metric>& choice) {
  choice("token_f1", Metric::token_f1);
  choice("rouge_l", Metric::rouge_l);
  choice("classification", Metric::classification);
  choice("retrieval", Metric::retrieval);
  choice("count", Metric::count);
  choice("code_similarity", Metric::code_similarity);
}

namespace {

namespace fs = std::filesystem;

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

// The folder's task.yaml, over the rules of the LongBench task that the records name, over the defaults.
Task read_task(const fs::path& folder, const Record& first) {
  const fs::path file = folder / "task.yaml";
  const Value written = fs::exists(file) ? load(file) : Value();
  const Config settings = written.is_null() ? Config() : Config(written);
  if (needs_word_segmenter(first.dataset) && !settings.contains("metric")) {
    throw Error(Diagnostic{
        .message = fmt::format("the metric of {} needs a Chinese word segmenter, which ladon lacks", first.dataset),
        .notes = {fmt::format("choose another with `metric` in {}", file.string())}});
  }

  Task task = longbench_task(first.dataset).value_or(Task());
  Fields field;
  field("template", task.prompt_template);
  field("metric", task.metric);
  field("max_new_tokens", task.max_new_tokens).min(1);
  field("first_line", task.first_line);
  field.read(settings, nullptr, {}, "a task");
  if (task.prompt_template.find("{context}") == std::string::npos) throw settings["template"].error("has no {context}");
  return task;
}

// Under these two metrics, a record of another form would silently score 0 whatever the model says.
void check_scorable(const Task& task, const Record& record, const fs::path& file) {
  const bool lacks_classes = task.metric == Metric::classification && record.all_classes.empty();
  const bool lacks_number = task.metric == Metric::retrieval && task.score(record.answers.front(), record) == 0;
  if (!lacks_classes && !lacks_number) return;
  throw Error(fmt::format(
      "{}: record {} cannot be scored: {}", file.string(), record.row + 1,
      lacks_classes ? "classification needs \"all_classes\"" : "retrieval needs an answer such as \"Paragraph 3\""));
}

std::string task_name(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
}

void check_folder(const std::string& entry, const std::string& argument) {
  const char* layout = "a task is a folder that holds train.jsonl and test.jsonl";
  if (fs::is_directory(entry)) {
    for (const char* file : {"train.jsonl", "test.jsonl"}) {
      if (fs::exists(fs::path(entry) / file)) continue;
      throw ArgumentError(argument, fmt::format("the folder '{}' has no {}", entry, file), {layout});
    }
  } else if (entry.starts_with("lb/")) {
    throw ArgumentError(argument, fmt::format("'{}' names a LongBench task, and ladon does not fetch those", entry),
                        {layout, "split LongBench's file into those two, and pass 'tasks=[FOLDER]'"});
  } else {
    throw ArgumentError(argument, fmt::format("there is no folder '{}'", entry), {layout});
  }
}

class FolderSampler final : public TaskSampler {
 public:
  using Subset = std::optional<std::vector<std::string>>;

  struct Options {
    std::vector<std::string> tasks;
    Subset training_subset;
    Subset test_subset;
    double validation_fraction = 0.2;
    std::uint64_t split_seed = 0;
  };

  explicit FolderSampler(Options options) : options_(std::move(options)) {
    if (options_.tasks.empty()) throw ArgumentError("tasks", "expected at least one task");
    std::vector<std::string> names;
    for (const std::string& entry : options_.tasks) {
      const std::string argument = fmt::format("tasks.{}", names.size());
      check_folder(entry, argument);
      const std::string name = task_name(entry);
      if (std::ranges::count(names, name) > 0)
        throw ArgumentError(argument, fmt::format("two tasks are named '{}'", name));
      names.push_back(name);
    }
    const std::set<std::string> training = chosen(options_.training_subset, "training_tasks_subset", names);
    const std::set<std::string> test = chosen(options_.test_subset, "test_tasks_subset", names);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (training.contains(names[i])) hold_out(read(options_.tasks[i], "train.jsonl"));
      if (test.contains(names[i])) test_.push_back(read(options_.tasks[i], "test.jsonl"));
    }
  }

  Batch draw(Split split, const Draw& draw) const override {
    std::mt19937_64 random(draw.seed);
    const Batch& all = split == Split::training ? training_ : split == Split::validation ? validation_ : test_;
    Batch batch = sample(all, draw.tasks, random);
    for (TaskBatch& part : batch) part.records = sample(part.records, draw.records_per_task, random);
    return batch;
  }

 private:
  struct File {
    fs::path path;
    std::vector<Record> records;
    Task task;  // Last, since GCC destroys an omitted Task twice if a later member's initialiser throws.
  };

  // A subset names tasks by their paths or by their folders' names.
  static std::set<std::string> chosen(const Subset& subset, const char* argument,
                                      const std::vector<std::string>& names) {
    std::set<std::string> result;
    for (const std::string& entry : subset.value_or(names)) {
      if (std::ranges::count(names, task_name(entry)) == 0) {
        throw ArgumentError(argument, fmt::format("'{}' is not among the tasks", entry),
                            {suggest(entry, names, "tasks")});
      }
      result.insert(task_name(entry));
    }
    if (result.empty()) throw ArgumentError(argument, "expected at least one task, or null for all");
    return result;
  }

  TaskBatch read(const fs::path& folder, const char* name) {
    File& file = files_.emplace_back(File{folder / name, read_records(folder / name)});
    file.task = read_task(folder, file.records.front());
    file.task.name = task_name(folder);
    TaskBatch all{&file.task};
    for (const Record& record : file.records) {
      check_scorable(file.task, record, file.path);
      all.records.push_back(&record);
    }
    return all;
  }

  // Questions on one context are not independent, so a context goes to one side with all of them.
  void hold_out(const TaskBatch& all) {
    std::set<std::string_view> distinct;
    for (const Record* record : all.records) distinct.insert(record->context);
    if (distinct.size() < 2) {
      throw Error(fmt::format("{}: all records share one context, so none can be held out for validation",
                              files_.back().path.string()));
    }
    const auto share = std::llround(options_.validation_fraction * static_cast<double>(distinct.size()));
    const auto count = std::clamp<std::size_t>(static_cast<std::size_t>(share), 1, distinct.size() - 1);
    std::mt19937_64 random(options_.split_seed);
    const auto held = sample(std::vector<std::string_view>(distinct.begin(), distinct.end()), count, random);

    training_.push_back({all.task});
    validation_.push_back({all.task});
    for (const Record* record : all.records) {
      Batch& side = std::ranges::binary_search(held, std::string_view(record->context)) ? validation_ : training_;
      side.back().records.push_back(record);
    }
  }

  Options options_;
  std::deque<File> files_;  // The batches point into these, which a deque never moves.
  Batch training_;
  Batch validation_;
  Batch test_;
};

void describe(Fields& field, FolderSampler::Options& options) {
  field("tasks", options.tasks).help("Folders, each with train.jsonl, test.jsonl and perhaps task.yaml").required();
  field("training_tasks_subset", options.training_subset).help("The tasks to evolve and validate on; null: all");
  field("test_tasks_subset", options.test_subset).help("The tasks to test on; null: all");
  field("validation_fraction", options.validation_fraction)
      .help("The share of train.jsonl's contexts that is held out; each side gets at least one")
      .min(0)
      .max(1);
  field("split_seed", options.split_seed).help("Picks those contexts; the job's seed does not");
  field.idle("metrics", "each task has its own metric");
}

}  // namespace

void add_folder_sampler(Registry& registry) {
  registry.add<TaskSampler, FolderSampler>("ladon.memory.FolderSampler")
      .alias("task_sampler.TaskSampler")
      .help("Draws questions from folders of JSONL files");
}

}  // namespace ladon::memory
