#include <random>

#include <gtest/gtest.h>

#include "core/text/csv.h"
#include "core/text/json_lines.h"
#include "core/text/lines.h"
#include "core/text/text.h"
#include "tests/support/support.h"

namespace ladon::text {
namespace {

using namespace std::string_literals;
using test::error_of;
using test::TempDir;
using Strings = std::vector<std::string>;

/// Each line, and then its end.
Strings pieces_of(LineReader reader) {
  Strings pieces;
  while (const std::optional<Line> line = reader.next()) {
    pieces.emplace_back(line->text);
    pieces.emplace_back(line->end);
    EXPECT_EQ(reader.number(), pieces.size() / 2);
  }
  return pieces;
}

Strings pieces_of(const std::string& content) { return pieces_of(LineReader::of_text(content, "f")); }

std::vector<Strings> rows_of(const std::string& content, char delimiter = ',') {
  CsvReader reader(LineReader::of_text(content, "f.csv"), delimiter);
  std::vector<Strings> rows;
  for (Strings row = reader.next(); !row.empty(); row = reader.next()) rows.push_back(row);
  return rows;
}

/// Each object, after its place.
Strings objects_of(const std::string& content) {
  JsonLinesReader reader(LineReader::of_text(content, "f.jsonl"));
  Strings objects;
  while (const std::optional<nlohmann::json> object = reader.next()) {
    objects.push_back(reader.place() + " " + object->dump());
  }
  return objects;
}

TEST(Lines, EndInLfCrlfCrOrTheEndOfTheFile) {
  EXPECT_EQ(pieces_of("a\nb\r\nc\r\r\n\nd"),
            (Strings{"a", "\n", "b", "\r\n", "c", "\r", "", "\r\n", "", "\n", "d", ""}));
  EXPECT_EQ(pieces_of("a\r"), (Strings{"a", "\r"}));
  EXPECT_EQ(pieces_of(""), Strings{});
}

TEST(Lines, LoseAByteOrderMarkOnlyAtTheStartOfTheFile) {
  EXPECT_EQ(pieces_of("\uFEFF\uFEFFa\n\uFEFFb"), (Strings{"a", "\n", "\uFEFFb", ""}));
}

TEST(Lines, AreTheSameWhereverABlockOfTheFileEnds) {
  const TempDir folder;
  for (const std::size_t boundary : {1U << 16, 1U << 17}) {
    for (std::size_t length = boundary - 6; length <= boundary + 1; ++length) {
      const std::string first(length, 'x');
      EXPECT_EQ(pieces_of(LineReader(folder.write("f", first + "\r\nb\r"))), (Strings{first, "\r\n", "b", "\r"}));
      EXPECT_EQ(pieces_of(LineReader(folder.write("f", "\n" + first))), (Strings{"", "\n", first, ""}));
    }
  }
}

TEST(Lines, InUtf16OrUtf32AreRefused) {
  for (const std::string& wide : {"\xFF\xFE{\0"s, "\xFE\xFF\0{"s, "{\0}\0"s, "\0\0\0{"s}) {
    EXPECT_EQ(error_of([&] { pieces_of(wide); }), "f: the file is UTF-16 or UTF-32; save it as UTF-8");
  }
}

TEST(Lines, OfAnUnreadableFileGiveTheReason) {
  const TempDir folder;
  const std::string path = folder.path().string();
  EXPECT_EQ(error_of([&] { pieces_of(LineReader(folder.path() / "absent")); }),
            "cannot open '" + path + "/absent': No such file or directory");
  EXPECT_EQ(error_of([&] { pieces_of(LineReader(folder.path())); }), "cannot read '" + path + "': Is a directory");
}

TEST(Csv, QuotedCellsHoldDelimitersQuotesAndLineBreaks) {
  EXPECT_EQ(rows_of("\uFEFF\"a,b\",\"say \"\"hi\"\"\",\"1\r\n\r\n2\"\r\n\r\n,5\" nail,\n\"\""),
            (std::vector<Strings>{{"a,b", "say \"hi\"", "1\n\n2"}, {"", "5\" nail", ""}, {""}}));
  EXPECT_EQ(rows_of("a, \"b,c\" , d"), (std::vector<Strings>{{"a", "b,c", " d"}}));
  EXPECT_EQ(rows_of("1,5;\"a;b\"", ';'), (std::vector<Strings>{{"1,5", "a;b"}}));
}

TEST(Csv, ARowKnowsItsFirstLineAndWhetherItIsFinished) {
  CsvReader reader(LineReader::of_text("\n\"a\nb\"\n\nc", "f.csv"));
  reader.next();
  EXPECT_EQ(reader.place(), "f.csv:2");
  EXPECT_TRUE(reader.has_line_end());
  reader.next();
  EXPECT_EQ(reader.place(), "f.csv:5");
  EXPECT_FALSE(reader.has_line_end());
}

TEST(Csv, AMisplacedQuoteIsReportedWithItsRow) {
  EXPECT_EQ(error_of([] { rows_of("a\n\"b\nc\n"); }), "f.csv:2: a cell's quote is never closed");
  EXPECT_EQ(error_of([] { rows_of("a\n\"b\"c\n"); }), "f.csv:2: there is text after a cell's closing quote");
}

TEST(Csv, ACellIsQuotedOnlyIfNeededAndIsNeverAFormula) {
  EXPECT_EQ(csv_cell("plain text"), "plain text");
  EXPECT_EQ(csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(csv_cell("=SUM(A1)"), "'=SUM(A1)");
  EXPECT_EQ(without_formula_guard("'tis"), "'tis");
}

TEST(Csv, WrittenCellsAreReadBack) {
  constexpr std::string_view alphabet = "a ,\"\n=-\t";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  for (int round = 0; round < 500; ++round) {
    Strings row(3);
    Strings written;
    for (std::string& cell : row) {
      while (random() % 4 != 0) cell += alphabet[random() % alphabet.size()];
      written.push_back(csv_cell(cell));
    }
    std::vector<Strings> rows = rows_of(join(written, ","));
    for (std::string& cell : rows.at(0)) cell = std::string(without_formula_guard(cell));
    ASSERT_EQ(rows, std::vector<Strings>{row});
  }
}

TEST(JsonLines, BlankLinesAndTheMarksOfJoinedFilesAreSkipped) {
  EXPECT_EQ(objects_of("\uFEFF{\"a\": 1}\r\n \t\n\uFEFF\n\uFEFF{\"b\": \"\u2028\"}\r{}"),
            (Strings{"f.jsonl:1 {\"a\":1}", "f.jsonl:4 {\"b\":\"\u2028\"}", "f.jsonl:5 {}"}));
}

TEST(JsonLines, PythonsNanAndInfinitiesAreNull) {
  EXPECT_EQ(objects_of(R"({"a": NaN, "b": [Infinity, -Infinity], "NaN": "\"NaN\\"})"),
            Strings{R"(f.jsonl:1 {"NaN":"\"NaN\\","a":null,"b":[null,null]})"});
}

TEST(JsonLines, AFileMayBeOneArray) {
  EXPECT_EQ(objects_of(R"([{"a": "],\"}"}, {"b": [1, {"c": NaN}]}])"),
            (Strings{R"(f.jsonl:1 (element 1) {"a":"],\"}"})", R"(f.jsonl:1 (element 2) {"b":[1,{"c":null}]})"}));
  EXPECT_EQ(objects_of("\uFEFF\r\n[\r\n  {\r\n    \"a\": 1\r\n  },\r\n\r\n  {}\r\n]\r\n"),
            (Strings{R"(f.jsonl:3 (element 1) {"a":1})", "f.jsonl:7 (element 2) {}"}));
  EXPECT_EQ(objects_of("[\n]"), Strings{});

  const auto fault = [](const std::string& content) { return error_of([&] { objects_of(content); }); };
  EXPECT_EQ(fault("[{},\n{}"), "f.jsonl:2 (element 2): the file ends before the array is closed");
  EXPECT_EQ(fault("[{}]\n[{}]"), "f.jsonl:2: there is text after the end of the array");
  EXPECT_EQ(fault("[{},\n\"a\"]"), "f.jsonl:2 (element 2): expected a JSON object, found string");
  EXPECT_TRUE(fault("[{}\n{}]").starts_with("f.jsonl:1 (element 1): malformed JSON: unexpected '{'"));
  EXPECT_TRUE(fault("[{},,{}]").starts_with("f.jsonl:1 (element 2): malformed JSON"));
}

