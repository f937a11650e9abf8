#include <zip.h>

#include <set>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <ladon/files.h>
#include <ladon/memory/task.h>

#include "core/text/text.h"
#include "plugins/digest/digest.h"
#include "plugins/memory/tasks/metrics.h"
#include "plugins/memory/tasks/records.h"
#include "plugins/memory/tasks/zip.h"
#include "tests/plugins/hub/mock_server.h"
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

// Writes an archive without compression: empty members, and then data/last.jsonl with `content`.
void write_stored_zip(const std::string& file, std::string_view content, int members_before) {
  zip_t* zip = zip_open(file.c_str(), ZIP_CREATE, nullptr);
  const auto add = [&](const std::string& name, std::string_view bytes) {
    const zip_int64_t index = zip_file_add(zip, name.c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
    zip_set_file_compression(zip, static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
  };
  for (int i = 0; i < members_before; ++i) add(std::to_string(i), "");
  add("data/last.jsonl", content);
  ASSERT_EQ(zip_close(zip), 0);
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

  // LongBench's layout, unpacked and as data.zip, whose path it returns.
  std::string write_longbench() {
    const std::string text = dir.read(write_task("a") + "/train.jsonl");
    for (const char* name : {"dureader", "hotpotqa", "hotpotqa_e"})
      dir.write(fmt::format("lb/data/{}.jsonl", name), text);
    run_program({CMAKE_PROGRAM, "-E", "tar", "cf", "../data.zip", "--format=zip", "data"}, {dir.path() / "lb"});
    return dir.path() / "data.zip";
  }

  static std::set<std::string> contexts(const TaskSampler& tasks, Split split) {
    std::set<std::string> found;
    for (const TaskBatch& part : tasks.draw(split, {})) {
      for (const Record* record : part.records) found.insert(record->context);
    }
    return found;
  }

  static std::size_t count_contexts(const TaskSampler& tasks) {
    std::set<std::string> all;
    for (const Split split : {Split::train, Split::validation, Split::test}) all.merge(contexts(tasks, split));
    return all.size();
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
            ":3: byte 15 of the line, 0xE9, is not UTF-8; save the file as UTF-8");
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
  const TaskBatch training = tasks->draw(Split::train, {}).at(0);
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
    const Batch batch = tasks->draw(Split::train, {1, 5, seed});
    ASSERT_EQ(batch.size(), 1U);
    const std::vector<std::size_t> drawn = rows(batch[0]);
    EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 5U);
    EXPECT_EQ(rows(tasks->draw(Split::train, {1, 5, seed})[0]), drawn);
    for (const std::size_t row : drawn) seen.emplace(batch[0].task->name, row);
  }
  EXPECT_EQ(seen.size(), 48U);
}

TEST_F(Tasks, ADrawCanTakeWholeContexts) {
  const auto tasks = sampler(write_task("a"));
  std::set<std::string> seen;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const TaskBatch part = tasks->draw(Split::train, {.seed = seed, .contexts_per_task = 2}).at(0);
    std::set<std::string> drawn;
    for (const Record* record : part.records) drawn.insert(record->context);
    EXPECT_EQ(drawn.size(), 2U);
    EXPECT_EQ(part.records.size(), 2 * 24UL / contexts(*tasks, Split::train).size());
    seen.merge(drawn);
  }
  EXPECT_EQ(seen, contexts(*tasks, Split::train));
}

TEST_F(Tasks, SubsetsNameTasksByFolderOrPath) {
  const std::string a = write_task("a");
  const auto tasks =
      sampler(a + ", " + write_task("b") + "/", "training_tasks_subset: [b]\ntest_tasks_subset: [" + a + "]");
  for (const auto& [split, name] : {std::pair(Split::train, "b"), {Split::validation, "b"}, {Split::test, "a"}}) {
    ASSERT_EQ(tasks->draw(split, {}).size(), 1U);
    EXPECT_EQ(tasks->draw(split, {})[0].task->name, name);
  }
}

