#pragma once

#include <span>
#include <vector>

#include <ATen/core/Tensor.h>

namespace ladon::memory {

/// How a signal is cut into frames, and how the frames are averaged.
struct Framing {
  /// A frame is as long as its window. Each frame multiplies the old average by `frame_decay`.
  Framing(std::vector<float> frame_window, std::int64_t frame_hop, double frame_decay);

  std::vector<float> window;
  std::int64_t hop;
  double decay;
  /// [2 * bins, frame length]: its product with a frame is the real parts of the transform, then the imaginary parts.
  at::Tensor fourier;
  /// For a frame of even length, [2 * bins, length / 4 + 1]: the same waves without the window, and only their first
  /// quarter, from which the rest follows by symmetry.
  std::vector<float> quarter_waves;
};

struct Folded {
  at::Tensor average;  ///< [heads, bins, slots]
  at::Tensor rest;     ///< [heads, tokens, slots]: the signal from where the next frame starts.
};

/// Moves `average` towards the magnitudes of each whole frame of the signal, which is `runs` one after the other, each
/// [heads, tokens, slots]. The last run has the most slots, and what the other tensors lack counts as 0.
Folded fold_frames(const Framing& framing, std::span<const at::Tensor> runs, const at::Tensor& average);

/// `fold_frames` in libtorch's operations. It is used for frames of odd length, and on devices other than the CPU.
Folded fold_frames_with_aten(const Framing& framing, std::span<const at::Tensor> runs, const at::Tensor& average);

}  // namespace ladon::memory
