#include <locale>

#include <boost/property_tree/ptree.hpp>
#include <gtest/gtest.h>
#include <yaml-cpp/yaml.h>

#include <ladon/codec.h>
#include <ladon/formats.h>
#include <ladon/property_tree.h>
#include <ladon/yaml_node.h>

#include "core/text/text.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

using test::error_of;

std::string yaml_error(const std::string& text) {
  return error_of([&] { parse_yaml(text, "c.yaml"); });
}

class Files : public testing::Test {
 protected:
  Value read(const std::string& name, std::string_view text) { return load(folder.write(name, text)); }
  std::string error(const std::string& name, std::string_view text) {
    return text::replace_all(error_of([&] { read(name, text); }), folder.path().string() + "/", "");
  }

  test::TempDir folder;
};

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit >> 8);
    const auto low = static_cast<char>(unit & 0xFF);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

TEST(Yaml, TypesScalarsAsOmegaConfDoes) {
  EXPECT_EQ(
      parse_yaml("[on, y, 1e3, 017, 0x1F, 1:30, 1_000, 2024-01-15, ~, '1', !!str 2, 18446744073709551616]"),
      (List{true, "y", 1000.0, 15, 31, 90, 1000, "2024-01-15", nullptr, "1", "2", BigInteger{"18446744073709551616"}}));
}

TEST(Yaml, ALineThatLooksLikeACommentMayBeText) {
  const std::string comment = "# a comment of some length\n";
  EXPECT_EQ(parse_yaml(comment + "a: |\n  # one line\n  two\n"), (Map{{"a", "# one line\ntwo\n"}}));
  EXPECT_EQ(parse_yaml(comment + "a: 'one\n  # two'\nb: 'c'\n"), (Map{{"a", "one # two"}, {"b", "c"}}));
  EXPECT_EQ(parse_yaml(comment + "a: \"\\x01\"\n"), (Map{{"a", "\x01"}}));
  EXPECT_EQ(parse_yaml(comment + "a: 'b\n\n\n  '\n"), (Map{{"a", "b\n\n"}}));
  const Value placed = parse_yaml(comment + "a:\n  " + comment + "  b: 1\n");
  EXPECT_EQ(Config(placed)["a.b"].origin().line, 4);
  EXPECT_TRUE(yaml_error(comment + "a:\n\tb: 1\n").starts_with("c.yaml:3: this line is indented with a tab"));
}

TEST(Yaml, EveryNodeKnowsItsLine) {
  const Config config(parse_yaml("a: 1\nb:\n  empty:\n  list:\n    - x\n    - y\n", "c.yaml"));
  EXPECT_EQ(config["a"].origin().str(), "c.yaml:1");
  EXPECT_EQ(config["b"].origin().line, 2);
  EXPECT_EQ(config["b.empty"].origin().line, 3);
  EXPECT_EQ(config["b.list.1"].origin().line, 6);
  EXPECT_EQ(config["b.list.1"].origin().column, 7);
}

TEST(Yaml, ErrorsQuoteTheLineAndNameTheCause) {
  EXPECT_EQ(yaml_error("a:\n\tb: 1\n"),
            "c.yaml:2: this line is indented with a tab\n"
            "  2 |  b: 1\n"
            "    | ^\n"
            "  YAML needs spaces for indentation");
  EXPECT_EQ(yaml_error("a: 1\nname: Zo\xEB\n"),
            "c.yaml:2: the byte 0xEB is not valid UTF-8\n"
            "  2 | name: Zo\uFFFD\n"
            "    |         ^\n"
            "  the file may be in Latin-1 or Windows-1252; save it as UTF-8");
  EXPECT_EQ(yaml_error("a: 1\nb: 2\na: 3\n"),
            "c.yaml:3: the key 'a' is given twice\n"
            "  3 | a: 3\n"
            "    | ^\n"
            "  it is first given in line 1");
  EXPECT_EQ(yaml_error("a: [${b}]\n"),
            "c.yaml:1: expected ',' or ']' in a list\n"
            "  1 | a: [${b}]\n"
            "    |      ^\n"
            "  between brackets, ${...} needs quotes");
  EXPECT_EQ(yaml_error("a: 1\nb: 'open\nc: 2\n"),
            "c.yaml:2: this quote is never closed\n"
            "  2 | b: 'open\n"
            "    |    ^");
  EXPECT_EQ(yaml_error("a: &x [*x]\n"),
            "c.yaml:1: an alias stands inside what it refers to\n"
            "  1 | a: &x [*x]\n"
            "    |        ^");
}

