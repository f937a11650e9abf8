#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/job.h>
#include <ladon/log.h>
#include <ladon/memory/task.h>

#include "core/text/text.h"
#include "plugins/memory/targets.h"
#include "plugins/memory/tasks/longbench.h"
#include "plugins/memory/tasks/records.h"
#include "plugins/memory/tasks/task_pool.h"
#include "plugins/memory/tasks/template_fields.h"

namespace ladon::memory {

static void describe(Choices<Metric>& choice) {
  choice("token_f1", Metric::token_f1);
  choice("rouge_l", Metric::rouge_l);
  choice("classification", Metric::classification);
  choice("retrieval", Metric::retrieval);
  choice("count", Metric::count);
  choice("code_similarity", Metric::code_similarity);
  choice("substring", Metric::substring);
  choice("all_substrings", Metric::all_substrings);
}

namespace {

namespace fs = std::filesystem;

// Whether a file was probably meant to be task.yaml, as with task.yml, Task.yaml, tasks.yaml or task.yaml.txt.
bool resembles_task_file(const std::string& file) {
  fs::path name = text::lower(text::trim(file));
  if (name.extension() == ".txt" && name.stem().has_extension()) name = name.stem();
  const std::string extension = name.extension();
  const bool is_yaml = extension == ".yml" || !did_you_mean(extension, {".yaml"}).empty();
  if (name.stem() == "task") return is_yaml || extension.empty() || extension == ".json" || extension == ".toml";
  return is_yaml && !did_you_mean(name.stem().string(), {"task"}).empty();
}

void check_task_file_name(const fs::path& folder, const std::string& argument) {
  const bool has_task_file = fs::exists(folder / "task.yaml");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name == "task.yaml" || entry.is_directory() || !resembles_task_file(name)) continue;
    const std::string fault = fmt::format("{} is not read; a task's settings are in task.yaml", entry.path().string());
    if (!has_task_file) throw ArgumentError(argument, fault, {"rename the file"});
    log::warn(fault);
  }
}

// Starts from the rules of the LongBench task that the records name, or else the defaults, and applies task.yaml.
Task read_task(const fs::path& folder, const Record& first) {
  const fs::path file = folder / "task.yaml";
  // The folder stands in for an absent file, so that adding one is a change. A subfolder may hold the job's own output.
  const bool is_flat =
      std::none_of(fs::directory_iterator(folder), {}, [](const auto& entry) { return entry.is_directory(); });
  declare_data(fs::exists(file) || !is_flat ? file : folder);
  const Value written = fs::exists(file) ? load(file) : Value();
  const Config settings = written.is_null() ? Config() : Config(written);
  Task task = longbench_task(first.dataset).value_or(Task());
  if (task.by_characters && !settings.contains("by_characters")) {
    throw Error(Diagnostic{
        .message = fmt::format("the metric of {} needs a Chinese word segmenter, which ladon lacks", first.dataset),
        .notes = {fmt::format("`by_characters: true` in {} scores characters instead of words", file.string())}});
  }

  Fields field;
  field("template", task.prompt_template);
  field("metric", task.metric);
  field("max_new_tokens", task.max_new_tokens).min(1);
  field("first_line", task.first_line);
  field("by_characters", task.by_characters);
  field("chat_template", task.chat_template);
  field.read(settings, nullptr, {}, "a task");
  if (!settings.contains("template")) return task;
  if (const auto fault = find_unknown_field(task.prompt_template, prompt_fields())) {
    throw settings["template"].error(fault->message, fault->notes);
  }
  if (task.prompt_template.find("{context}") == std::string::npos) throw settings["template"].error("has no {context}");
  if (task.prompt_template.find("{input}") == std::string::npos && !first.input.empty()) {
    log::warn(file.string() + ": the template has no {input}, so the model does not see the records' questions");
  }
  task.prompt_template = unescape_braces(task.prompt_template, prompt_fields());
  return task;
}

std::string task_name(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
}

bool is_longbench(const std::string& entry) { return entry.starts_with("lb/") && !fs::is_directory(entry); }

constexpr const char* folder_layout =
    "a task is a folder that holds train.jsonl and test.jsonl, or LongBench's lb/NAME";

void require_file(const std::string& folder, const char* file, const std::string& argument) {
  if (fs::exists(fs::path(folder) / file)) return;
  throw ArgumentError(argument, fmt::format("the folder '{}' has no {}", folder, file), {folder_layout});
}

void check_entry(const std::string& entry, const std::string& argument) {
  if (is_longbench(entry)) {
    if (const std::string name = entry.substr(3); !longbench_task(name)) {
      throw ArgumentError(argument, fmt::format("LongBench has no task '{}'", name),
                          {suggest(name, longbench_names(), "tasks")});
    }
    return;
  }
  if (!fs::is_directory(entry))
    throw ArgumentError(argument, fmt::format("there is no folder '{}'", entry), {folder_layout});
  check_task_file_name(entry, argument);
}