TEST_F(Tasks, TaskYamlRefinesTheRulesOfTheRecordsDataset) {
  const std::string folder = write_task("a", R"(, "dataset": "gov_report")");
  dir.write("a/task.yaml", "template: '{{x}} {input}: {context}'\nmax_new_tokens: 7");
  const auto tasks = sampler(folder);
  const Task& task = *tasks->draw(Split::test, {}).at(0).task;
  EXPECT_EQ(task.metric, Metric::rouge_l);
  EXPECT_EQ(task.max_new_tokens, 7);
  EXPECT_EQ(task.prompt({.input = "{context}", .context = "{input}"}), "{x} {context}: {input}");
}

TEST_F(Tasks, AnUnknownFieldInATemplateIsRefusedAndOtherBracesAreText) {
  const std::string folder = write_task("a");
  for (const std::string field : {"{inpt}", "{ input }", "{answers[0]}", "{input!r}", "{0}"}) {
    dir.write("a/task.yaml", "template: '{context} " + field + "'");
    EXPECT_NE(error_of([&] { sampler(folder); }).find("task.yaml:1: template: there is no field " + field),
              std::string::npos);
  }
  dir.write("a/task.yaml", R"(template: '{"a": {"b": {input}}} {} {...} {{context}}')");
  EXPECT_EQ(sampler(folder)->draw(Split::test, {}).at(0).task->prompt({.input = "i", .context = "c"}),
            R"({"a": {"b": i}} {} {...} {c})");

  const std::string templates = dir.write("prompts.json", R"({"hotpotqa": "{context} {question}"})");
  EXPECT_NE(error_of([&] {
              sampler("lb/hotpotqa", "longbench: {templates: " + templates + "}");
            }).find("there is no field {question}"),
            std::string::npos);
}

TEST_F(Tasks, ATaskFileUnderANearMissNameIsRefused) {
  const std::string folder = write_task("a");
  const auto error = [&](const std::string& name) {
    const std::filesystem::path file = dir.write("a/" + name, "max_new_tokens: 2");
    std::string message = error_of([&] { sampler(folder); });
    std::filesystem::remove(file);
    return message;
  };
  for (const std::string name : {"task.yml", "Task.YAML", "tasks.yaml", "taks.yaml", "task.yaml.txt", "task.json"}) {
    EXPECT_NE(error(name).find(name + " is not read; a task's settings are in task.yaml"), std::string::npos) << name;
  }
  for (const char* name : {"task.jsonl", "task.py", "task.txt", "test.yaml", "notes.yaml"})
    EXPECT_EQ(error(name), "no error");
}

