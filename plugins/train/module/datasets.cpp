#include "plugins/train/module/datasets.h"

#include <ATen/ops/stack.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "plugins/digest/digest.h"
#include "plugins/train/failures.h"
#include "plugins/train/messages.h"
#include "plugins/train/seeding.h"
#include "plugins/train/split_name.h"
#include "plugins/train/targets.h"

namespace ladon::train {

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

Dataset* Datasets::of(Split split) const {
  if (split != Split::train) return split == Split::validation ? validation.get() : test.get();
  const auto* numbered = std::get_if<std::shared_ptr<Dataset>>(&train);
  return numbered != nullptr ? numbered->get() : nullptr;
}

// Reading all examples could take hours, so the fingerprint covers only the sizes and each split's first example.
DataInfo Datasets::load(DataCache&) {
  DataInfo info;
  Digest digest(Digest::Algorithm::sha256);
  for (const Split split : all_splits) {
    if (of(split) == nullptr) continue;
    try {
      info.sizes[split] = of(split)->size();
      digest.add(fmt::format("{} {}\n", name_of(split), info.size(split)));
      seed_generator(c10::kCPU, 0);
      if (info.size(split) > 0) digest.add(pack_tensors(of(split)->get(0)));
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
  std::vector<Tensors> all;
  for (const std::int64_t example : examples) all.push_back(of(split)->get(example));
  const NamedBatch named{of(split)->collate(all)};
  return {named["inputs"], named["targets"]};
}

NamedBatch BatchReader::read(Split split, std::span<const std::int64_t> examples, std::int64_t place) const {
  const auto seed_at = [&](std::int64_t key) { seed_generator(c10::kCPU, mix(seed_, RandomUse::example, split, key)); };
  NamedBatch batch{.size = std::ssize(examples)};
  const auto* sets = dynamic_cast<const Datasets*>(&data_);
  if (sets == nullptr) {
    seed_at(place);
    const auto [inputs, targets] = data_.batch(split, examples);
    batch.tensors = {{"inputs", inputs}, {"targets", targets}};
    return batch;
  }
  std::vector<Tensors> all;
  const auto occasion = [&] {
    return all.size() < examples.size() ? fmt::format("in example {}", examples[all.size()]) : "in making a batch";
  };
  blame_failure(node_.find(name_of(split)).value_or(node_), occasion, [&] {
    for (const std::int64_t example : examples) {
      seed_at(split == Split::train ? place++ : example);
      all.push_back(sets->of(split)->get(example));
    }
    batch.tensors = sets->of(split)->collate(all);
  });
  return batch;
}

static void describe(Fields& field, Datasets& sets) {
  field("train", sets.train).help("The examples to train on; they may be renewed for each epoch");
  field("validation", sets.validation).help("The examples to validate on");
  field("test", sets.test).help("The examples to test on");
}

void add_datasets(Registry& registry) {
  registry.add<Data, Datasets>("ladon.train.Datasets").help("A data set of one's own for each split, for a module");
}

}  // namespace ladon::train
