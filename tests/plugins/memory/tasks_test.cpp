#include <set>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <ladon/memory/task.h>

#include "plugins/memory/tasks/metrics.h"
#include "plugins/memory/tasks/records.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using namespace memory;

std::string line(int context, const std::string& more = "") {
  return fmt::format(R"({{"input": "q", "context": "text {}", "answers": ["a"]{}}})", context, more);
}

std::vector<std::size_t> rows(const TaskBatch& part) {
  std::vector<std::size_t> numbers;
  numbers.reserve(part.records.size());
  for (const Record* record : part.records) numbers.push_back(record->row);
  return numbers;
}

class Tasks : public testing::Test {
 protected:
  // Three questions on each of ten contexts.
  std::string write_task(const std::string& name, const std::string& more = "") {
    std::string text;
    for (int i = 0; i < 30; ++i) text += line(i % 10, more) + "\n";
    dir.write(name + "/test.jsonl", line(99, more));
    return dir.write(name + "/train.jsonl", text).parent_path();
  }

  static std::shared_ptr<TaskSampler> sampler(const std::string& tasks, const std::string& more = "") {
    return build<TaskSampler>("_target_: ladon.memory.FolderSampler\ntasks: [" + tasks + "]\n" + more);
  }

  // The first line of the error, after the file's name.
  std::string fault(const std::string& content) {
    const std::string file = dir.write("data.jsonl", content);
    const std::string text = error_of([&] { read_records(file); });
    return text.starts_with(file) ? text.substr(file.size(), text.find('\n') - file.size()) : text;
  }

  TempDir dir;
};

TEST_F(Tasks, ABomLineEndsAndBlankLinesChangeNothing) {
  const auto records =
      read_records(dir.write("data.jsonl", "\xEF\xBB\xBF" + line(0) + "\r\n\r\n \t\n" + line(1) + "\r" + line(2)));
  ASSERT_EQ(records.size(), 3U);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(records[i].row, i);
    EXPECT_EQ(records[i].context, fmt::format("text {}", i));
  }
}

TEST_F(Tasks, AMalformedLineIsNamed) {
  const std::string good = line(0) + "\r\n\r\n";
  EXPECT_EQ(fault(good + R"({"input": "q)"), ":3: malformed JSON at byte 13: invalid string: missing closing quote");
  EXPECT_EQ(fault(good + "{\"input\": \"caf\xE9\"}"),
            ":3: malformed JSON at byte 16: invalid string: ill-formed UTF-8 byte");
  EXPECT_EQ(fault(good + "[1]"), ":3: expected a JSON object, found array");
  EXPECT_EQ(fault(good + R"({"input": "q", "answers": ["a"]})"), R"(:3: the record has no "context")");
  EXPECT_EQ(fault(R"({"input": 1})"), R"(:1: "input" must be a string, found number)");
  EXPECT_EQ(fault(R"({"input": "", "context": "", "answers": "a"})"), R"(:1: "answers" must be a list of strings)");
  EXPECT_EQ(fault(R"({"input": "", "context": "", "answers": []})"), R"(:1: "answers" is empty)");
  EXPECT_EQ(fault("\xFF\xFE{"), ": the file is UTF-16 or UTF-32; save it as UTF-8");
  EXPECT_EQ(fault("\n\n"), ": the file has no records");
}

TEST_F(Tasks, ValidationHoldsOutWholeContextsOfTheTrainingFile) {
  const auto tasks = sampler(write_task("a"));
  const TaskBatch training = tasks->draw(Split::training, {}).at(0);
  const TaskBatch validation = tasks->draw(Split::validation, {}).at(0);
  EXPECT_EQ(training.records.size(), 24U);
  EXPECT_EQ(validation.records.size(), 6U);
  std::set<std::string> trained_on;
  for (const Record* record : training.records) trained_on.insert(record->context);
  for (const Record* record : validation.records) EXPECT_FALSE(trained_on.contains(record->context));
  EXPECT_EQ(tasks->draw(Split::test, {}).at(0).records.at(0)->context, "text 99");
}

TEST_F(Tasks, ADrawDependsOnItsSeedAloneAndRepeatsNoRecord) {
  const auto tasks = sampler(write_task("a") + ", " + write_task("b"));
  std::set<std::pair<std::string, std::size_t>> seen;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Batch batch = tasks->draw(Split::training, {1, 5, seed});
    ASSERT_EQ(batch.size(), 1U);
    const std::vector<std::size_t> drawn = rows(batch[0]);
    EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 5U);
    EXPECT_EQ(rows(tasks->draw(Split::training, {1, 5, seed})[0]), drawn);
    for (const std::size_t row : drawn) seen.emplace(batch[0].task->name, row);
  }
  EXPECT_EQ(seen.size(), 48U);
}