TEST_F(Tasks, ARecordThatItsMetricCannotScoreIsRefused) {
  const auto error = [&](const std::string& dataset) {
    return error_of([&] { sampler(write_task(dataset, R"(, "dataset": ")" + dataset + '"')); });
  };
  EXPECT_NE(error("trec").find("trec/train.jsonl: record 1 cannot be scored: classification needs"), std::string::npos);
  EXPECT_NE(error("passage_retrieval_en").find("record 1 cannot be scored: retrieval needs"), std::string::npos);
  EXPECT_NE(error("dureader").find("needs a Chinese word segmenter"), std::string::npos);
  dir.write("dureader/task.yaml", "by_characters: true");
  EXPECT_EQ(error("dureader"), "no error");
}

TEST_F(Tasks, SaysWhatToGiveInsteadOfABadTask) {
  const auto error = [](const std::string& tasks) { return unquoted(error_of([&] { sampler(tasks); })); };
  const std::string layout = "\n  a task is a folder that holds train.jsonl and test.jsonl, or LongBench's lb/NAME";
  EXPECT_EQ(error("lb/hotpot_qa"),
            "test.yaml:2: tasks[0]: LongBench has no task 'hotpot_qa'\n  did you mean 'hotpotqa'?");
  EXPECT_EQ(error(write_task("a") + ", absent"), "test.yaml:2: tasks[1]: there is no folder 'absent'" + layout);
  EXPECT_EQ(error(dir.path()),
            "test.yaml:2: tasks[0]: the folder '" + dir.path().string() + "' has no train.jsonl" + layout);
  EXPECT_EQ(error(write_task("a") + ", " + write_task("other/a")), "test.yaml:2: tasks[1]: two tasks are named 'a'");
}

TEST_F(Tasks, LongBenchIsSplitThreeWaysByContextFromAFolderOrItsArchive) {
  const std::string archive = write_longbench();
  const auto tasks = sampler("lb/hotpotqa", "longbench: {path: " + archive + "}");
  EXPECT_EQ(contexts(*tasks, Split::train).size(), 6U);
  EXPECT_EQ(contexts(*tasks, Split::validation).size(), 1U);
  EXPECT_EQ(contexts(*tasks, Split::test).size(), 3U);
  EXPECT_EQ(count_contexts(*tasks), 10U);
  for (const std::string place : {dir.path(), dir.path() / "lb", dir.path() / "lb/data"}) {
    EXPECT_EQ(contexts(*sampler("lb/hotpotqa", "longbench: {path: " + place + "}"), Split::test),
              contexts(*tasks, Split::test));
  }

  const std::string templates = dir.write("prompts.json", R"({"hotpotqa": "${input} {context}"})");
  const auto whole =
      sampler("lb/hotpotqa_e", "longbench: {test_fraction: 1, path: " + archive + ", templates: " + templates + "}");
  EXPECT_EQ(contexts(*whole, Split::test).size(), 10U);
  EXPECT_EQ(whole->draw(Split::test, {}).at(0).task->prompt({.input = "a", .context = "b"}), "$a b");
  EXPECT_EQ(unquoted(error_of([&] { sampler("lb/qasper", "longbench: {path: " + archive + "}"); })),
            "test.yaml:2: tasks[0]: " + archive + " has no qasper.jsonl");
}

TEST_F(Tasks, ChineseIsRefusedOrScoredByCharacters) {
  const std::string longbench = "longbench: {path: " + write_longbench();
  EXPECT_NE(error_of([&] { sampler("lb/dureader", longbench + "}"); }).find("needs a Chinese word segmenter"),
            std::string::npos);
  const auto tasks = sampler("lb/dureader", longbench + ", chinese_by_characters: true}");
  EXPECT_NEAR(tasks->draw(Split::test, {}).at(0).task->score("北京，大学。", {.answers = {"南京大学"}}), 0.75, 1e-6);
}

TEST_F(Tasks, ADamagedArchiveNeverGivesOtherContent) {
  const std::string whole = read_file(write_longbench());
  const std::string expected = dir.read("lb/data/hotpotqa.jsonl");
  EXPECT_EQ(read_zip_member(dir.path() / "data.zip", "hotpotqa.jsonl"), expected);
  int refused = 0;
  for (std::size_t at = 0; at < whole.size(); at += 3) {
    std::string changed = whole;
    changed[at] = static_cast<char>(~changed[at]);
    for (const std::string& damaged : {changed, whole.substr(0, at)}) {
      try {
        EXPECT_EQ(read_zip_member(dir.write("damaged.zip", damaged), "hotpotqa.jsonl").value_or(expected), expected);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, std::ssize(whole) / 3);
}

TEST_F(Tasks, TheDamageToAnArchiveIsNamed) {
  const std::string archive = dir.path() / "data.zip";
  write_stored_zip(archive, "the content", /*members_before=*/0);
  const std::string whole = read_file(archive);
  const auto error = [&](const std::string& bytes) {
    return error_of([&] { read_zip_member(dir.write("data.zip", bytes), "last.jsonl"); });
  };
  const std::string start = "cannot read last.jsonl from " + archive + ": ";
  EXPECT_EQ(error(text::replace_all(whole, "the content", "The Content")), start + "CRC error");
  EXPECT_EQ(error("some text"), start + "it is cut short, or is not a zip archive");
  EXPECT_TRUE(error(whole.substr(0, whole.size() / 2)).starts_with(start));
}

TEST_F(Tasks, AZip64ArchiveIsRead) {
  const std::string archive = dir.path() / "data.zip";
  write_stored_zip(archive, "the content", /*members_before=*/1 << 16);  // More than a plain zip can count.
  ASSERT_NE(read_file(archive).find("PK\6\6"), std::string::npos) << "there is no zip64 end record";
  EXPECT_EQ(read_zip_member(archive, "last.jsonl"), "the content");
  EXPECT_EQ(read_zip_member(archive, "absent.jsonl"), std::nullopt);
}

TEST_F(Tasks, LongBenchIsDownloadedOnceAndThenWorksOffline) {
  const std::string archive = read_file(write_longbench());
  const MockServer hub([&](const MockServer::Request& request) -> MockServer::Reply {
    if (request.path != "/datasets/zai-org/LongBench/resolve/main/data.zip") return {404};
    return {200, "X-Repo-Commit: " + std::string(40, 'c') + "\r\nETag: \"" + sha256(archive) + "\"\r\n", archive};
  });
  const auto run = [&](const std::string& offline) {
    return run_ladon({"-cp", source_dir() / "cfgs", "-cn", "namm", "experiment=smoke", "task=longbench", "policy=full",
                      "baselines=none", "task_sampler.tasks=[lb/hotpotqa]", "eval_samples_batch_size=1"},
                     {dir.path() / "a",
                      {{"HF_ENDPOINT", hub.url()},
                       {"HF_HUB_CACHE", dir.path() / "hf"},
                       {"HF_HOME", dir.path() / "home"},
                       {"HF_TOKEN", ""},
                       {"HF_HUB_OFFLINE", offline},
                       {"no_proxy", "127.0.0.1"}}});
  };
  EXPECT_NE(run("1").err.find("data.zip of zai-org/LongBench is not in the cache"), std::string::npos);
  for (const char* offline : {"0", "1"}) {
    const RunResult result = run(offline);
    EXPECT_EQ(result.status, 0) << result.err;
  }
  EXPECT_EQ(std::ranges::count(hub.requests(), "GET", &MockServer::Request::method), 1);
  EXPECT_TRUE(dir.has("hf/datasets--zai-org--LongBench/blobs/" + sha256(archive)));
}

const std::string generated = R"(_target_: ladon.memory.GeneratedSampler, key: "{a|b|c}", value: "{1|2|3}{4|5|6}",
    fact: "{key}={value}", filler: "{{x}}{y|}", template: "{context} {input}=", fillers: 1)";

TEST_F(Tasks, GeneratedTextsHoldTheirAnswerAndNoneIsInTwoSplits) {
  const auto tasks = build<TaskSampler>("{" + generated + ", facts: 2}");
  EXPECT_EQ(count_contexts(*tasks), 256U + 64 + 200);
  std::set<std::size_t> places;
  const Batch test = tasks->draw(Split::test, {});
  for (const Record* record : test.at(0).records) {
    places.insert(record->context.find(record->input + "=" + record->answers.at(0)));
    EXPECT_EQ(record->context.find(record->input), record->context.rfind(record->input));
    EXPECT_NE(record->context.find("{x}"), std::string::npos);
  }
  EXPECT_EQ(places, (std::set<std::size_t>{0, 4, 5, 9, 10}));

  const auto error = [](const std::string& more) {
    return unquoted(error_of([&] { build<TaskSampler>("{" + generated + more + "}"); }));
  };
  EXPECT_EQ(error(", facts: 4"), "test.yaml:1: key: each fact needs its own: there are only 3");
  EXPECT_TRUE(error_of([] {
                build<TaskSampler>("{" + text::replace_all(generated, "{{x}}", "{key}") + "}");
              }).find("filler: there is no field {key}") != std::string::npos);
  EXPECT_TRUE(error(", facts: 1").ends_with("needs more different texts: there are only 108"));
}

TEST_F(Tasks, AMixtureDrawsFromEachOfItsSamplers) {
  const auto mixture = [&](const std::string& name) {
    return build<TaskSampler>("{_target_: ladon.memory.MixtureSampler, samplers: {made: {" + generated +
                              ", facts: 2, name: " + name +
                              "}, files: {_target_: ladon.memory.FolderSampler, tasks: [" + write_task("a") + "]}}}");
  };
  const auto tasks = mixture("b");
  std::set<std::string> names;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Batch batch = tasks->draw(Split::train, {1, 3, seed});
    ASSERT_EQ(batch.size(), 1U);
    EXPECT_EQ(batch[0].records.size(), 3U);
    names.insert(batch[0].task->name);
  }
  EXPECT_EQ(names, (std::set<std::string>{"a", "b"}));
  EXPECT_TRUE(unquoted(error_of([&] { mixture("a"); })).ends_with("two tasks are named 'a'"));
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
