#include "plugins/memory/policy/fold_frames.h"

#include <cmath>

#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>

#include "plugins/memory/policy/slots.h"
#include "plugins/torch/simd.h"
#include "plugins/torch/transfer.h"

namespace ladon::memory {
namespace {

// Folds all frames for a few slots at a time, as many as the vector lanes hold, so their signal stays in the L1 cache.
class CpuFold {
 public:
  CpuFold(const Framing& framing, std::span<const at::Tensor> runs, const at::Tensor& average)
      : framing_(framing), runs_(runs), average_(average), slots_(runs.back().size(2)) {
    for (const at::Tensor& run : runs) tokens_ += run.size(1);
    frames_ = (tokens_ - framing.fourier.size(1)) / framing.hop + 1;
    folded_ = {average.new_empty({average.size(0), average.size(1), slots_}),
               average.new_empty({average.size(0), tokens_ - frames_ * framing.hop, slots_})};
  }

  Folded run() && {
    constexpr std::int64_t block_slots = 64;
    constexpr std::int64_t least_parallel_work = 32;  // The fewest frames of a block that are worth a thread.
    const std::int64_t blocks = (slots_ + block_slots - 1) / block_slots;
    at::parallel_for(
        0, average_.size(0) * blocks, least_parallel_work / frames_ + 1, [&](std::int64_t begin, std::int64_t end) {
          simd::dispatch([&]<class Cpu>(Cpu) {
            for (std::int64_t tile = begin; tile < end; ++tile) {
              const std::int64_t first = tile % blocks * block_slots;
              for (std::int64_t slot = first; slot < std::min(first + block_slots, slots_); slot += Cpu::width) {
                fold<Cpu>(tile / blocks, slot);
              }
            }
          });
        });
    return std::move(folded_);
  }

 private:
  // Copies `Width` of one head's columns, from `first` on, into `panel`. Returns the end of what it wrote.
  template <std::int64_t Width>
  static float* load(const at::Tensor& tensor, std::int64_t head, std::int64_t first, float* panel) {
    const auto from = tensor.accessor<const float, 3>()[head];
    const std::int64_t rows = from.size(0);
    const std::int64_t count = std::min(Width, from.size(1) - first);
    if (count < Width) std::fill_n(panel, rows * Width, 0);
    for (std::int64_t i = 0; i < count; ++i) {
      for (std::int64_t row = 0; row < rows; ++row) panel[row * Width + i] = from[row][first + i];
    }
    return panel + rows * Width;
  }

  template <std::int64_t Width>
  static void store(const float* panel, const at::Tensor& tensor, std::int64_t head, std::int64_t first) {
    auto to = tensor.accessor<float, 3>()[head];
    for (std::int64_t row = 0; row < to.size(0); ++row) {
      std::copy_n(panel + row * Width, std::min(Width, to.size(1) - first), to[row].data() + first);
    }
  }

  template <class Cpu>
  void fold(std::int64_t head, std::int64_t first) const {
    constexpr std::int64_t width = Cpu::width;
    const std::int64_t length = framing_.fourier.size(1);
    const std::int64_t bins = average_.size(1);
    const simd::Strided fourier{framing_.fourier.const_data_ptr<float>(), 2 * bins, length, length};
    const auto rate = static_cast<float>(1 - framing_.decay);

    float* const parts = simd::scratch((3 * bins + tokens_) * width);
    float* const average = parts + 2 * bins * width;
    float* signal = load<width>(average_, head, first, average);
    float* end = signal;
    for (const at::Tensor& run : runs_) end = load<width>(run, head, first, end);
    for (std::int64_t frame = 0; frame < frames_; ++frame, signal += framing_.hop * width) {
      simd::multiply<Cpu>(fourier, signal, parts, width);
      const float* imaginary = parts + bins * width;
#pragma omp simd
      for (std::int64_t i = 0; i < bins * width; ++i) {
        average[i] += rate * (std::sqrt(parts[i] * parts[i] + imaginary[i] * imaginary[i]) - average[i]);
      }
    }
    store<width>(average, folded_.average, head, first);
    store<width>(signal, folded_.rest, head, first);
  }

  const Framing& framing_;
  std::span<const at::Tensor> runs_;
  const at::Tensor& average_;
  std::int64_t slots_;
  std::int64_t tokens_ = 0;
  std::int64_t frames_ = 0;
  Folded folded_;
};

}  // namespace

Folded fold_frames(const Framing& framing, std::span<const at::Tensor> runs, const at::Tensor& average) {
  return average.is_cpu() ? CpuFold(framing, runs, average).run() : fold_frames_with_aten(framing, runs, average);
}

Folded fold_frames_with_aten(const Framing& framing, std::span<const at::Tensor> runs, const at::Tensor& average) {
  const std::int64_t slots = runs.back().size(2);
  std::vector<at::Tensor> padded;
  for (const at::Tensor& run : runs) padded.push_back(pad_slots(run, slots));
  const at::Tensor signal = at::cat(padded, 1);

  // [heads, frames, frame length, slots]
  const at::Tensor frames = signal.unfold(1, framing.fourier.size(1), framing.hop).transpose(2, 3);
  const auto parts = upload(framing.fourier, signal.device()).matmul(frames).square_().chunk(2, 2);
  at::Tensor moved = pad_slots(average, slots);
  for (const at::Tensor& frame : parts[0].add(parts[1]).sqrt_().unbind(1)) moved = moved.lerp(frame, 1 - framing.decay);
  return {moved, signal.slice(1, frames.size(1) * framing.hop).clone()};
}

}  // namespace ladon::memory