TEST(Lines, ALongLineComesInPiecesOfWholeCharacters) {
  LineReader reader = LineReader::of_text("abc🐢de\r\nfghi\njklmn\xFF", "f");
  Strings pieces;
  const std::string fault = error_of([&] {
    while (const std::optional<Line> piece = reader.next_piece(4)) {
      pieces.push_back(std::to_string(reader.number()).append(piece->text).append(piece->end));
    }
  });
  EXPECT_EQ(pieces, (Strings{"1abc", "1🐢", "1de\r\n", "2fghi\n", "3jklm"}));
  EXPECT_EQ(fault, "f:3: byte 6 of the line, 0xFF, is not UTF-8; save the file as UTF-8");
}

TEST(JsonLines, ALongLineMayBeCutAnywhere) {
  const std::string object = R"({"a":"é \"  ],\\","b":[12345,true]})";
  for (std::size_t shift = 0; shift < object.size() + 4; ++shift) {
    const std::string blanks(LineReader::usual_piece - shift, ' ');
    const std::string opening = "[" + blanks;
    EXPECT_EQ(objects_of(opening + object + " , {}]"),
              (Strings{"f.jsonl:1 (element 1) " + object, "f.jsonl:1 (element 2) {}"}));
    EXPECT_EQ(objects_of(blanks + object + " \n{}"), (Strings{"f.jsonl:1 " + object, "f.jsonl:2 {}"}));
  }
  const std::string large = R"({"a":")" + std::string(5 * LineReader::usual_piece, ' ') + R"("})";
  EXPECT_TRUE(objects_of("[" + large + "]") == Strings{"f.jsonl:1 (element 1) " + large});
  EXPECT_TRUE(objects_of(large) == Strings{"f.jsonl:1 " + large});

  JsonLinesReader reader(LineReader::of_text("[{}," + large + "]", "f.jsonl"));
  reader.next();
  EXPECT_EQ(reader.bytes_read(), LineReader::usual_piece);
}

TEST(JsonLines, AFaultIsReportedWithItsLine) {
  const auto fault = [](const std::string& line) { return error_of([&] { objects_of("{}\n\n" + line); }); };
  EXPECT_EQ(fault(R"({"a": "b)"), "f.jsonl:3: malformed JSON at byte 9: invalid string: missing closing quote");
  EXPECT_EQ(fault("{\"a\": \"\xFF\"}"), "f.jsonl:3: byte 8 of the line, 0xFF, is not UTF-8; save the file as UTF-8");
  EXPECT_EQ(fault(R"({"a": 1e999})"), "f.jsonl:3: a number is too large");
  EXPECT_EQ(fault("[1]"), "f.jsonl:3: expected a JSON object, found array");
}

}  // namespace
}  // namespace ladon::text