TEST(Yaml, NamesANoBreakSpaceAfterAColon) {
  EXPECT_TRUE(yaml_error("a:\u00A01\nb: 2\n").starts_with("c.yaml:1: a no-break space follows"));
}

TEST(Yaml, TextThatIsIndentedPastTheFoldColumnReadsBack) {
  Value tree = "a\t b";
  for (int level = 0; level < 45; ++level) tree = Map{{"k", tree}};
  EXPECT_EQ(parse_yaml(to_yaml(tree)), tree);
}

TEST(Yaml, RefusesASecondDocument) {
  EXPECT_EQ(yaml_error("a: 1\n---\nb: 2\n"),
            "c.yaml:2: expected the end of the file, found another YAML document\n  2 | ---\n    | ^");
  EXPECT_NE(yaml_error(", a"), "no error");
}

TEST_F(Files, OrdinaryYamlReadsAsCleanYaml) {
  const Value expected = Map{{"a", 1.5}, {"b", List{"é😀"}}};
  for (const std::string& text :
       std::vector<std::string>{"\uFEFFa: 1.5\nb:\n- é😀\n", "a: 1.5\r\nb:\r\n- é😀\r\n", "a: 1.5\rb:\r- é😀\r",
                                "a: 1.5\nb:\n- é😀", "---\na: 1.5\nb:\n- é😀\n...\n", "a: 1.5\nb:\n- é😀\n---\n",
                                utf16(u"a: 1.5\r\nb:\r\n- é😀\r\n", false), utf16(u"a: 1.5\nb:\n- é😀\n", true)}) {
    EXPECT_EQ(read("c.yaml", text), expected) << text;
  }
}

TEST_F(Files, AnEmptyFileIsNullInEveryFormat) {
  EXPECT_EQ(read("c.yaml", "# only a comment"), Value());
  EXPECT_EQ(read("c.json", "\n"), Value());
  EXPECT_EQ(read("c.xml", "<!-- only a comment -->"), Value());
  EXPECT_EQ(read("c.ini", "; only a comment"), Map());
}

TEST(Numbers, DoNotDependOnTheLocale) {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  const Value value = Config(parse_yaml("[12345.5, 1000000, '${eval:\"2500 / 2\"}']")).resolved();
  const std::string written = to_yaml(value) + to_json(value);
  std::locale::global(before);
  EXPECT_EQ(written, "- 12345.5\n- 1000000\n- 1250.0\n[\n  12345.5,\n  1000000,\n  1250.0\n]\n");
}

TEST(Json, KeepsKindsAndLines) {
  const Config config(
      parse_json("{\n \"n\": [1,\n 2.0],\n \"big\": 123456789012345678901,\n \"s\":\n \"1\"}", "c.json"));
  EXPECT_EQ(config.written(), (Map{{"n", List{1, 2.0}}, {"big", BigInteger{"123456789012345678901"}}, {"s", "1"}}));
  EXPECT_EQ(config["n.1"].origin().str(), "c.json:3");
  EXPECT_EQ(config["s"].origin().line, 6);
}

TEST(Json, TakesCommentsAndPythonsNonFiniteNumbers) {
  const Config config(parse_json("/* \"\n */ [NaN, Infinity, // NaN\n -Infinity, 0, \"NaN // \\\" /*\"]"));
  EXPECT_EQ(config.written(), parse_yaml("[.nan, .inf, -.inf, 0, 'NaN // \" /*']"));
  EXPECT_EQ(config["3"].origin().line, 3);
  EXPECT_EQ(parse_json("// only a comment"), Value());
}

TEST_F(Files, AnIniCommentMayFollowAValue) {
  EXPECT_EQ(read("c.INI", "a = 5 ; five\nb = #fff\nc = \"x ; y\" # quoted\nd = a#b\ne =\u00A07"),
            (Map{{"a", 5}, {"b", "#fff"}, {"c", "x ; y"}, {"d", "a#b"}, {"e", 7}}));
}

TEST(Json, ErrorsHaveALine) {
  EXPECT_EQ(error_of([] { parse_json("{\"a\": 1,\n}", "c.json"); }),
            "c.json:2: invalid JSON: unexpected '}'; expected string literal\n  2 | }\n    | ^");
}

