#include "core/sweep/report/yaml_cache.h"

#include <array>
#include <random>

#include <gtest/gtest.h>

#include <ladon/error.h>
#include <ladon/formats.h>

#include "tests/support/support.h"

namespace ladon::test {
namespace {

/// Text that looks like the structure of YAML, also where the writer folds it.
std::string misleading_text(std::mt19937& random) {
  constexpr auto pieces =
      std::to_array<const char*>({"a", "key", ": ", ":",    "- ",  "-", "? ", "\n", "\n\n", " ", "  ", "#",
                                  "'", "\"",  "1",  "null", "---", "{", ",",  "[",  "/",    "é", "\t"});
  std::string text;
  for (auto count = random() % 8 == 0 ? random() % 120 : random() % 4; count > 0; --count)
    text += pieces[random() % pieces.size()];
  return text;
}

Value misleading_tree(std::mt19937& random, int depth) {
  const auto kind = depth == 0 ? 0 : depth > 4 ? 3 + random() % 3 : random() % 6;
  if (kind > 2) return kind == 3 ? Value(random() % 3) : kind == 4 ? Value() : misleading_text(random);
  Map map;
  List list;
  for (auto count = random() % 5; count > 0; --count) {
    list.push_back(misleading_tree(random, depth + 1));
    map.set(random() % 3 == 0   ? Value(misleading_text(random))
            : random() % 4 == 0 ? Value(count)
                                : "k" + std::to_string(count),
            list.back());
  }
  return kind == 2 ? Value(list) : map;
}

TEST(YamlCache, GivesWhatLoadGives) {
  const TempDir folder;
  YamlCache cache;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  for (int i = 0; i < 500; ++i) {
    const std::string text = to_yaml(misleading_tree(random, 0));
    const auto file = folder.write("job.yaml", text);
    ASSERT_EQ(to_yaml(cache.load(file)), to_yaml(load(file))) << text;
  }
}

TEST(YamlCache, SharesWhatFilesHaveInCommon) {
  const TempDir folder;
  YamlCache cache;
  const Value one = cache.load(folder.write("1.yaml", "top:\n  same:\n    a:\n    - 1\n  own: 1\n"));
  const Value other = cache.load(folder.write("2.yaml", "top:\n  same:\n    a:\n    - 1\n  own: 2\n"));
  EXPECT_EQ(&one.map().find("top")->map().find("same")->map(), &other.map().find("top")->map().find("same")->map());
}

TEST(YamlCache, ReadsAFileThatSomeoneHasEdited) {
  const TempDir folder;
  YamlCache cache;
  for (const char* text :
       {"", "a: 1\r\nb:\r\n  c: 2\r\n", "\xEF\xBB\xBF# note\na:\n# note\n  b: 1\n", "a: &x 1\nb: *x\n", "a: [1,\n2]\n",
        "a:\n\nb: 1", "a:\n  text\n", "a:\n  {b: 1}\n", "a:\n  [1]\n", "a: b #c\nd: 1e3\ne: '07'\n", "a: b\n  c\n",
        "---\na:\n    b: 1\n", "a:\n  <<: {b: 1}\n  b: 2\n"}) {
    const auto file = folder.write("job.yaml", text);
    EXPECT_EQ(cache.load(file), load(file)) << text;
  }
  EXPECT_THROW(cache.load(folder.write("job.yaml", "a: 1\nb: 'open\n")), ConfigError);
  EXPECT_THROW(cache.load(folder.write("job.yaml", "a: 1\na: 2\n")), ConfigError);
}

}  // namespace
}  // namespace ladon::test
