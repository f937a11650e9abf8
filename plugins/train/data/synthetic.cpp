#include <cmath>

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>

#include <ladon/formats.h>
#include <ladon/torch/random.h>

#include "plugins/digest/digest.h"
#include "plugins/train/data/table_data.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

struct Amounts {
  std::int64_t train = 4096;
  std::int64_t validation = 512;
  std::int64_t test = 512;
  std::uint64_t seed = 0;

  std::map<Split, std::int64_t> by_split() const {
    return {{Split::train, train}, {Split::validation, validation}, {Split::test, test}};
  }
  at::Generator generator(std::string_view purpose) const {
    return at::detail::createCPUGenerator(derive_seed(seed, purpose));
  }
};

void describe(Fields& field, Amounts& amounts) {
  field("train_size", amounts.train).help("Examples to train on").min(1);
  field("validation_size", amounts.validation).help("Examples to validate on").min(0);
  field("test_size", amounts.test).help("Examples to test on").min(0);
  field("seed", amounts.seed).help("Of the data alone, so that runs with different seeds solve the same problem");
}

template <class Options>
std::string fingerprint_of(const Options& options) {
  return sha256(to_json(Codec<Options>::write(options)));
}

struct SyntheticOptions {
  std::int64_t features = 16;
  std::int64_t outputs = 1;
  std::optional<std::int64_t> classes;
  double noise = 0.1;
  Amounts amounts;
};

void describe(Fields& field, SyntheticOptions& options) {
  field("features", options.features).help("Inputs of an example").min(1);
  field("outputs", options.outputs).help("Numbers to predict").min(1);
  field("classes", options.classes).help("Predict one of this many classes instead").min(2);
  field("noise", options.noise).help("The standard deviation of what is added to the teacher's outputs").min(0);
  describe(field, options.amounts);
  field.check([&options] {
    if (options.classes && options.outputs != 1) throw ArgumentError("outputs", "has no effect beside classes");
  });
}

// Normal inputs, labelled by a random network with one hidden layer.
class Synthetic final : public TableData {
 public:
  using Options = SyntheticOptions;

  explicit Synthetic(const Options& options) : options_(options) {}

  DataInfo load(DataCache&) override {
    constexpr std::int64_t hidden = 16;
    const std::int64_t outputs = options_.classes.value_or(options_.outputs);
    const at::Generator teacher = options_.amounts.generator("teacher");
    const at::Tensor first = at::randn({options_.features, hidden}, teacher).div_(std::sqrt(options_.features));
    const at::Tensor second = at::randn({hidden, outputs}, teacher).div_(std::sqrt(hidden / 2.0));

    Tensors tensors;
    for (const auto& [split, size] : options_.amounts.by_split()) {
      const at::Generator random = options_.amounts.generator(name_of(split));
      const at::Tensor inputs = at::randn({size, options_.features}, random);
      const at::Tensor values =
          inputs.mm(first).tanh_().mm(second).add_(at::randn({size, outputs}, random), options_.noise);
      tensors[tensor_name(split, "inputs")] = inputs;
      tensors[tensor_name(split, "targets")] = options_.classes ? values.argmax(1) : values;
    }
    DataInfo info = adopt(tensors, options_.classes ? Task::classification : Task::regression, outputs);
    info.fingerprint = fingerprint_of(options_);
    return info;
  }

 private:
  Options options_;
};

struct RepeatedTokensOptions {
  std::int64_t vocabulary = 32;
  std::int64_t length = 8;
  Amounts amounts;
};

void describe(Fields& field, RepeatedTokensOptions& options) {
  field("vocabulary", options.vocabulary).help("Different tokens").min(2);
  field("length", options.length).help("Tokens to repeat").min(1);
  describe(field, options.amounts);
}

// A random sequence of tokens and then its copy. Only the copy can be predicted, so only the copy is scored.
class RepeatedTokens final : public TableData {
 public:
  using Options = RepeatedTokensOptions;

  explicit RepeatedTokens(const Options& options) : options_(options) {}

  DataInfo load(DataCache&) override {
    const std::int64_t length = options_.length;
    Tensors tensors;
    for (const auto& [split, size] : options_.amounts.by_split()) {
      const at::Tensor once =
          at::randint(options_.vocabulary, {size, length}, options_.amounts.generator(name_of(split)), at::kLong);
      tensors[tensor_name(split, "inputs")] = at::cat({once, once.narrow(1, 0, length - 1)}, 1);
      tensors[tensor_name(split, "targets")] = at::cat({once.new_full({size, length - 1}, no_target), once}, 1);
    }
    DataInfo info = adopt(tensors, Task::next_token, options_.vocabulary);
    info.fingerprint = fingerprint_of(options_);
    return info;
  }

 private:
  Options options_;
};

}  // namespace

void add_synthetic(Registry& registry) {
  registry.add<Data, Synthetic>("ladon.train.Synthetic").help("Random rows, labelled by a random network");
  registry.add<Data, RepeatedTokens>("ladon.train.RepeatedTokens")
      .help("Random tokens that a language model must copy");
}

}  // namespace ladon::train
