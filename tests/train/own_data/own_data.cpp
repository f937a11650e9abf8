// Data sets as users write them. Each example's target is its number.

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>

#include <torch/data.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/linear.h>
#include <torch/serialize/archive.h>

#include <ladon/train/torch_parts.h>

namespace {

namespace datasets = torch::data::datasets;
using torch::Tensor;
using Example = torch::data::Example<>;
using Examples = std::vector<Example>;

Example numbered(std::int64_t number, double shift = 0) {
  return {torch::randn({3}) + shift, torch::tensor(static_cast<float>(number))};
}

// Reports the mean of the examples' numbers, and how the inputs lie in memory.
struct Probe : torch::nn::Module {
  void step(ladon::train::StepContext& step) {
    step.minimize([&](const ladon::train::NamedBatch& batch) {
      step.log("number", batch["targets"].mean());
      step.log("stride", static_cast<double>(batch["inputs"].stride(0)));
      // A sum of this size starts OpenMP's threads before any worker is forked.
      return (layer(drop(batch["inputs"])) - torch::ones({1 << 17}).mean()).square().mean();
    });
  }

  torch::nn::Dropout drop = register_module("drop", torch::nn::Dropout(0.2));
  torch::nn::Linear layer = register_module("layer", torch::nn::Linear(3, 1));
};

// Its examples depend on the epoch. `saves` is all, nothing, or only the epoch.
struct Stateful : datasets::StatefulDataset<Stateful> {
  Stateful(std::int64_t size, std::string what) : count(size), saves(std::move(what)) {}

  std::optional<Examples> get_batch(std::size_t wanted) override {
    Examples batch;
    for (; batch.size() < wanted && cursor < count; ++cursor) {
      batch.push_back(numbered(first + cursor, static_cast<double>(epoch + cursor % 7)));
    }
    return batch.empty() ? std::nullopt : std::optional(batch);
  }
  std::optional<std::size_t> size() const override { return std::nullopt; }
  void reset() override {
    cursor = 0;
    ++epoch;
  }
  void save(torch::serialize::OutputArchive& archive) const override {
    if (saves != "nothing") archive.write("epoch", epoch);
    if (saves == "all") archive.write("cursor", torch::tensor(cursor));
  }
  void load(torch::serialize::InputArchive& archive) override {
    if (c10::IValue value; archive.try_read("epoch", value)) epoch = value.toInt();
    if (Tensor value; archive.try_read("cursor", value)) cursor = value.item<std::int64_t>();
  }

  std::int64_t count;
  std::string saves;
  std::int64_t first = 0;
  std::int64_t cursor = 0;
  std::int64_t epoch = 0;
};

// Rank 0 has the numbers below `count`, and each later rank the next `others`.
struct Sharded : Stateful {
  Sharded(std::int64_t size, std::int64_t later) : Stateful(size, "all"), others(later) {}

  void shard(int rank, int) {
    if (rank == 0) return;
    first = count + (rank - 1) * others;
    count = others;
  }

  std::int64_t others;
};

// It has no reset and no state, draws from a generator of its own, and ends with an empty batch.
struct Plain : datasets::StreamDataset<Plain> {
  explicit Plain(std::int64_t size) : count(size) {}

  Examples get_batch(std::size_t wanted) override {
    Examples batch;
    while (batch.size() < wanted && cursor < count) batch.push_back(numbered(cursor++, random() % 2 == 0 ? 0 : 1));
    return batch;
  }
  std::optional<std::size_t> size() const override { return std::nullopt; }

  std::int64_t count;
  std::int64_t cursor = 0;
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
};

// It would go on for ever, and only its size ends an epoch. Its generator runs on through a reset.
struct Sized : Plain {
  Sized() : Plain(1000) {}

  std::optional<std::size_t> size() const override { return 18; }
  void reset() { cursor = 0; }
};

// Every example's target lies in the same memory.
struct Direct : ladon::train::StreamedDataset {
  std::optional<ladon::Tensors> next() override {
    if (cursor.item<int>() == 17) return std::nullopt;
    return ladon::Tensors{{"inputs", torch::randn({3})}, {"targets", cursor.add_(1)}};
  }
  ladon::Tensors state() const override { return {{"cursor", cursor}}; }
  void restore(const ladon::Tensors& state) override { cursor = state.at("cursor"); }

  Tensor cursor = torch::tensor(-1.0F);
};

struct Endless : datasets::Dataset<Endless> {
  Example get(std::size_t index) override { return numbered(static_cast<std::int64_t>(index)); }
  std::optional<std::size_t> size() const override { return std::nullopt; }
};

// Three chunks of six examples.
struct Chunks : datasets::ChunkDataReader<Example> {
  using BatchType = Examples;

