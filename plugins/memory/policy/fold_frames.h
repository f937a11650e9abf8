#pragma once

#include <span>

#include <ATen/core/Tensor.h>

namespace ladon::memory {

/// How a signal is cut into frames, and how the frames are averaged.
struct Framing {
  /// [2 * bins, frame length]: its product with a frame is the real parts of the transform, then the imaginary parts.
  at::Tensor fourier;
  std::int64_t hop = 1;
  double decay = 0;  ///< The factor by which each frame multiplies the old average.
};

struct Folded {
  at::Tensor average;  ///< [heads, bins, slots]
  at::Tensor rest;     ///< [heads, tokens, slots]: the signal from where the next frame starts.
};

/// Moves `average` towards the magnitudes of each whole frame of the signal, which is `runs` one after the other, each
/// [heads, tokens, slots]. The last run has the most slots, and what the other tensors lack counts as 0.
Folded fold_frames(const Framing& framing, std::span<const at::Tensor> runs, const at::Tensor& average);

/// `fold_frames` in libtorch's operations. It is used on devices other than the CPU.
Folded fold_frames_with_aten(const Framing& framing, std::span<const at::Tensor> runs, const at::Tensor& average);

}  // namespace ladon::memory
