#pragma once

#include <ATen/ops/tensor.h>

#include "plugins/train/data/source_files.h"
#include "plugins/train/split_name.h"

namespace ladon::train {

/// Data that lies in memory as the tensors SPLIT.inputs and SPLIT.targets, with a row for each example.
class TableData : public Data {
 public:
  Batch batch(Split split, std::span<const std::int64_t> examples) const final {
    const at::Tensor rows = at::tensor(at::IntArrayRef(examples.data(), examples.size()));
    const Batch& table = tables_.at(split);
    return {table.inputs.index_select(0, rows), table.targets.index_select(0, rows)};
  }

 protected:
  /// Keeps the tensors, and returns their sizes.
  DataInfo adopt(const Tensors& tensors, Task task, std::int64_t outputs) {
    DataInfo info;
    for (const Split split : all_splits) {
      if (!tensors.contains(tensor_name(split, "inputs"))) continue;
      tables_[split] = {tensors.at(tensor_name(split, "inputs")), tensors.at(tensor_name(split, "targets"))};
      info.sizes[split] = tables_[split].inputs.size(0);
    }
    info.task = task;
    info.inputs = tables_.at(Split::train).inputs.size(1);
    info.outputs = outputs;
    return info;
  }

 private:
  std::map<Split, Batch> tables_;
};

}  // namespace ladon::train
