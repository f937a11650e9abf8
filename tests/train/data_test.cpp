#include <filesystem>

#include <ladon/codec.h>
#include <ladon/formats.h>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

const Words csv_rows{"data=csv", "data.train=rows.csv", "data.target=kind", "data.task=classification"};
const Words language{"network=llama", "network.hidden_size=16", "max_steps=2", "batch_size=2", "data.context_length=8"};

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST_F(Train, LearnsClassesFromACsvFileHoweverItIsSpelt) {
  std::string plain = "x,y,kind\n";
  std::string fancy = "\xEF\xBB\xBF\"x\", y ,kind\r\n\r\n";
  for (int i = 0; i < 100; ++i) {
    const std::string x = std::to_string(1000 + i);
    plain += x + ",7," + (i < 50 ? "low" : "high") + "\n";
    fancy += "\"" + x + "\", +7," + (i < 50 ? "\"low,\r\n\"\"very\"\"\"" : "high") + (i < 99 ? "\r\n" : "");
  }
  dir.write("rows.csv", plain);
  dir.write("fancy.csv", fancy);
  EXPECT_PRED2(contains, succeed(smoke("plain") + csv_rows), "90 to train on, 10 to validate on, 0 to test on");
  EXPECT_GE(results("plain").at("validation_accuracy"), 0.9);
  succeed(smoke("fancy") + csv_rows + Words{"data.train=fancy.csv"});
  EXPECT_EQ(weights("fancy"), weights("plain"));

  const Config columns(load(dir.path() / "fancy/checkpoints/last/columns.json"));
  EXPECT_EQ(columns.get<Words>("classes"), (Words{"low,\n\"very\"", "high"}));
  EXPECT_NEAR(columns.get<double>("features[0].mean"), 1050, 5);
  EXPECT_EQ(columns.get<double>("features[1].scale"), 1);
}

TEST_F(Train, AFaultInACsvFileNamesItsLine) {
  const auto expect_fault = [&](const std::string& content, const std::string& message) {
    dir.write("rows.csv", content);
    expect_failure(smoke("a") + csv_rows, 1, message);
  };
  expect_failure(smoke("a") + csv_rows, 2, "there is no file 'rows.csv'");
  expect_fault("x,kinds\n1,a\n", "rows.csv:1: there is no column 'kind'\n  did you mean 'kinds'?");
  expect_fault("x,kind\n1,\"a\nb\"\n2\n", "rows.csv:4: the row has 1 cells, but the header has 2");
  expect_fault("x,kind\n1,a\nnan,b\n", "rows.csv:3: expected a finite number in the column 'x', found 'nan'");
  expect_fault("x,kind\n1,\"a\n2,b\n", "rows.csv:2: a cell's quote is never closed");
}

TEST_F(Train, PreprocessingFillsACacheThatIsNeverStale) {
  dir.write("book.txt", repeated(" Ada Berg called.", 20));  // 80 tokens, between BOS and EOS.
  const Words book = language + Words{"data=text", "data.train=book.txt"};
  succeed(smoke("direct") + book);
  EXPECT_FALSE(dir.has("outputs/cache"));

  succeed(smoke("fill") + book + Words{"mode=preprocess"});
  EXPECT_EQ(results("fill").at("train_examples"), 10);  // 73 targets
  EXPECT_EQ(results("fill").at("validation_examples"), 1);
  EXPECT_PRED2(contains, succeed(smoke("cached") + book), "Reading the preprocessed data from outputs/cache/");
  expect_same_outcome("direct", "cached");

  for (const fs::path& entry : fs::directory_iterator(dir.path() / "outputs/cache")) {
    if (fs::is_directory(entry)) fs::resize_file(entry / "data.safetensors", 100);
  }
  EXPECT_PRED2(contains, succeed(smoke("damaged") + book), "is damaged, so the data is preprocessed again");
  expect_same_outcome("direct", "damaged");

  dir.write("book.txt", repeated(" Ben Cruz left.", 20));
  const std::string log = succeed({"--resume", "cached", "max_steps=3"});
  EXPECT_FALSE(contains(log, "outputs/cache")) << log;
  EXPECT_PRED2(contains, log, "The data has changed since the checkpoint");
}

TEST_F(Train, RecordsWithTheSameTextAreHeldOutTogether) {
  const std::string ada = R"({"who": {"names": ["Ada"]}, "deed": " left"})";
  const std::string ben = R"({"who": {"names": ["Ben"]}, "deed": " came"})";
  dir.write("records.jsonl", "\xEF\xBB\xBF" + repeated(ada + "\r\n\r\n" + ben + "\n", 5));
  const Words records = smoke("a") + language + Words{"data=jsonl", "data.train=records.jsonl", "mode=preprocess"};
  const Words pairs = records + Words{"data.template='{who.names[0]}'", "data.completion='{deed}'"};
  succeed(pairs);
  EXPECT_EQ(results("a").at("validation_examples"), 5);
  succeed(pairs + Words{"data.distinct=true"});
  EXPECT_EQ(results("a").at("train_examples"), 1);

  expect_failure(records, 1, "records.jsonl:1: the record has no \"text\"");
  expect_failure(records + Words{"data.template='{who.names}'"}, 1, "its first element is {who.names[0]}");
  expect_failure(records + Words{"data.template='{deed'"}, 2, "a brace is not part of a {field}");
  dir.write("records.jsonl", ada + "\n\n{\"deed\": }\n");
  expect_failure(pairs, 1, "records.jsonl:3: malformed JSON at byte 10");
}

}  // namespace
}  // namespace ladon::test
