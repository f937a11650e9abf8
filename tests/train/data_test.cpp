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

// What a cache holds, apart from its locks.
std::vector<fs::path> entries_in(const fs::path& cache) {
  std::vector<fs::path> entries(fs::directory_iterator(cache), {});
  std::erase_if(entries, [](const fs::path& entry) { return entry.extension() == ".lock"; });
  return entries;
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
  expect_fault("x,kind\n1,a\ninf,b\n", "rows.csv:3: expected a finite number in the column 'x', found 'inf'");
  expect_fault("x,kind\n1,\"a\n2,b\n", "rows.csv:2: a cell's quote is never closed");
}

TEST_F(Train, ACheckpointsOwnClassesAndScalesApplyWhenItIsUsed) {
  std::string forwards;
  std::string backwards;
  for (int i = 0; i < 100; ++i) {
    const std::string row = std::to_string(i < 50 ? i : i + 100) + (i < 50 ? ",low\n" : ",high\n");
    forwards += row;
    backwards.insert(0, row);
  }
  dir.write("rows.csv", "x,kind\n" + forwards);
  dir.write("test.csv", "x,kind\n" + forwards);
  const Words rows = csv_rows + Words{"data.test=test.csv", "checkpoint=last"};
  EXPECT_PRED2(contains, succeed(smoke("a") + rows), "The network needs 1 input and 2 outputs, one for each class");
  ASSERT_EQ(results("a").at("test_accuracy"), 1);

  dir.write("rows.csv", "x,kind\n" + backwards + "90000,high\n");
  succeed(smoke("tested") + rows + Words{"mode=test", "from_run=a", "ladon.nprocs=2"});
  EXPECT_NEAR(results("tested").at("test_loss"), results("a").at("test_loss"), 1e-6);
  succeed(smoke("all") + rows + Words{"mode=evaluate_all", "from_run=a"});
  EXPECT_EQ(results("all").at("last/test_loss"), results("a").at("test_loss"));
  succeed(smoke("tuned") + rows + Words{"init_from=a/checkpoints/last", "max_steps=0"});
  EXPECT_EQ(results("tuned").at("test_loss"), results("a").at("test_loss"));

  dir.write("other.csv", "z,kind\n1,cat\n2,dog\n3,cat\n");
  const Words other = csv_rows + Words{"data.train=other.csv"};
  expect_failure(smoke("b") + other + Words{"mode=test", "from_run=a"}, 1, "other.csv:1: there is no column 'x'");
  EXPECT_PRED2(contains, succeed(smoke("c") + other + Words{"init_from=a/checkpoints/last"}), "do not apply");
}

TEST_F(Train, ALargeTargetIsLearntAsItsStandardisedFormAndResumesExactly) {
  std::string small = "x,y\n";
  std::string large = small;
  for (int i = 0; i < 64; ++i) {
    const int sign = i < 32 ? -1 : 1;
    small += std::to_string(i) + "," + std::to_string(sign) + "\n";
    large += std::to_string(i) + "," + std::to_string(300000 + 1000 * sign) + "\n";
  }
  dir.write("small.csv", small);
  dir.write("large.csv", large);
  const Words regression{"data=csv",      "data.target=y",     "data.task=regression", "data.validation=${data.train}",
                         "optimizer=sgd", "schedule=constant", "data.train=large.csv"};
  succeed(smoke("small") + regression + Words{"data.train=small.csv"});
  succeed(smoke("large") + regression);
  Numbers expected = column("small", "validation_loss");
  for (double& loss : expected) loss *= 1000 * 1000;
  expect_close(column("large", "validation_loss"), expected, 1e-3);

  succeed(smoke("halves") + regression + Words{"max_steps=20"});
  succeed({"--resume", "halves", "max_steps=40"});
  expect_same_outcome("large", "halves");
  EXPECT_PRED2(contains, succeed(smoke("own") + regression + Words{"objective={_target_: own.AbsoluteError}"}),
               "It is not scaled for a plugin's data or objective");
}

TEST_F(Train, EvalExamplesAreTheSameSampleOfTheWholeSplitUnderEverySeed) {
  dir.write("rows.csv", "x,kind\n" + repeated("0,a\n1,b\n", 20));
  dir.write("sorted.csv", "x,kind\n" + repeated("0,a\n", 100) + repeated("0,b\n", 100));  // Half are always wrong.
  const Words sampled = csv_rows + Words{"data.validation=sorted.csv", "data.test=sorted.csv", "eval_examples=50"};
  succeed(smoke("a") + sampled);
  succeed(smoke("b") + sampled + Words{"seed=5", "ladon.nprocs=2", "parallel=pipeline"});
  for (const char* metric : {"validation_accuracy", "test_accuracy"}) {
    EXPECT_NEAR(results("a").at(metric), 0.5, 0.15);
    EXPECT_EQ(results("b").at(metric), results("a").at(metric));
  }
}

