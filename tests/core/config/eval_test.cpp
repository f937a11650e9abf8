#include "core/config/eval/eval.h"

#include <gtest/gtest.h>

#include "core/config/python/spelling.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

std::string run(std::string_view source) {
  limits::Budget budget("expressions");
  return python::repr(eval::evaluate(source, budget));
}

std::string fault(std::string_view source) {
  const std::string message = test::error_of([&] { run(source); });
  return message.substr(0, message.find('\n'));
}

// The answers are those of Python 3.11, with tuples as lists.
TEST(Eval, AgreesWithPython) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"1 + 2 * 3 ** 2", "19"},
      {"-7 // 2, -7 % 3, 7 % -3, -7.5 // 2, -7.5 % 2", "[-4, 2, -2, -4.0, 0.5]"},
      {"2 ** -1, -2 ** 2, 2 ** 3 ** 2, 7 / 2, 6 / 2", "[0.5, -4, 512, 3.5, 3.0]"},
      {"10 ** 20 + 1, -2 ** 63 // -1, 2 ** 64 % 1000", "[100000000000000000001, 9223372036854775808, 616]"},
      {"1 << 70 >> 68, -5 >> 1, ~5, 6 & 3 | 8 ^ 1, -6 & 7", "[4, -3, -6, 11, 2]"},
      {"0x1F + 0b11 + 0o7 + 1_000, 1e3, .5, 5.", "[1041, 1000.0, 0.5, 5.0]"},
      {"True + True, True & False, not 0, not [0]", "[2, False, True, False]"},
      {"1 < 2 <= 2 != 3, 1 > 2 < 1 / 0, 'a' < 'b', [1, 2] < [1, 3]", "[True, False, True, True]"},
      {"2 ** 53 + 1 > 2.0 ** 53, 1 == 1.0 == True", "[True, True]"},
      {"0 or '' or 'x', 1 and 0 and 1 / 0, None is None, 1 is not None", "['x', 0, True, True]"},
      {"1 / 0 if False else 2 if [] else 3", "3"},
      {"2 in [1, 2], 'b' not in 'abc', 'k' in {'k': 1}", "[True, False, True]"},
      {"[1] * 2 + [2], 'ab' * 2 + 'c' 'd', 3 * []", "[[1, 1, 2], 'ababcd', []]"},
      {"[1, 2, 3][-1], 'héllo'[1], {'a': [5]}['a'][0]", "[3, 'é', 5]"},
      {"[1, 2, 3, 4][1:], [1, 2, 3, 4][::-2], 'hello'[-3:-1], [1][5:]", "[[2, 3, 4], [4, 2], 'll', []]"},
      {"int(-2.7), int(' 12 '), float('1e-3'), str(1.0), bool('')", "[-2, 12, 0.001, '1.0', False]"},
      {"round(2.5), round(3.5), round(2.675, 2), round(1250, -2), round(1250.5, -2)", "[2, 4, 2.67, 1200, 1300.0]"},
      {"abs(-3), min(2, 1.5), max([1, 3]), sum([1, 2], 0.5), len('né')", "[3, 1.5, 3, 3.5, 2]"},
      {"sorted([3, 1, 2]), list(range(5, 0, -2)), any([0, 1]), all([]), pow(2, 5)",
       "[[1, 2, 3], [5, 3, 1], True, True, 32]"},
      {"math.ceil(2.1), math.floor(-2.1), math.sqrt(16), math.log2(8), math.prod([2, 3])", "[3, -3, 4.0, 3.0, 6]"},
      {R"py('a\tb\x41\u00e9\d')py", R"py('a\tbAé\\d')py"},
  };
  for (const auto& [source, answer] : cases) EXPECT_EQ(run(source), answer) << source;
}

TEST(Eval, ReachesNothingButItsOwnText) {
  EXPECT_EQ(fault("__import__('os')"), "the name '__import__' is not available");
  EXPECT_EQ(fault("open('file')"), "the name 'open' is not available");
  EXPECT_EQ(fault("math.__loader__"), "the name 'math.__loader__' is not available");
  EXPECT_EQ(fault("().__class__"), "expected an operator or the end at position 3, found '.'");
  EXPECT_EQ(fault("[1 for x in [1]]"), "expected ']' at position 4, found 'f'");
}

TEST(Eval, RefusesWhatPythonRefuses) {
  EXPECT_EQ(fault("1 // 0"), "division by zero");
  EXPECT_EQ(fault("'a' + 1"), "'+' does not apply to the string 'a' and the integer 1");
  EXPECT_EQ(fault("[1][1]"), "the index 1 is out of range for length 1");
  EXPECT_EQ(fault("None < 1"), "cannot order null and the integer 1");
  EXPECT_EQ(fault("int('1.5')"), "cannot convert the string '1.5' to an integer");
  EXPECT_EQ(fault("math.sqrt(-1)"), "the function has no finite value at -1");
  EXPECT_EQ(fault("len(1, 2)"), "len() does not take 2 arguments");
}

TEST(Eval, StaysWithinLimits) {
  EXPECT_EQ(fault("9 ** 9 ** 9"), "the result has more than 4300 digits");
  EXPECT_EQ(fault("1 << 10 ** 12"), "the result has more than 4300 digits");
  for (const char* huge : {"'a' * 10 ** 12", "[[0] * 9999] * 9999", "range(10 ** 12)"}) {
    EXPECT_EQ(fault(huge), "expressions expand to more than 32 MiB, which is ladon's limit");
  }
  EXPECT_EQ(fault(std::string(9999, '(')), "expressions are nested more than 64 deep, which is ladon's limit");
  EXPECT_EQ(fault(std::string(9999, '-')), "expressions are nested more than 64 deep, which is ladon's limit");
}

}  // namespace
}  // namespace ladon