class FolderSampler final : public TaskPool {
 public:
  using Subset = std::optional<std::vector<std::string>>;

  struct Options {
    std::vector<std::string> tasks;
    Subset training_subset;
    Subset test_subset;
    double validation_fraction = 0.2;
    std::uint64_t split_seed = 0;
    LongBench longbench;
  };

  explicit FolderSampler(Options options) : options_(std::move(options)) {
    if (options_.tasks.empty()) throw ArgumentError("tasks", "expected at least one task");
    std::vector<std::string> names;
    for (const std::string& entry : options_.tasks) {
      const std::string argument = fmt::format("tasks.{}", names.size());
      check_entry(entry, argument);
      const std::string name = task_name(entry);
      if (std::ranges::count(names, name) > 0)
        throw ArgumentError(argument, fmt::format("two tasks are named '{}'", name));
      names.push_back(name);
    }
    const std::set<std::string> training = chosen(options_.training_subset, "training_tasks_subset", names);
    const std::set<std::string> test = chosen(options_.test_subset, "test_tasks_subset", names);
    // A task that cannot be read or scored is refused before anything is downloaded.
    for (std::size_t i = 0; i < names.size(); ++i) {
      const bool is_used = training.contains(names[i]) || test.contains(names[i]);
      if (is_longbench(options_.tasks[i])) {
        if (is_used) blaming(i, [&] { options_.longbench.task(names[i]); });
        continue;
      }
      const std::string argument = fmt::format("tasks.{}", i);
      if (training.contains(names[i])) require_file(options_.tasks[i], "train.jsonl", argument);
      if (test.contains(names[i])) require_file(options_.tasks[i], "test.jsonl", argument);
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Roles roles{training.contains(names[i]), test.contains(names[i])};
      if (!is_longbench(options_.tasks[i])) {
        add_folder(options_.tasks[i], roles);
      } else if (roles.trains || roles.tests) {
        blaming(i, [&] { add_longbench(names[i], roles); });
      }
    }
  }

 private:
  struct Roles {
    bool trains;
    bool tests;
  };

  // Runs `action`, and reports its Error at this entry of `tasks`.
  template <class Action>
  static void blaming(std::size_t task, const Action& action) {
    try {
      action();
    } catch (const ConfigError&) {
      throw;
    } catch (const Error& error) {
      throw ArgumentError(fmt::format("tasks.{}", task), error.diagnostic().message, error.diagnostic().notes);
    }
  }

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

  void add_folder(const fs::path& folder, Roles roles) {
    const auto read = [&](const char* file) {
      std::vector<Record> records = read_records(folder / file);
      Task task = read_task(folder, records.front());
      task.name = task_name(folder);
      return hold(std::move(task), std::move(records), folder / file);
    };
    if (roles.trains) add_for_evolution(read("train.jsonl"), folder / "train.jsonl");
    if (roles.tests) add(Split::test, read("test.jsonl"));
  }

  // LongBench has one file per task. The test records do not depend on the roles, so that no later stage can test on
  // what an earlier one evolved on.
  void add_longbench(const std::string& name, Roles roles) {
    const LongBench& longbench = options_.longbench;
    const std::string source = "lb/" + name;
    const TaskBatch all = hold(longbench.task(name), longbench.records(name), source);
    if (longbench.test_fraction == 1) {
      if (roles.tests) add(Split::test, all);
      return;
    }
    const auto [rest, test] = hold_out(all, longbench.test_fraction, options_.split_seed + 1, source);
    if (roles.trains) add_for_evolution(rest, source + " without its test");
    if (roles.tests) add(Split::test, test);
  }

  void add_for_evolution(const TaskBatch& all, const std::string& source) {
    const auto [training, validation] = hold_out(all, options_.validation_fraction, options_.split_seed, source);
    add(Split::train, training);
    add(Split::validation, validation);
  }

  Options options_;
};

void describe(Fields& field, FolderSampler::Options& options) {
  field("tasks", options.tasks)
      .help("Folders with train.jsonl, test.jsonl and perhaps task.yaml; or LongBench's lb/NAME")
      .required();
  field("training_tasks_subset", options.training_subset).help("The tasks to evolve and validate on; null: all");
  field("test_tasks_subset", options.test_subset).help("The tasks to test on; null: all");
  field("validation_fraction", options.validation_fraction)
      .help("The share of the training contexts that is held out; each side gets at least one")
      .min(0)
      .max(1);
  field("split_seed", options.split_seed).help("Picks those contexts; the job's seed does not");
  field("longbench", options.longbench).help("Where the tasks lb/NAME come from");
  field.idle("metrics", "each task has its own metric");
}

}  // namespace

void add_folder_sampler(Registry& registry) {
  registry.add<TaskSampler, FolderSampler>("ladon.memory.FolderSampler")
      .alias("task_sampler.TaskSampler")
      .help("Draws questions from folders of JSONL files, and from LongBench");
}

}  // namespace ladon::memory
