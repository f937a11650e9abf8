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

TEST(Eval, ComprehensionsAgreeWithPython) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"sum([len(g) for g in [[1, 2], [3]]]), sum(2 ** i for i in range(4))", "[3, 15]"},
      {"[x if x % 2 else -x for x in range(7) if x if x != 3]", "[1, -2, -4, 5, -6]"},
      {"[x * y for x in (1, 2) if x for y in range(x + 1)]", "[0, 1, 0, 2, 4]"},
      {"[[x + y for y in range(2)] for x in range(2)]", "[[0, 1], [1, 2]]"},
      {"[[x for x in x] + [x] for x in ['ab']], [inf for inf in [1]], inf", "[[['a', 'b', 'ab']], [1], inf]"},
      {"[i * a + b for i, (a, b) in enumerate(zip([1, 2, 9], [3, 4]), 1)]", "[4, 8]"},
      {"[a for a, in [[1]]], [a for [a] in [[2]]], [a for (a) in [[3]]]", "[[1], [2], [[3]]]"},
      {"{k: v * 2 for k, v in {'a': 1, 'b': 0}.items() if v}, {i % 2: i for i in range(3)}",
       "[{'a': 2}, {0: 2, 1: 1}]"},
      {"dict((k, 1) for k in reversed('ab')), [list(d.keys()) + list(d.values()) for d in [{1: 2}]]",
       "[{'b': 1, 'a': 1}, [[1, 2]]]"},
      {"sorted({x % 3 for x in [5, 2, 3]}), len({1, 1.0, True, None, (1, 2), (1.0, 2)}), 2 in {1, 2}",
       "[[0, 2], 3, True]"},
      {"sum(x for x in set([1, 1, 2])), sum((x for x in [1]), 10), [y for y in (x + 1 for x in [1])]", "[3, 11, [2]]"},
      {"any(1 / x for x in [1, 0]), all(1 / x < 0 for x in [1, 0]), any(x for x in []), all(x for x in [])",
       "[True, False, False, True]"},
      {"'x'.join(str(n) for n in [64, 128])", "'64x128'"},
  };
  for (const auto& [source, answer] : cases) EXPECT_EQ(run(source), answer) << source;
}

TEST(Eval, RefusesBadComprehensions) {
  EXPECT_EQ(fault("[x for x in [1]] + [x]"), "the name 'x' is not available");
  EXPECT_EQ(fault("[y for x in []]"), "the name 'y' is not available");
  EXPECT_EQ(fault("[a for a, b in [[1, 2, 3]]]"), "expected 2 values to unpack, found 3");
  EXPECT_EQ(fault("[1 for None in [1]]"), "expected the name of a variable at position 8, found 'N'");
  EXPECT_EQ(fault("[x for x in 3]"), "expected a list, found the integer 3");
  EXPECT_EQ(fault("sum(x for x in [1], 2)"), "expected ')' at position 19, found ','");
  EXPECT_EQ(fault("len(x for x in [1])"), "a generator cannot stand here");
  for (const char* ordered : {"{x for x in [1]}", "list({2, 1})", "[x for x in set('ab')]", "{1} == {1}"})
    EXPECT_EQ(fault(ordered), "a set has no order, so it cannot stand here") << ordered;
}

TEST(Eval, ComprehensionsStayWithinLimits) {
  for (const char* endless : {"[0 for r in [range(999)] for a in r for b in r for c in r if False]",
                              "[0 for big in [['a' * 999] * 999] for i in range(9999) if 1 in big]",
                              "[s[0] for s in ['a' * 999999] for i in range(99999)]",
                              "len({(i, 'a' * 99) for i in range(9999)})", "('a' * 999999).join('b' * 9999)"}) {
    EXPECT_EQ(fault(endless), "expressions expand to more than 32 MiB, which is ladon's limit") << endless;
  }
  std::string clauses = "[x for x in [1]";
  for (int i = 0; i < 9999; ++i) clauses += " for x in [x]";
  EXPECT_EQ(fault(clauses + "]"), "expressions are nested more than 64 deep, which is ladon's limit");
  EXPECT_EQ(run("sum(xs[i] for xs in [list(range(9999))] for i in range(9999))"), "49985001");
}

TEST(Eval, ReachesNothingButItsOwnText) {
  EXPECT_EQ(fault("__import__('os')"), "the name '__import__' is not available");
  EXPECT_EQ(fault("open('file')"), "the name 'open' is not available");
  EXPECT_EQ(fault("math.__loader__"), "the name 'math.__loader__' is not available");
  EXPECT_EQ(fault("().__class__"), "the name '.__class__' is not available");
  EXPECT_EQ(fault("[x.__class__ for x in [1]]"), "the name '.__class__' is not available");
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