TEST_F(Tasks, SubsetsNameTasksByFolderOrPath) {
  const std::string a = write_task("a");
  const auto tasks =
      sampler(a + ", " + write_task("b") + "/", "training_tasks_subset: [b]\ntest_tasks_subset: [" + a + "]");
  for (const auto& [split, name] : {std::pair(Split::training, "b"), {Split::validation, "b"}, {Split::test, "a"}}) {
    ASSERT_EQ(tasks->draw(split, {}).size(), 1U);
    EXPECT_EQ(tasks->draw(split, {})[0].task->name, name);
  }
}

TEST_F(Tasks, TaskYamlRefinesTheRulesOfTheRecordsDataset) {
  const std::string folder = write_task("a", R"(, "dataset": "gov_report")");
  dir.write("a/task.yaml", "template: '{x} {input}: {context}'\nmax_new_tokens: 7");
  const auto tasks = sampler(folder);
  const Task& task = *tasks->draw(Split::test, {}).at(0).task;
  EXPECT_EQ(task.metric, Metric::rouge_l);
  EXPECT_EQ(task.max_new_tokens, 7);
  EXPECT_EQ(task.prompt({.input = "{context}", .context = "{input}"}), "{x} {context}: {input}");
}

TEST_F(Tasks, ARecordThatItsMetricCannotScoreIsRefused) {
  const auto error = [&](const std::string& dataset) {
    return error_of([&] { sampler(write_task(dataset, R"(, "dataset": ")" + dataset + '"')); });
  };
  EXPECT_NE(error("trec").find("trec/train.jsonl: record 1 cannot be scored: classification needs"), std::string::npos);
  EXPECT_NE(error("passage_retrieval_en").find("record 1 cannot be scored: retrieval needs"), std::string::npos);
  EXPECT_NE(error("dureader").find("needs a Chinese word segmenter"), std::string::npos);
  dir.write("dureader/task.yaml", "metric: rouge_l");
  EXPECT_EQ(error("dureader"), "no error");
}

TEST_F(Tasks, SaysWhatToGiveInsteadOfABadTask) {
  const auto error = [](const std::string& tasks) { return unquoted(error_of([&] { sampler(tasks); })); };
  const std::string layout = "\n  a task is a folder that holds train.jsonl and test.jsonl";
  EXPECT_EQ(error("lb/hotpotqa"),
            "test.yaml:2: tasks[0]: 'lb/hotpotqa' names a LongBench task, and ladon does not fetch those" + layout +
                "\n  split LongBench's file into those two, and pass 'tasks=[FOLDER]'");
  EXPECT_EQ(error(write_task("a") + ", absent"), "test.yaml:2: tasks[1]: there is no folder 'absent'" + layout);
  EXPECT_EQ(error(dir.path()),
            "test.yaml:2: tasks[0]: the folder '" + dir.path().string() + "' has no train.jsonl" + layout);
  EXPECT_EQ(error(write_task("a") + ", " + write_task("other/a")), "test.yaml:2: tasks[1]: two tasks are named 'a'");
}

// The expected values are those of Python's difflib and str.lower.
TEST(Metrics, FollowPythonWhereTheVectorsDoNotReach) {
  std::string answer;
  for (int i = 0; i < 30; ++i) answer += fmt::format("x{} = f(y); ", i);
  EXPECT_DOUBLE_EQ(metrics::code_similarity("y = f(x); " + answer.substr(100, 150) + " = f(y); z", answer), 0.58);
  EXPECT_DOUBLE_EQ(metrics::code_similarity(" = f(y); = f(y);", answer), 0.0);
  EXPECT_DOUBLE_EQ(metrics::token_f1("ΟΔΟΣ İ", "οδος i\u0307"), 1);
}

}  // namespace
}  // namespace ladon::test
