#include "tests/train/support.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <ladon/codec.h>
#include <ladon/formats.h>

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

}  // namespace

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

const Words small_gpt2{"network=gpt2",      "network.hidden_size=16", "network.dropout=0.1",
                       "data=tokens",       "data.train_size=50",     "data.validation_size=10",
                       "data.test_size=10", "batch_size=8",           "micro_batch_size=2",
                       "clip_norm=0.5"};

Words Train::smoke(const std::string& run, const std::string& app) const {
  return {"-cp", source_dir() / "cfgs", "-cn", app, "experiment=smoke", "hydra.run.dir=" + run};
}

Words Train::experiment(const std::string& name, const std::string& run) const {
  return {"-cp", source_dir() / "cfgs", "-cn", "train", "experiment=" + name, "hydra.run.dir=" + run};
}

RunOptions Train::options() const {
  return {dir.path(),
          {{"OMP_NUM_THREADS", "1"}, {"LADON_PLUGIN_PATH", ladon_program().parent_path() / "../tests/own_parts"}}};
}

std::string Train::succeed(const Words& arguments) const {
  const RunResult result = run(arguments);
  if (result.status != 0) throw std::runtime_error(result.out + result.err);
  return result.out + result.err;
}

void Train::expect_failure(const Words& arguments, int status, const std::string& message) const {
  const RunResult result = run(arguments);
  EXPECT_EQ(result.status, status) << message;
  EXPECT_PRED2(contains, result.err, message);
}

std::map<std::string, double> Train::results(const std::string& run) const {
  return Config(load(dir.path() / run / "metrics.json")).as<std::map<std::string, double>>();
}

Numbers Train::column(const std::string& run, const std::string& name) const {
  const Words lines = split(dir.read(run + "/metrics.csv"), '\n');
  const Words header = split(lines.at(0), ',');
  const auto place = static_cast<std::size_t>(std::ranges::find(header, name) - header.begin());
  if (place == header.size()) throw std::runtime_error("metrics.csv has no column " + name);
  Numbers numbers;
  for (std::size_t row = 1; row < lines.size(); ++row) {
    const Words cells = split(lines[row], ',');
    if (place < cells.size() && !cells[place].empty()) numbers.push_back(std::stod(cells[place]));
  }
  return numbers;
}

Words Train::checkpoints(const std::string& run) const {
  Words names;
  for (const auto& entry : fs::directory_iterator(dir.path() / run / "checkpoints")) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string Train::weights(const std::string& run, const std::string& checkpoint) const {
  return dir.read(run + "/checkpoints/" + checkpoint + "/model.safetensors");
}

void Train::expect_same_outcome(const std::string& left, const std::string& right) const {
  std::vector<fs::path> files{"metrics.csv", "metrics.json", "checkpoints/best/model.safetensors"};
  for (const auto& entry : fs::directory_iterator(dir.path() / left / "checkpoints/last")) {
    files.push_back("checkpoints/last" / entry.path().filename());
  }
  for (const fs::path& file : files) EXPECT_TRUE(dir.read(left / file) == dir.read(right / file)) << right / file;
}

void expect_close(const Numbers& found, const Numbers& expected, double share) {
  ASSERT_FALSE(expected.empty());
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    ASSERT_NEAR(found[i], expected[i], share * std::abs(expected[i])) << "at " << i;
  }
}

}  // namespace ladon::test
