// Large input composes, and input past a limit is refused in bounded memory. bench/ has the times.

#include <gtest/gtest.h>

#include "tests/support/support.h"

namespace ladon {
namespace {

using std::to_string;

std::string repeat(int count, const std::function<std::string(int)>& piece) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece(i);
  return text;
}

std::string repeat(int count, const std::string& piece) {
  return repeat(count, [&](int) { return piece; });
}

/// k0: ${k1}, k1: ${k2}, and so on to a number.
std::string chain(int length) {
  return repeat(length, [](int i) { return "k" + to_string(i) + ": ${k" + to_string(i + 1) + "}\n"; }) + "k" +
         to_string(length) + ": 7\n";
}

class Limits : public testing::Test {
 protected:
  test::RunResult print(const std::string& name, const std::string& text, std::vector<std::string> args = {}) const {
    if (!text.empty()) tree.write(name, text);
    args.insert(args.end(), {"-cp", ".", "-cn", name, "--cfg", "job", "--resolve"});
    return test::run_ladon(args, {tree.path()});
  }

  void expect_refusal(const std::string& name, const std::string& text, const std::string& reason,
                      const std::vector<std::string>& args = {}) const {
    const test::RunResult result = print(name, text, args);
    EXPECT_EQ(result.status, 2);
    EXPECT_NE(result.err.find(reason + ", which is ladon's limit"), std::string::npos) << result.err.substr(0, 500);
    EXPECT_LT(result.err.size(), 1000);
#ifndef __SANITIZE_ADDRESS__
    EXPECT_LT(result.peak_kilobytes, 256 * 1000);
#endif
  }

  test::TempDir tree;
};

TEST_F(Limits, TwoHundredThousandKeysCompose) {
  const std::string text = repeat(200'000, [](int i) { return "k" + to_string(i) + ": " + to_string(i) + "\n"; });
  EXPECT_TRUE(print("c.yaml", text).out == text);
}

TEST_F(Limits, FiveThousandFilesCompose) {
  const auto line = [](int i) { return "k" + to_string(i) + ": 1\n"; };
  for (int i = 0; i < 5000; ++i) tree.write("f" + to_string(i) + ".yaml", line(i));
  EXPECT_TRUE(print("c.yaml", "defaults:\n" + repeat(5000, [](int i) { return "- f" + to_string(i) + "\n"; })).out ==
              repeat(5000, line));
}

TEST_F(Limits, AHundredLevelsAndTwoHundredReferencesResolve) {
  EXPECT_TRUE(print("c.yaml", "n: 7\nk: " + repeat(100, "{k: ") + "'${n}'" + repeat(100, "}"))
                  .out.ends_with(std::string(200, ' ') + "k: 7\n"));
  EXPECT_EQ(print("c.yaml", chain(200)).out, repeat(201, [](int i) { return "k" + to_string(i) + ": 7\n"; }));
}

TEST_F(Limits, DeepNestingIsRefusedInEveryFormat) {
  const std::string reason = "are nested more than 256 deep";
  for (const int depth : {300, 5'000'000}) {
    expect_refusal("c.yaml", "k: " + std::string(depth, '[') + std::string(depth, ']'), reason);
    expect_refusal("c.yaml", "k:\n" + repeat(depth, "- ") + "1", reason);
    expect_refusal("c.json", std::string(depth, '['), reason);
    expect_refusal("c.xml", repeat(depth, "<a>"), reason);
    expect_refusal("c.ini", "[" + repeat(depth, "a.") + "a]", reason);
    expect_refusal("c.yaml", "k: " + repeat(depth, "${") + "a" + std::string(depth, '}'), reason);
    expect_refusal("c.yaml", "# @package " + repeat(depth, "a.") + "a\nk: 1", reason);
  }
  expect_refusal("c.yaml", "k: 1", reason, {"k=" + std::string(50'000, '[')});
  expect_refusal("c.yaml", "k: 1", reason, {"+" + repeat(50'000, "a.") + "a=1"});
}

TEST_F(Limits, ExpansionIsRefused) {
  const auto doubling = [](const std::string& first,
                           const std::function<std::string(const std::string&, const std::string&)>& next) {
    return first + repeat(60, [&](int i) { return next("a" + to_string(i + 1), "a" + to_string(i)); });
  };
  expect_refusal("c.yaml",
                 doubling("a0: &a0 [x]\n",
                          [](const auto& key, const auto& last) {
                            return key + ": &" + key + " [*" + last + ", *" + last + "]\n";
                          }),
                 "aliases expand to more than 32 MiB");
  expect_refusal(
      "c.yaml",
      doubling("a0: x\n", [](const auto& key, const auto& last) { return key + ": ${" + last + "}${" + last + "}\n"; }),
      "interpolations expand to more than 32 MiB");
  expect_refusal(
      "c.yaml",
      doubling("a0: [x]\n",
               [](const auto& key, const auto& last) { return key + ": ['${" + last + "}', '${" + last + "}']\n"; }),
      "interpolations expand to more than 32 MiB");
  expect_refusal("c.yaml", chain(5000), "interpolations are nested more than 512 deep");
}

TEST_F(Limits, EndlessDefaultsAreRefused) {
  for (int i = 0; i < 200; ++i) tree.write("deep" + to_string(i) + ".yaml", "defaults: [deep" + to_string(i + 1) + "]");
  expect_refusal("deep0.yaml", "", "defaults lists are nested more than 128 deep");
  for (int i = 0; i < 40; ++i)
    tree.write("wide" + to_string(i) + ".yaml", "defaults: [" + repeat(2, "wide" + to_string(i + 1) + ", ") + "]");
  tree.write("wide40.yaml", "k: 1");
  expect_refusal("wide0.yaml", "", "the defaults lists include more than 100000 configs");
}

TEST_F(Limits, AHugeFileIsRefused) {
  std::filesystem::resize_file(tree.write("c.yaml", ""), std::uintmax_t{1} << 30);
  expect_refusal("c.yaml", "", "the file is larger than 64 MiB");
}

}  // namespace
}  // namespace ladon
