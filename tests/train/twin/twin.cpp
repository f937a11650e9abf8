// Examples that optimizers_reference.py computes too.

#include <ATen/ops/tensor.h>

#include <ladon/plugin.h>
#include <ladon/train/data.h>

namespace {

using namespace ladon::train;

struct Waves final : Data {
  DataInfo load(DataCache&) override {
    const Task kind = task == "regression"   ? Task::regression
                      : task == "next_token" ? Task::next_token
                                             : Task::classification;
    return {.task = kind, .inputs = 3, .outputs = 3, .sizes = {{Split::train, 24}, {Split::validation, 8}}};
  }

  Batch batch(Split split, std::span<const std::int64_t> examples) const override {
    const at::Tensor numbers = at::tensor(at::IntArrayRef(examples.data(), examples.size()));
    const at::Tensor phases = numbers.add(split == Split::train ? 1 : 101).outer(at::tensor({1, 3, 8}, at::kLong));
    if (task == "next_token") return {phases.remainder(7), phases.square().add(1).remainder(7)};
    const at::Tensor inputs = phases.sin();
    return {inputs, task == "regression" ? inputs.square() : inputs.argmax(1)};
  }

  std::string task = "classification";
};

void describe(ladon::Fields& field, Waves& waves) { field("task", waves.task); }

}  // namespace

LADON_PLUGIN(registry) { registry.add<Data, Waves>("twin.Waves"); }
