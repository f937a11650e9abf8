#include "plugins/train/data/table/table.h"

#include <random>

#include <gtest/gtest.h>

#include "core/text/text.h"
#include "tests/support/support.h"

namespace ladon::train::table {
namespace {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

class CsvTable : public testing::Test {
 protected:
  /// Reads unscaled, and holds nothing out.
  Table read(const std::string& training, const std::string& test = "", std::optional<Columns> trained = {}) const {
    Files files{.train = dir.write("d.csv", training), .hold_out = [](std::size_t n) { return std::vector<bool>(n); }};
    if (!test.empty()) files.test = dir.write("t.csv", test);
    return read_table(files, settings, std::move(trained));
  }
  std::string fault(const std::string& training, const std::string& test = "", std::optional<Columns> trained = {}) {
    return without_folder(test::error_of([&] { read(training, test, trained); }));
  }
  std::string warnings(const Table& table) const { return without_folder(text::join(table.remarks.warnings, "\n")); }
  std::string without_folder(const std::string& message) const {
    return text::replace_all(message, dir.path().string() + "/", "");
  }

  test::TempDir dir;
  Settings settings{.target = "y", .classifies = true, .standardize = false};
};

TEST_F(CsvTable, IsTheSameHoweverItWasSaved) {
  for (const char* content : {
           "x,c,y\n1.5,\"p, q\",a\n-2000,r,b\n",
           "x;c;y\r\n1,5;p, q;a\r\n-2.000;r;b",
           "x\tc\ty\r1,5\tp, q\ta\r\u22122\u00A0000\tr\tb\r",
           "\uFEFFsep=|\nx|c|y\n15e-1|p, q|a\n-2000.0|r|b\n",
           "\"Sales\" report, y\n\nx;c;y\n1.5;p, q;a\n-2,000;r;b\n",
           "Report,,\nExported,today,\n,,\nX ,C ,Y\n\"1,5\",\"p, q\",a\n,,\n  \n-2000,r,b\n,,\n,,\n",
           "x,c,y,\n1.5,\"p, q\",a,\n-2000,r,b\n",
           "x, c, y\n+1.5, \"p, q\" , a,,\n-2000, r, b\u00A0\n",
           ",x,c,y,\n0,1.5,\"p, q\",a,\n1,-2000,r,b,\n",
           "Unnamed: 0,ID,x,c,y\n0,u7,1.5,\"p, q\",a\nUnnamed: 0,ID,x,c,y\n1,u9,-2000,r,b\n",
       }) {
    const Table table = read(content);
    EXPECT_EQ(table.train.inputs, (Floats{1.5, 1, 0, -2000, 0, 1})) << content;
    EXPECT_EQ(table.train.targets, (Doubles{0, 1})) << content;
    EXPECT_EQ(table.columns.classes.names(), (Names{"a", "b"})) << content;
    EXPECT_EQ(warnings(table), "") << content;
  }
}

TEST_F(CsvTable, ADamagedLayoutIsNamed) {
  EXPECT_EQ(fault(""), "d.csv:1: the file is empty");
  EXPECT_EQ(fault("x,y\n"), "d.csv:1: no row below the header has a value for 'y'");
  EXPECT_EQ(fault("Title\nx;z\n1;a\n"), "d.csv:2: there is no column 'y'\n  columns: x, z");
  EXPECT_EQ(fault("x,z\n1,n\n2,y\n3,n\n"),
            "d.csv:1: there is no column 'y'\n  columns: x, z\n  if line 3 is the header, delete the lines above it");
  EXPECT_EQ(fault("x,x,y\n1,2,a\n3,4,b\n"), "d.csv:1: 2 columns have the name 'x'");
  EXPECT_EQ(fault("\"x,y\n1,a\n"), "d.csv:1: a cell's quote is never closed");
  EXPECT_EQ(fault("x,y\n1,a\n2,caf\xE9\n"), "d.csv:3: byte 6 of the line, 0xE9, is not UTF-8; save the file as UTF-8");
  EXPECT_TRUE(fault("x,y\n1,a\n2,5,b\n").starts_with("d.csv:3: the row has 3 cells, but the header has 2"));
  EXPECT_TRUE(fault("x,y,\n1,a,\n2,5,b,\n").starts_with("d.csv:3: the row has 4 cells, but the header has 3"));
  EXPECT_TRUE(fault("id,x,y\n1,1,5\n2,2,6\nTotal,3,11\n,,\n").starts_with("d.csv:4: the last row holds totals"));
  EXPECT_EQ(fault("c,y\ntotal,a\npartial,b\ntotal,a\n"), "no error");
}

TEST_F(CsvTable, AnUnclearDecimalMarkIsNeverGuessed) {
  const std::string unclear = "x;y\n12;a\n1,250;b\n";
  EXPECT_TRUE(fault(unclear).starts_with("d.csv:3: the comma in '1,250' may mark decimals or thousands"));
  EXPECT_EQ(read(unclear + "0,5;a\n").train.inputs, (Floats{12, 1.25, 0.5}));
  EXPECT_EQ(read(unclear + "0.5;a\n").train.inputs, (Floats{12, 1250, 0.5}));
  EXPECT_EQ(read("x;y\n12;a\n1.250;b\n").train.inputs, (Floats{12, 1.25}));
  EXPECT_EQ(fault("x;y\n1,5;a\n2.5;b\n"),
            "d.csv:3: expected a finite number in the column 'x', found '2.5'\n"
            "  the decimal mark is ',' in line 2, which has '1,5'");
  settings.decimal_mark = ',';
  EXPECT_EQ(read(unclear).train.inputs, (Floats{12, 1.25}));
}

TEST_F(CsvTable, NumbersWithWordsAmongThemAreNotTakenForCategories) {
  for (const std::string cell : {"#DIV/0!", "ca. 7", "inf", "1e39", "(3)", "3-", "--3", "1.2.3", "\uFF13"}) {
    EXPECT_TRUE(fault("x,y\n1,a\n" + cell + ",b\n")
                    .starts_with("d.csv:3: expected a finite number in the column 'x', found '" + cell + "'"))
        << cell;
  }
  for (const char* content : {"x,y\n12 kg,a\n15 kg,b\n", "x,y\n$5,a\n$6,b\n", "x,y\nUSD 1.50,a\nUSD 2.50,b\n"}) {
    EXPECT_TRUE(fault(content).starts_with("d.csv:2: expected a finite number")) << content;
  }
  EXPECT_EQ(read("q,r,s,y\nQ1,1st,18-25,a\nQ2,2nd,26-35,b\n").columns.count_inputs(), 6U);
  settings.categorical = {"x"};
  EXPECT_EQ(read("x,y\n2,a\n5more,b\n2.0,a\n").train.inputs, (Floats{1, 0, 0, 1, 1, 0}));
}

TEST_F(CsvTable, MissingCellsTakeTheMeanOrNoCategoryWithAWarning) {
  const Table table =
      read("x,t,c,y\n1,True,p,a\nNA,FALSE,,b\n,true,q,a\n5,false,p,b\n9,true,p,\n", "y,c,t,x\nb,r,1,?\n");
  EXPECT_EQ(table.train.inputs, (Floats{1, 1, 1, 0, 3, 0, 0, 0, 3, 1, 0, 1, 5, 0, 1, 0}));
  EXPECT_EQ(table.test.inputs, (Floats{3, 1, 0, 0}));
  EXPECT_EQ(table.test.targets, Doubles{1});
  EXPECT_EQ(warnings(table),
            "d.csv:6: the target 'y' is missing in this row; such rows are skipped\n"
            "d.csv:3: 'x' is missing ('NA') in this row and in 1 more; it counts as the mean of the training rows\n"
            "d.csv:3: 'c' is missing in this row; it counts as none of the categories\n"
            "t.csv:2: 'x' is missing ('?') in this row; it counts as the mean of the training rows\n"
            "t.csv:2: 'c' has a category that training lacks ('r') in this row; it counts as none of the categories");

  EXPECT_EQ(fault("x,y\n1,NA\n2,EU\n"),
            "d.csv:1: the column 'y' has only one class\n  'NA' counts as missing; data.missing=[] makes it a class");
  settings.missing = Names{"-999"};
  const Table own = read("x,y\n1,NA\n-999,EU\n");
  EXPECT_EQ(own.columns.classes.names(), (Names{"NA", "EU"}));
  EXPECT_EQ(own.train.inputs, (Floats{1, 1}));
}

TEST_F(CsvTable, AnIndexOrFreeTextIsAFeatureOnlyIfAskedFor) {
  std::string content = "id,name,valid,user_id,y\n";
  for (int i = 0; i < 30; ++i) {
    const std::string n = std::to_string(i);
    content += text::join(Names{n, "name" + n, "1", n, i < 15 ? "a\n" : "b\n"}, ",");
  }
  const Table table = read(content);
  EXPECT_EQ(table.columns.count_inputs(), 2U);
  EXPECT_EQ(warnings(table),
            "d.csv:1: the column 'name' is no feature, since most rows have a text of their own there; "
            "data.categorical can ask for it\n"
            "d.csv:1: the column 'user_id' is a feature; if it only identifies the rows, list it in data.ignore");
  settings.ignore = {"user_id"};
  EXPECT_EQ(read(content).columns.count_inputs(), 1U);
  settings.features = Names{"id", "name"};
  EXPECT_EQ(read(content).columns.count_inputs(), 31U);
  settings.ignore = {"user"};
  EXPECT_EQ(fault(content), "d.csv:1: there is no column 'user'\n  did you mean 'user_id'?");
}

TEST_F(CsvTable, SpellingsOfOneClassAreJoinedOrRefused) {
  const Table table = read("x;y\n0;1\n0;2.0\n0;1.0\n0;2\n0;1,0\n0;2e0\n", "x,y\n0,2.00\n");
  EXPECT_EQ(table.train.targets, (Doubles{0, 1, 0, 1, 0, 1}));
  EXPECT_EQ(table.test.targets, Doubles{1});
  EXPECT_EQ(read("x,y\n0,caf\u00E9\n0,a\n0,A\n0,cafe\u0301\n0,True\n0,TRUE\n").train.targets,
            (Doubles{0, 1, 2, 0, 3, 3}));
  for (const std::string other : {"Low", "low.", "\uFF4C\uFF4F\uFF57"}) {
    EXPECT_TRUE(fault("x,y\n0,low\n0," + other + "\n")
                    .starts_with("d.csv:3: the column 'y' has '" + other + "' here, and 'low' in line 2"));
  }
  EXPECT_TRUE(fault("x,y\n0,1\n0,01\n").starts_with("d.csv:3: the column 'y' has '01' here, and '1' in line 2"));
  EXPECT_EQ(fault("x,y\n0,1\n0,1.0\n"), "d.csv:1: the column 'y' has only one class");
  settings.categorical = {"y"};
  EXPECT_EQ(read("x,y\n0,Bb\n0,BB\n0,bb\n").train.targets, (Doubles{0, 1, 2}));
}

TEST_F(CsvTable, OnlyATargetThatIsFarFromUnitSizeIsScaled) {
  settings = {.target = "y"};
  const Table large = read("x,y\n1,100\n3,300\n");
  EXPECT_EQ(large.train.inputs, (Floats{-1, 1}));
  EXPECT_EQ(large.train.targets, (Doubles{100, 300}));
  EXPECT_EQ(large.columns.target_scaling, (Scaling{200, 100}));
  EXPECT_DOUBLE_EQ(read("x,y\n1,0.001\n3,0.003\n").columns.target_scaling.scale, 0.001);
  EXPECT_EQ(read("x,y\n1,1\n3,5\n").columns.target_scaling, Scaling());
}

TEST_F(CsvTable, TrainedColumnsApplyToOtherFiles) {
  settings.standardize = true;
  const Table first = read("x,c,y\n1,${p},a\n3,q,b\n");
  const Columns trained = Columns::from_json(first.columns.to_json());
  const Table again = read("y,extra,c,x\nb,0,q,3\na,0,${p},7\n", "", trained);
  EXPECT_EQ(again.train.inputs, (Floats{1, 0, 1, 5, 1, 0}));
  EXPECT_EQ(again.train.targets, (Doubles{1, 0}));
  EXPECT_EQ(fault("x,c,y\n1,q,c\n", "", trained),
            "d.csv:2: the class 'c' is not one that the network is trained on\n  classes: a, b");
  settings.features = Names{"x"};
  EXPECT_EQ(fault("x,c,y\n1,q,a\n", "", trained), "data.features differs from the network's features: x, c");
}

TEST_F(CsvTable, TheColumnsOfTheFirstReleaseKeepTheirIndexAndTheirClasses) {
  const Columns trained = Columns::from_json(
      R"({"features": [{"name": "", "mean": 1.0, "scale": 2.0}], "target": "y", "classes": ["1", "1.0", "NA"]})");
  const Table table = read(",y\n1,1.0\n3,NA\n5,1\n", "", trained);
  EXPECT_EQ(table.train.inputs, (Floats{0, 1, 2}));
  EXPECT_EQ(table.train.targets, (Doubles{1, 2, 0}));
}

TEST_F(CsvTable, AnyTextGivesWholeExamplesOrAnErrorWithItsPlace) {
  const Names pieces{"y", "x", ",", ",", ",", ";", "\n", "\n", "\"", "1", "2.5", "NA", " ", "a", "\u00E9", "total"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  int accepted = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string content = "x,y\n1,a\n2,1\n";
    while (random() % 4 != 0) {
      const std::size_t at = random() % (content.size() + 1);
      content.insert(at, pieces[random() % pieces.size()]);
    }
    if (const std::string message = fault(content); message != "no error") {
      ASSERT_TRUE(message.starts_with("d.csv:")) << message;
      continue;
    }
    const Table table = read(content);
    ASSERT_EQ(table.train.inputs.size(), table.train.targets.size() * table.columns.count_inputs()) << content;
    ++accepted;
  }
  EXPECT_GT(accepted, 500);
}

}  // namespace
}  // namespace ladon::train::table
