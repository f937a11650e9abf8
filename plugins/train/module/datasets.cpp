#include "plugins/train/module/datasets.h"

#include <ATen/ops/stack.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/train/detail/stream_adapter.h>

#include "plugins/digest/digest.h"
#include "plugins/train/failures.h"
#include "plugins/train/messages.h"
#include "plugins/train/seeding.h"
#include "plugins/train/split_name.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

// A set without a size, as a stream.
class EndlessSet final : public StreamedDataset {
 public:
  explicit EndlessSet(std::shared_ptr<Dataset> set) : set_(std::move(set)) {}

  std::optional<Tensors> next() override { return set_->get(index_++); }
  Tensors collate(const std::vector<Tensors>& examples) override { return set_->collate(examples); }

 private:
  std::shared_ptr<Dataset> set_;
  std::int64_t index_ = 0;
};

// The split's set if it is of this kind, and otherwise a null one.
template <class Kind>
Kind set_of_kind(const Datasets& sets, Split split) {
  const Kind* set = split == Split::train ? std::get_if<Kind>(&sets.train)
                                          : std::get_if<Kind>(split == Split::test ? &sets.test : &sets.validation);
  return set != nullptr ? *set : Kind();
}

}  // namespace

const at::Tensor& NamedBatch::operator[](std::string_view name) const {
  if (const auto found = tensors.find(name); found != tensors.end()) return found->second;
  throw Error(Diagnostic{.message = fmt::format("the batch has no tensor '{}'", name),
                         .notes = {suggest(name, names_in(tensors), "it has")}});
}

Tensors stack_examples(const std::vector<Tensors>& examples) {
  std::map<std::string, std::vector<at::Tensor>> columns;
  for (const Tensors& example : examples) {
    for (const auto& [name, tensor] : example) {
      std::vector<at::Tensor>& column = columns[name];
      column.push_back(tensor);
      if (tensor.sizes() == column[0].sizes()) continue;
      throw Error(Diagnostic{.message = fmt::format("'{}' has the shape {} in one example and {} in another", name,
                                                    column[0].sizes().vec(), tensor.sizes().vec()),
                             .notes = {"to pad them, give the data set a function collate"}});
    }
  }
  Tensors batch;
  for (const auto& [name, column] : columns) {
    if (column.size() != examples.size()) throw Error(fmt::format("only some examples have the tensor '{}'", name));
    batch[name] = at::stack(column);
  }
  return batch;
}

std::vector<Tensors> detail::unstack_examples(const Tensors& batch) {
  std::vector<Tensors> examples(static_cast<std::size_t>(count_examples(batch)));
  for (const auto& [name, tensor] : batch) {
    for (std::int64_t i = 0; Tensors& example : examples) example[name] = tensor[i++];
  }
  return examples;
}

std::int64_t count_examples(const Tensors& examples) {
  if (examples.empty() || !examples.begin()->second.defined()) return 0;
  const auto length = [](const at::Tensor& tensor) { return tensor.dim() > 0 ? tensor.size(0) : -1; };
  const auto& [first_name, first] = *examples.begin();
  for (const auto& [name, tensor] : examples) {
    if (tensor.dim() == 0) throw Error(fmt::format("'{}' is one number, and not one for each example", name));
    if (length(tensor) == length(first)) continue;
    throw Error(fmt::format("'{}' has {} examples, but '{}' has {}", name, length(tensor), first_name, length(first)));
  }
  return length(first);
}

std::shared_ptr<Dataset> Datasets::of(Split split) const { return set_of_kind<std::shared_ptr<Dataset>>(*this, split); }

MakeStream Datasets::stream(Split split) const {
  if (const auto factory = set_of_kind<Factory<StreamedDataset>>(*this, split)) return [factory] { return factory(); };
  if (!is_endless(split)) return nullptr;
  return [set = of(split)] { return std::make_shared<EndlessSet>(set); };
}

// Reading all examples could take hours, so the fingerprint covers only the sizes and each split's first example.
DataInfo Datasets::load(DataCache&) {
  DataInfo info;
  Digest digest(Digest::Algorithm::sha256);
  for (const Split split : all_splits) {
    try {
      if (const MakeStream make = stream(split)) {
        digest.add(fmt::format("{} stream\n", name_of(split)));
        // The stream to train on is only built, to check its arguments. Its position tells whether it has changed.
        if (split == Split::train) {
          make();
        } else if (const NamedBatch first = StreamReader(make, split, 0, SoloGroup()).read(1); first.size > 0) {
          info.sizes[split] = Dataset::unknown_size;
          digest.add(pack_tensors(first.tensors));
        }
      } else if (of(split) != nullptr) {
        info.sizes[split] = of(split)->size();
        digest.add(fmt::format("{} {}\n", name_of(split), info.size(split)));
        seed_generator(c10::kCPU, 0);
        if (info.size(split) > 0) digest.add(pack_tensors(of(split)->get(0)));
      }
    } catch (const ConfigError& error) {
      if (!error.diagnostic().key.empty()) throw;
      throw ArgumentError(name_of(split), fmt::format("cannot read example 0: {}", error.what()));
    } catch (const c10::Error& error) {
      throw ArgumentError(name_of(split), fmt::format("cannot read example 0: {}", error.what_without_backtrace()));
    } catch (const std::exception& error) {
      throw ArgumentError(name_of(split), fmt::format("cannot read example 0: {}", error.what()));
    }
  }
  info.fingerprint = digest.finish();
  return info;
}

Batch Datasets::batch(Split split, std::span<const std::int64_t> examples) const {
  if (of(split) == nullptr) throw Error(fmt::format("the {} examples have no numbers to be read by", name_of(split)));
  std::vector<Tensors> all;
  for (const std::int64_t example : examples) all.push_back(of(split)->get(example));
  const NamedBatch named{of(split)->collate(all)};
  return {named["inputs"], named["targets"]};
}

Config BatchReader::node_of(Split split) const {
  return sets_ != nullptr ? node_.find(name_of(split)).value_or(node_) : node_;
}

NamedBatch BatchReader::read(Split split, std::span<const std::int64_t> examples, std::int64_t place) const {
  const auto seed_at = [&](std::int64_t key) { seed_generator(c10::kCPU, mix(seed_, RandomUse::example, split, key)); };
  NamedBatch batch{.size = std::ssize(examples)};
  if (sets_ == nullptr) {
    seed_at(place);
    const auto [inputs, targets] = data_.batch(split, examples);
    batch.tensors = {{"inputs", inputs}, {"targets", targets}};
    return batch;
  }
  std::vector<Tensors> all;
  const auto occasion = [&] {
    return all.size() < examples.size() ? fmt::format("in example {}", examples[all.size()]) : "in making a batch";
  };
  const std::shared_ptr<Dataset> set = sets_->of(split);
  name_failure(occasion, [&] {
    for (const std::int64_t example : examples) {
      seed_at(split == Split::train ? place++ : example);
      all.push_back(set->get(example));
    }
    batch.tensors = set->collate(all);
  });
  return batch;
}

static void describe(Fields& field, Datasets& sets) {
  field("train", sets.train).help("The examples to train on; they may be renewed for each epoch");
  field("validation", sets.validation).help("The examples to validate on");
  field("test", sets.test).help("The examples to test on");
  field("num_workers", sets.num_workers)
      .help("Processes that load ahead for each rank; they change no result")
      .min(0)
      .max(256);
}

void add_datasets(Registry& registry) {
  registry.add<Data, Datasets>("ladon.train.Datasets").help("A data set of one's own for each split, for a module");
}

}  // namespace ladon::train
