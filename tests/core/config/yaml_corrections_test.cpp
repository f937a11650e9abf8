// One test for each correction of yaml-cpp. Each expects what PyYAML does.

#include "core/config/formats/yaml_corrections.h"

#include <gtest/gtest.h>

#include <ladon/formats.h>

#include "tests/support/support.h"

namespace ladon {
namespace {

/// The first line of the error.
std::string refusal(const std::string& text) {
  const std::string error = test::error_of([&] { parse_yaml(text, "c.yaml"); });
  return error.substr(0, error.find('\n'));
}

TEST(YamlCorrections, RefuseControlCharacters) {
  EXPECT_EQ(refusal("a: 1\nb: x\x01y\n"), "c.yaml:2: YAML does not allow the character U+0001");
  EXPECT_EQ(refusal("# \u009F\n"), "c.yaml:1: YAML does not allow the character U+009F");
  EXPECT_EQ(parse_yaml("a: \"\\x01\""), (Map{{"a", "\x01"}}));
}

TEST(YamlCorrections, RefuseEndlessBracketsBeforeParsing) {
  // The parser would stop at the first line, so this message shows that it has not run.
  EXPECT_TRUE(refusal("a: b: c\nd: " + std::string(257, '[')).starts_with("c.yaml:2: lists and maps"));
  EXPECT_EQ(parse_yaml("'" + std::string(5'000, '[') + "'"), std::string(5'000, '['));
}

TEST(YamlCorrections, RefuseEndlessDashesBeforeReadingOn) {
  std::string dashes;
  for (int level = 0; level < 257; ++level) dashes += "- ";
  EXPECT_TRUE(refusal(dashes + "\n'never closed").starts_with("c.yaml:1: lists and maps"));
  EXPECT_EQ(refusal(dashes.substr(2) + "1"), "no error");
}

TEST(YamlCorrections, NoticeAnUnclosedQuoteBeforeBlankLines) {
  EXPECT_EQ(refusal("a: 'open\n"), "c.yaml:1: this quote is never closed");
  EXPECT_EQ(refusal("a: \"open\n\n  "), "c.yaml:1: this quote is never closed");
  EXPECT_EQ(parse_yaml("a: |+\n  kept\n\n"), (Map{{"a", "kept\n\n"}}));
}

TEST(YamlCorrections, RefuseTabsInTheIndentation) {
  EXPECT_EQ(refusal("a:\n\tb\n"), "c.yaml:2: this line is indented with a tab");
  EXPECT_EQ(refusal("a:\n  \tb: 1\n"), "c.yaml:2: this line is indented with a tab");
  EXPECT_EQ(refusal("a: b\n \tc\n"), "c.yaml:2: this line is indented with a tab");
  EXPECT_EQ(parse_yaml("a: 'b\tc'"), (Map{{"a", "b\tc"}}));
  EXPECT_EQ(parse_yaml("['a\n\tb', c]"), (List{"a b", "c"}));
}

TEST(YamlCorrections, RefuseALastLineWithoutAColon) {
  EXPECT_EQ(refusal("a: 1\nrate 0.1"), "c.yaml:2: expected 'KEY: VALUE', found a line without ': '");
  EXPECT_EQ(parse_yaml("? a\nb: {c}\nd:"), (Map{{"a", nullptr}, {"b", Map{{"c", nullptr}}}, {"d", nullptr}}));
}

TEST(YamlCorrections, WriteTheLatin1EscapesInUtf8) { EXPECT_EQ(parse_yaml(R"("é\_\Né")"), "é\u00A0\u0085é"); }

TEST(YamlCorrections, KeepBlankLinesBeforeAClosingQuote) {
  EXPECT_EQ(parse_yaml("- 'it''s\n\n\n  '\n- &a \"\\n\n\n\n  \"\n- '\n\n  '\n"), (List{"it's\n\n", "\n\n\n", "\n"}));
  EXPECT_EQ(parse_yaml("\"a\\\n\n\n\n\""), "a\n\n\n");
}

TEST(YamlCorrections, RefuseALastLineThatLooksLikeADirective) {
  EXPECT_EQ(refusal("a: 1\n%b: 2\n"), "c.yaml:2: a line cannot start with '%'");
  EXPECT_EQ(refusal("a: 1\n%b 2\n---\n"), "c.yaml:2: a line cannot start with '%'");
  EXPECT_EQ(refusal("%YAML 1.1\na: 1\n"), "c.yaml:1: a line cannot start with '%'");
  EXPECT_EQ(refusal("%YAML 1,1\n---\n"), "c.yaml:1: expected a version such as 1.1 after %YAML");
  EXPECT_EQ(parse_yaml("%YAML 1.1\n---\na: 1\n"), (Map{{"a", 1}}));
}

TEST(YamlCorrections, RefuseANullAfterTheDocument) {
  EXPECT_EQ(refusal("{a: 1}\n~\n"), "c.yaml:2: this does not line up with the entries before it");
}

TEST(YamlCorrections, RefuseAnEmptyFlowEntry) {
  for (const char* text : {"a: [64,,128]", "a: [, 1]", "a: [1, ,]", "a: {b: 1,, c: 2}"})
    EXPECT_EQ(refusal(text), "c.yaml:1: expected an entry before this ','") << text;
  EXPECT_EQ(parse_yaml("[1, ',,', &a , ~,] # ,,"), (List{1, ",,", nullptr, nullptr}));
}

TEST(YamlCorrections, NeedNoSpaceAfterAnIndicatorBetweenBrackets) {
  EXPECT_EQ(parse_yaml("{a:[1],b:{c:d},?e: 2}"), (Map{{"a", List{1}}, {"b", Map{{"c:d", nullptr}}}, {"e", 2}}));
  EXPECT_EQ(parse_yaml("a: b:[1] {c:[2]}\nd: '{e:[3]}'"), (Map{{"a", "b:[1] {c:[2]}"}, {"d", "{e:[3]}"}}));
}

TEST(YamlCorrections, RefuseAMisplacedIndicatorBetweenBrackets) {
  EXPECT_EQ(refusal("a: [::1]"), "c.yaml:1: found a ':' where no key can start");
  EXPECT_EQ(refusal("a: [&b ? c]"), "c.yaml:1: found a '?' where no key can start");
  EXPECT_EQ(test::error_of([] { parse_yaml("a: [1, 2\nb: 3\n", "c.yaml"); }),
            "c.yaml:2: found a ':' where no key can start\n"
            "  2 | b: 3\n"
            "    |  ^\n"
            "  a ',' may be missing before this line, or the '[' in line 1 is never closed");
}

TEST(YamlCorrections, NameABracketThatIsNeverClosed) {
  EXPECT_EQ(refusal("a: [1,\n  2\n"), "c.yaml:1: this '[' is never closed");
  EXPECT_EQ(refusal("a: {\n...\n}"), "c.yaml:1: this '{' is never closed");
}

TEST(YamlCorrections, FindAFlowKeyWhoseEntryEndsOnALaterLine) {
  EXPECT_EQ(parse_yaml("{a\n b, 'c'\n}"), (Map{{"a b", nullptr}, {"c", nullptr}}));
}

TEST(YamlCorrections, EndANameAtAColon) {
  EXPECT_EQ(parse_yaml("a: &m loss\n*m: 0.5\nb: {*m:1}\nc: &n:d"),
            (Map{{"a", "loss"}, {"loss", 0.5}, {"b", Map{{"loss", 1}}}, {"c", ":d"}}));
  EXPECT_EQ(refusal("a: &b.c 1"), "c.yaml:1: '&b.c' is not a valid anchor");
  EXPECT_EQ(refusal("a: *.txt"), "c.yaml:1: '*.txt' is not a valid alias");
}

TEST(YamlCorrections, ReadTagsAsPyYamlDoes) {
  EXPECT_EQ(parse_yaml("[! 12, ! [1], !!str 3]"), (List{12, List{1}, "3"}));
  EXPECT_EQ(parse_yaml("!!omap [a: 1, b: 2]"), (List{List{"a", 1}, List{"b", 2}}));
  EXPECT_EQ(refusal("[!!str, a]"), "c.yaml:1: '!!str,' is not a valid tag");
}

TEST(YamlCorrections, RefuseAnEscapedSingleQuote) {
  EXPECT_EQ(refusal(R"("it\'s")"), "c.yaml:1: this is no escape that YAML knows");
  EXPECT_EQ(parse_yaml(R"(["\\'", '\'''])"), (List{"\\'", "\\'"}));
}

TEST(YamlCorrections, MeasureIndentationFromTheParentAndNotFromAnAnchor) {
  EXPECT_EQ(parse_yaml("- &a |\n  text\n- !!str one\n  two\n- *a"), (List{"text\n", "one two", "text\n"}));
}

TEST(YamlCorrections, FoldAndChompBlockScalars) {
  EXPECT_EQ(parse_yaml("- >+\n  a\n  b\n\n   c\n\n- |+\n\n- >\n\n  d\n\n  e\n- |2-\n    f\n- |\n  g\n   "),
            (List{"a b\n\n c\n\n", "\n", "\nd\ne\n", "  f", "g\n "}));
  EXPECT_EQ(refusal("a: |# b\n  c"),
            "c.yaml:1: this character starts a block of text, which must begin on the next line");
}

TEST(YamlCorrections, FindABlockScalarBelowItsDash) { EXPECT_EQ(parse_yaml("-\n|\n a\n- b"), (List{"a\n", "b"})); }

TEST(YamlCorrections, CheckTheEndOfADocument) {
  EXPECT_EQ(refusal("# nothing\n...\n"), "c.yaml:2: no document ends here");
  EXPECT_EQ(refusal("!unknown\n"), "c.yaml:1: the tag '!unknown' is not supported here");
}

TEST(YamlCorrections, ShortenCommentsAndPlainScalarsForTheParser) {
  const SourcePtr source = decode_source("# head\nname: two words  # why\nitems: [12, 'quoted', &a kept, -1]\n", "c");
  EXPECT_EQ(correct_yaml(source).text, "#\nn: t  #\ni: [1, 'quoted', &a kept, -1]\n");
  EXPECT_EQ(read_yaml(source), (Map{{"name", "two words"}, {"items", List{12, "quoted", "kept", -1}}}));
}

TEST(YamlCorrections, LoseNothingByShortening) {
  EXPECT_EQ(parse_yaml("first: &a\n  inner: null\n  n: a#b\nlines: one\n  two\nlast: {key:, lone}"),
            (Map{{"first", Map{{"inner", nullptr}, {"n", "a#b"}}},
                 {"lines", "one two"},
                 {"last", Map{{"key", nullptr}, {"lone", nullptr}}}}));
  EXPECT_EQ(parse_yaml("a: '# text'\nb: |\n  # text\n"), (Map{{"a", "# text"}, {"b", "# text\n"}}));
  EXPECT_EQ(parse_yaml("key: [alpha, beta]  # note").map().find("key")->list()[1].origin().column, 14);
  EXPECT_TRUE(refusal("key: one # note\n  two\n").starts_with("c.yaml:2: "));
  EXPECT_TRUE(refusal("key: @value\n").starts_with("c.yaml:1: "));
  EXPECT_TRUE(refusal(std::string(1025, 'k') + ": 1\n").starts_with("c.yaml:1: "));
}

TEST(YamlCorrections, LeaveOriginsWhereTheSourceHasThem) {
  const Value map = parse_yaml("a: {b:[1]}\nc: {d:[2],e:[3, 4]}");
  const Origin origin = map.map().find("c")->map().find("e")->list()[1].origin();
  EXPECT_EQ(origin.line, 2);
  EXPECT_EQ(origin.column, 17);
}

}  // namespace
}  // namespace ladon