TEST_F(Train, APretrainedNetworkGetsItsOwnTokenizerHoweverItIsNamed) {
  // The model's tokenizer has two tokens the other way round from the tiny Llama's.
  fs::copy(source_dir() / "data/tiny-llama", dir.path() / "model");
  Config tokenizer(load(dir.path() / "model/tokenizer.json"));
  const Value a = tokenizer["model.vocab.a"].written();
  tokenizer.set("model.vocab.a", tokenizer["model.vocab.b"].written());
  tokenizer.set("model.vocab.b", a);
  dir.write("model/tokenizer.json", to_json(tokenizer.written()));
  dir.write("book.txt", repeated("a b ", 20));

  const Words book{"network=pretrained", "data=text", "data.train=book.txt", "max_steps=1", "batch_size=1"};
  const auto expect_own = [&](const std::string& run, const Words& network) {
    EXPECT_FALSE(contains(succeed(smoke(run) + book + network), "WARN"));
    EXPECT_TRUE(dir.read(run + "/checkpoints/last/tokenizer.json") == dir.read("model/tokenizer.json")) << run;
  };
  expect_own("named", {"network.name=model"});
  expect_own("alias", {"~network.name", "+network.pretrained_model_name_or_path=model"});
  expect_own("wrapped", {"~network.name", "network._target_=own.Wrapper",
                         "+network.inner={_target_: ladon.lm.FineTune, name: model}"});
  const std::string tiny = source_dir() / "data/tiny-llama";
  EXPECT_PRED2(contains, succeed(smoke("other") + book + Words{"network.name=model", "data.tokenizer.name=" + tiny}),
               "The data's tokenizer is not that of model");
}

TEST_F(Train, TextThatIsNotUtf8IsRefusedWithItsLine) {
  dir.write("book.txt", "Ada called.\nA caf\xE9.\n");
  expect_failure(smoke("a") + language + Words{"data=text", "data.train=book.txt"}, 1,
                 "book.txt:2: byte 6 of the line, 0xE9, is not UTF-8");
}

TEST_F(Train, PreprocessingFillsACacheThatIsNeverStale) {
  dir.write("book.txt", repeated(" Ada Berg called.", 20));  // 80 tokens, between BOS and EOS.
  const Words book = language + Words{"data=text", "data.train=book.txt"};
  succeed(smoke("direct") + book + Words{"cache_dir=null"});
  EXPECT_FALSE(dir.has("outputs/cache"));

  succeed(smoke("fill") + book + Words{"mode=preprocess"});
  EXPECT_EQ(results("fill").at("train_examples"), 10);  // 73 targets
  EXPECT_EQ(results("fill").at("validation_examples"), 1);
  EXPECT_PRED2(contains, succeed(smoke("cached") + book), "Reading the preprocessed data from outputs/cache/");
  expect_same_outcome("direct", "cached");

  fs::resize_file(entries_in(dir.path() / "outputs/cache").at(0), 100);
  EXPECT_PRED2(contains, succeed(smoke("damaged") + book), "is damaged, so the data is preprocessed again");
  expect_same_outcome("direct", "damaged");

  dir.write("book.txt", repeated(" Ben Cruz left.", 20));
  const std::string log = succeed({"--resume", "cached", "max_steps=3"});
  EXPECT_FALSE(contains(log, "Reading the preprocessed data")) << log;
  EXPECT_PRED2(contains, log, "The data has changed since the checkpoint");
}

TEST_F(Train, OneRankTokenizesForAllAndReplacesWhatAKilledOneLeft) {
  dir.write("book.txt", repeated(" Ada Berg called.", 20'000));
  fs::permissions(dir.path() / "book.txt", fs::perms::owner_read);
  const Words book = language + Words{"data=text", "data.train=book.txt", "eval_examples=4", "ladon.nprocs=2"};
  const std::string log = succeed(smoke("first") + book);
  EXPECT_PRED2(contains, log, "9001 to train on, 1000 to validate on");
  EXPECT_PRED2(contains, log, "Writing the preprocessed data");
  EXPECT_EQ(log.find("Writing the preprocessed data"), log.rfind("Writing the preprocessed data"));
  const fs::path entry = entries_in(dir.path() / "outputs/cache").at(0);
  EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);

  fs::resize_file(entry, 1000);
  fs::rename(entry, entry.parent_path() / ("." + entry.stem().string() + ".partial"));
  succeed(smoke("second") + book);
  EXPECT_EQ(entries_in(entry.parent_path()), std::vector{entry});
  expect_same_outcome("first", "second");

  EXPECT_PRED2(contains, succeed(smoke("third") + book + Words{"cache_dir=book.txt/cache"}), "are not cached");
  expect_same_outcome("first", "third");
}

TEST_F(Train, AWarningOfLongRecordsIsRepeatedFromTheCache) {
  dir.write("records.jsonl", R"([{"text": " Ada"}, {"text": " Ada Berg called. Ben Cruz left."}])");
  const Words records = language + Words{"data=jsonl", "data.train=records.jsonl", "data.pack=false",
                                         "data.validation_fraction=0", "mode=preprocess"};
  for (const char* name : {"a", "b"}) {
    EXPECT_PRED2(contains, succeed(smoke(name) + records), "1 of the 2 train records are longer than context_length");
  }
}

TEST_F(Train, RecordsWithTheSameTextAreHeldOutTogether) {
  const std::string ada = R"({"who": {"names": ["Ada"]}, "deed": " left"})";
  const std::string ben = R"({"who": {"names": ["Ben"]}, "deed": " came"})";
  dir.write("records.jsonl", "\xEF\xBB\xBF" + repeated(ada + "\r\n\r\n" + ben + "\n", 5));
  const Words records = smoke("a") + language + Words{"data=jsonl", "data.train=records.jsonl", "mode=preprocess"};
  const Words pairs =
      records + Words{"data.template='{who.names[0]}'", "data.completion='{deed}'", "data.validation_fraction=0.4"};
  succeed(pairs);
  EXPECT_EQ(results("a").at("validation_examples"), 5);
  expect_failure(pairs + Words{"data.validation_fraction=0.1"}, 1,
                 "records.jsonl: validation_fraction is 0.1, but 5 of the 10 records would be held out");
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
