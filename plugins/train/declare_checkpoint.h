#pragma once

#include <algorithm>
#include <filesystem>

#include <ladon/job.h>

namespace ladon::train {

/// Declares a checkpoint whose weights the job reads as part of its data, unless it is one of the job's own.
inline void declare_checkpoint(const Job& job, const std::filesystem::path& checkpoint) {
  const std::filesystem::path own = std::filesystem::weakly_canonical(job.output_dir() / "checkpoints");
  const std::filesystem::path folder = std::filesystem::weakly_canonical(checkpoint);
  if (std::ranges::mismatch(own, folder).in1 != own.end()) declare_data(checkpoint);
}

}  // namespace ladon::train
