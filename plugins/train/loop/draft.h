#pragma once

#include <ladon/torch/run_checkpoints.h>

namespace ladon::train {

/// A checkpoint that the parts of a run are filling.
struct CheckpointDraft : RunCheckpoints::Contents {
  std::filesystem::path folder;  ///< Where it will be written.
};

inline Tensors read_if_present(const Checkpoint& checkpoint, std::string_view part) {
  return checkpoint.has(part) ? checkpoint.read(part) : Tensors();
}

}  // namespace ladon::train
