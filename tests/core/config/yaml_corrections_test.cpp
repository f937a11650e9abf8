// One test for each function of core/config/formats/yaml_corrections.h. Each expects what PyYAML does.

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
  EXPECT_TRUE(refusal("a: b: c\nd: " + std::string(100'001, '[')).starts_with("c.yaml:2: lists and maps"));
  EXPECT_EQ(parse_yaml("'" + std::string(5'000, '[') + "'"), std::string(5'000, '['));
}

TEST(YamlCorrections, NoticeAnUnclosedQuoteBeforeBlankLines) {
  EXPECT_EQ(refusal("a: 'open\n"), "c.yaml:1: this quote is never closed");
  EXPECT_EQ(refusal("a: \"open\n\n  "), "c.yaml:1: this quote is never closed");
  EXPECT_EQ(parse_yaml("a: |+\n  kept\n\n"), (Map{{"a", "kept\n\n"}}));
}

TEST(YamlCorrections, RefuseTabsInTheIndentation) {
  EXPECT_EQ(refusal("a:\n\tb\n"), "c.yaml:2: this line is indented with a tab");
  EXPECT_EQ(refusal("a:\n  \tb: 1\n"), "c.yaml:2: this line is indented with a tab");
  EXPECT_EQ(parse_yaml("a: 'b\tc'"), (Map{{"a", "b\tc"}}));
}

TEST(YamlCorrections, RefuseALastLineWithoutAColon) {
  EXPECT_EQ(refusal("a: 1\nrate 0.1"), "c.yaml:2: expected 'KEY: VALUE', found a line without ': '");
  EXPECT_EQ(parse_yaml("? a\nb: {c}\nd:"), (Map{{"a", nullptr}, {"b", Map{{"c", nullptr}}}, {"d", nullptr}}));
}

TEST(YamlCorrections, WriteTheLatin1EscapesInUtf8) { EXPECT_EQ(parse_yaml(R"("é\_\Né")"), "é\u00A0\u0085é"); }

TEST(YamlCorrections, KeepBlankLinesBeforeAClosingQuote) {
  EXPECT_EQ(parse_yaml("- 'it''s\n\n\n  '\n- &a \"\\n\n\n\n  \"\n- '\n\n  '\n"), (List{"it's\n\n", "\n\n\n", "\n"}));
}

TEST(YamlCorrections, RefuseALastLineThatLooksLikeADirective) {
  EXPECT_EQ(refusal("a: 1\n%b: 2\n"), "c.yaml:2: a line cannot start with '%'");
  EXPECT_EQ(parse_yaml("%YAML 1.1\n---\na: 1\n"), (Map{{"a", 1}}));
}

}  // namespace
}  // namespace ladon