  Examples read_chunk(std::size_t chunk) override {
    Examples examples;
    for (std::size_t i = 6 * chunk; i < 6 * chunk + 6; ++i) {
      examples.emplace_back(torch::ones({3}), torch::tensor(static_cast<float>(i)));
    }
    return examples;
  }
  std::size_t chunk_count() override { return 3; }
  void reset() override {}
};

auto chunked(std::size_t batch_size) {
  using InOrder = torch::data::samplers::SequentialSampler;
  return datasets::make_shared_dataset<datasets::ChunkDataset<Chunks, InOrder, InOrder>>(
      Chunks(), InOrder(0), InOrder(0), datasets::ChunkDatasetOptions(1, batch_size));
}

// Reads a byte for each example from a file that it keeps open, and writes the reader's pid into the file `pid`.
struct Bytes {
  Bytes(const std::string& name, std::int64_t index, std::string how)
      : file(name), count(std::filesystem::file_size(name)), broken(index), fault(std::move(how)) {}

  Example get(std::size_t index) {
    if (std::cmp_equal(index, broken) && fault == "throw") throw std::runtime_error("the file is gone");
    if (std::cmp_equal(index, broken) && fault == "kill") std::raise(SIGKILL);
    if (index == 1) std::ofstream("pid") << getpid() << '\n';
    file.seekg(static_cast<std::streamoff>(index));
    const Tensor rounded_by_threads = torch::randn({1 << 16}).sum() + torch::randn({4, 4096}).mm(wide).sum();
    return numbered(file.get(), rounded_by_threads.item<double>() / 1000);
  }
  std::size_t size() const { return count; }
  static ladon::Tensors collate(const std::vector<ladon::Tensors>& examples) {
    ladon::Tensors batch = ladon::train::stack_examples(examples);
    batch["inputs"] = batch["inputs"].t().contiguous().t();
    return batch;
  }

  std::ifstream file;
  std::size_t count;
  std::int64_t broken;
  std::string fault;
  Tensor wide = torch::randn({4096, 16});
};

// The example of docs/data.md.
struct Readings : torch::data::datasets::StatefulDataset<Readings> {
  explicit Readings(const std::string& name) : file(name) {}

  std::optional<std::vector<torch::data::Example<>>> get_batch(std::size_t count) override {
    std::vector<torch::data::Example<>> batch;
    for (float x, y; batch.size() < count && file >> x >> y;) {
      batch.emplace_back(torch::tensor({x}), torch::tensor({y}));
    }
    return batch.empty() ? std::nullopt : std::optional(batch);
  }
  std::optional<std::size_t> size() const override { return std::nullopt; }
  void reset() override { seek(0); }
  void save(torch::serialize::OutputArchive& archive) const override {
    archive.write("offset", static_cast<std::int64_t>(file.rdbuf()->pubseekoff(0, std::ios::cur)));
  }
  void load(torch::serialize::InputArchive& archive) override {
    c10::IValue offset;
    archive.read("offset", offset);
    seek(offset.toInt());
  }

  void seek(std::int64_t offset) {
    file.clear();
    file.seekg(offset);
  }
  std::ifstream file;
};

}  // namespace

LADON_PLUGIN(registry) {
  using namespace ladon::train;
  using ladon::arg;
  const auto count = arg<std::int64_t>("count");
  add_module<Probe>(registry, "data.Probe");
  add_dataset<Stateful>(registry, "data.Stateful", count, arg<std::string>("saves", "all"));
  add_dataset<Sharded>(registry, "data.Sharded", count, arg<std::int64_t>("others"));
  add_dataset<Plain>(registry, "data.Plain", count);
  add_dataset<Sized>(registry, "data.Sized");
  registry.add<StreamedDataset, Direct>("data.Direct");
  add_dataset<Readings>(registry, "data.Readings", arg<std::string>("file"));
  add_dataset<Endless>(registry, "data.Endless");
  add_dataset<Bytes>(registry, "data.Bytes", arg<std::string>("file", "bytes.txt"), arg<std::int64_t>("broken", -1),
                     arg<std::string>("fault", ""));
  registry.add("data.Mapped", [] { return make_dataset(Stateful(18, "all").map(torch::data::transforms::Stack<>())); });
  registry.add("data.Chunked", [] { return make_dataset(chunked(5)); });
  registry.add("data.MappedChunks", [] { return make_dataset(chunked(1).map(torch::data::transforms::Stack<>())); });
}
