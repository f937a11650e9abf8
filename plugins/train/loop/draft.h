#pragma once

#include <ladon/torch/run_checkpoints.h>

namespace ladon::train {

/// A checkpoint that the parts of a run are filling.
struct CheckpointDraft : RunCheckpoints::Contents {
  std::filesystem::path folder;  ///< Where it will be written.
};

}  // namespace ladon::train