TEST(Json, WritesWhatJsonLacksAsNull) {
  EXPECT_EQ(to_json(parse_yaml("{1: .nan, \"a\\n\": [], b: {}}")),
            "{\n  \"1\": null,\n  \"a\\n\": [],\n  \"b\": {}\n}\n");
}

TEST_F(Files, JsonInheritsKeyByKeyFromItsBases) {
  folder.write("common.json", R"({"optimizer": {"lr": 1, "momentum": 2}, "epochs": 3, "seed": 4})");
  folder.write("sub/later.json", R"({"base_config_path": "../common.json", "optimizer": {"lr": 5}})");
  const Value config = read("c.json", R"({"base_config_path": ["common.json", "sub/later.json"], "epochs": 6})");
  EXPECT_EQ(config, (Map{{"optimizer", Map{{"lr", 5}}},
                         {"epochs", 6},
                         {"seed", 4},
                         {"base_config_path", List{"common.json", "sub/later.json"}}}));
  EXPECT_EQ(Config(config)["optimizer.lr"].origin().source->name, folder.path() / "sub/later.json");
}

TEST_F(Files, JsonBasesThatFormACycleShowIt) {
  folder.write("b.json", R"({"base_config_path": "a.json"})");
  EXPECT_EQ(error("a.json", R"({"base_config_path": "b.json"})"),
            "b.json:1: base_config_path: these files inherit from each other: a.json -> b.json -> a.json\n"
            "  1 | {\"base_config_path\": \"a.json\"}\n"
            "    |                      ^");
}

TEST_F(Files, IniHasTypesSectionsAndLines) {
  const Config config(
      read("c.ini", "top = true\n[empty]\n; note\n[db.pool]\nsize = 5\nname = \"5\"\nhosts = [a, b]\nat = 12:30\n"));
  EXPECT_EQ(config.written(),
            parse_yaml("{top: true, empty: {}, db: {pool: {size: 5, name: '5', hosts: [a, b], at: '12:30'}}}"));
  EXPECT_EQ(config["db.pool.name"].origin().line, 6);
  EXPECT_EQ(error("c.ini", "[a]\nk = 1\noops\n"), "c.ini:3: invalid INI: '=' character not found in line\n  3 | oops");
}

TEST_F(Files, XmlLosesItsOuterElementAndRepeatsMakeLists) {
  const Config config(
      read("c.xml",
           "<?xml version='1.0'?>\n<config name='a&amp;b'>\n  <!-- <x> -->\n  <layer>1</layer>\n  <layer>2</layer>\n"
           "  <db port='5'>\n    <host><![CDATA[<h>]]></host>\n  </db>\n</config>\n"));
  EXPECT_EQ(config.written(), parse_yaml("{name: a&b, layer: [1, 2], db: {port: 5, host: <h>}}"));
  EXPECT_EQ(config["db.host"].origin().line, 7);
  EXPECT_EQ(error("c.xml", "<c>\n<a>1</b>\n</c>"), "c.xml:2: invalid XML: expected </a>\n  2 | <a>1</b>\n    |     ^");
}

TEST(Conversion, ToAndFromYamlNode) {
  const Value value = parse_yaml("{a: [1, '1', 1.0, true, 'true', null, ''], 2: {b: text}, e: {}}");
  EXPECT_EQ(from_yaml_node(to_yaml_node(value)), value);
  EXPECT_EQ(to_yaml_node(value)["a"][0].as<int>(), 1);
  EXPECT_EQ(from_yaml_node(YAML::Load("{n: 1e3, s: '5'}")), (Map{{"n", 1000.0}, {"s", "5"}}));
}

TEST(Conversion, ToAndFromPropertyTree) {
  const Value value = parse_yaml("{db: {port: 5, on: x, rate: 0.5, none: null, flag: false}, hosts: [a, b], one: [1]}");
  const boost::property_tree::ptree tree = to_ptree(value);
  EXPECT_EQ(tree.get<int>("db.port"), 5);
  EXPECT_EQ(tree.get_child("hosts").size(), 2);
  EXPECT_EQ(Config(from_ptree(tree))["hosts"].written(), (List{"a", "b"}));
  EXPECT_EQ(Config(from_ptree(tree))["one"].written(), List{1});
  EXPECT_EQ(Config(from_ptree(tree))["db.rate"].written(), 0.5);
  EXPECT_EQ(Config(from_ptree(tree))["db.flag"].written(), false);
}

}  // namespace
}  // namespace ladon
