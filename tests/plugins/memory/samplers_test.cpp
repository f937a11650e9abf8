// The shipped needle and tracking tasks, their metric, and plain text as a task.

#include <algorithm>
#include <set>

#include <gtest/gtest.h>

#include <ladon/memory/task.h>

#include "core/text/text.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

std::shared_ptr<memory::TaskSampler> shipped_sampler(const std::string& name, const Arguments& changes) {
  return plugins().instantiate<memory::TaskSampler>(Config(load(source_dir() / "cfgs/task" / (name + ".yaml"))),
                                                    changes);
}

TEST(Substring, LooksForOneAnswerOrForAllIgnoringCase) {
  memory::Task task{.metric = memory::Metric::substring};
  const memory::Record record{.answers = {"Zoë", "41", "", "Ben"}};
  EXPECT_EQ(task.score("it was ZOË.", record), 1);
  EXPECT_EQ(task.score("Zoe", record), 0);
  task.metric = memory::Metric::all_substrings;
  EXPECT_EQ(task.score("ben, 1410", record), 0.5);
}

TEST(Needles, TheAnswersAreAllTheValuesOfTheAskedKeysAtAnyDepth) {
  const auto sampler = shipped_sampler("needles", {{"keys", 3}, {"values", 2}, {"asked", 2}});
  const memory::TaskBatch test = sampler->draw(memory::Split::test, {}).at(0);
  std::set<std::size_t> tenths;
  for (const memory::Record* record : test.records) {
    const std::vector<std::string> keys = text::split(text::replace_all(record->input, " and ", "|"), '|');
    ASSERT_EQ(keys.size(), 2U);
    ASSERT_EQ(record->answers.size(), 4U);
    for (std::size_t i = 0; i < 4; ++i) {
      const std::size_t place = record->context.find("for the " + keys[i / 2] + " is " + record->answers[i] + ".");
      ASSERT_NE(place, std::string::npos);
      tenths.insert(10 * place / record->context.size());
    }
    EXPECT_EQ(std::ranges::count(record->context, '.'), 70 + 6);
    EXPECT_EQ(test.task->score(record->answers[0] + "\n" + record->answers[3], *record), 0.5);
  }
  EXPECT_EQ(tenths.size(), 10U);
  EXPECT_FALSE(test.task->chat_template);
  EXPECT_NE(error_of([] { shipped_sampler("needles", {{"asked", 2}}); }).find("must be at most keys, which is 1"),
            std::string::npos);
}

TEST(Tracking, EachNameTakesTheNumberFromAnEarlierOne) {
  const auto sampler = shipped_sampler("tracking", {{"chains", 2}});
  const memory::TaskBatch test = sampler->draw(memory::Split::test, {}).at(0);
  for (const memory::Record* record : test.records) {
    const std::vector<std::string>& names = record->answers;
    ASSERT_EQ(names.size(), 4U);
    std::size_t place = record->context.find(names[0] + " wrote down the number " + record->input + ".");
    for (std::size_t hop = 1; hop < 4; ++hop) {
      place = record->context.find(names[hop] + " copied the number from " + names[hop - 1] + ".", place);
    }
    EXPECT_NE(place, std::string::npos) << record->context;
    EXPECT_EQ(std::ranges::count(record->context, '.'), 90 + 8);
  }
}

TEST(Text, IsCutAtWhiteSpaceHoweverItWasSaved) {
  const TempDir dir;
  const auto passages = [&](const std::string& content) {
    const List files{dir.write("book.txt", content).string()};
    const auto sampler = shipped_sampler("text", {{"files", files}, {"characters", 16}, {"test_fraction", 1}});
    const memory::TaskBatch test = sampler->draw(memory::Split::test, {}).at(0);
    std::vector<std::string> all;
    for (const memory::Record* record : test.records) all.push_back(record->context);
    return all;
  };
  const std::vector<std::string> expected{"één twee\ndrie", "vier vijf zes", "zevenachtnegenti"};
  EXPECT_EQ(passages("één twee\ndrie vier vijf zes zevenachtnegentien"), expected);
  EXPECT_EQ(passages("\xEF\xBB\xBFéén twee\r\ndrie vier vijf zes zevenachtnegentien\r\n\r\n"), expected);
  EXPECT_NE(error_of([&] { passages("short"); }).find("has 5 characters"), std::string::npos);
  EXPECT_NE(error_of([&] { passages("caf\xE9 au lait"); }).find("UTF-8"), std::string::npos);
}

}  // namespace
}  // namespace ladon::test
