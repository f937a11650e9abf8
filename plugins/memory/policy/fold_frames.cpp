#include "plugins/memory/policy/fold_frames.h"

#include <cmath>
#include <numbers>

#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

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
  LADON_KERNEL static float* load(const at::Tensor& tensor, std::int64_t head, std::int64_t first, float* panel) {
    const auto from = tensor.accessor<const float, 3>()[head];
    const std::int64_t rows = from.size(0);
    const std::int64_t count = std::min(Width, from.size(1) - first);
    if (count == Width && from.stride(1) == 1) {
      for (std::int64_t row = 0; row < rows; ++row) simd::convert_n(&from[row][first], Width, panel + row * Width);
    } else {
      std::fill_n(panel, rows * Width, 0.0F);
      for (std::int64_t row = 0; row < rows && count > 0; ++row) {
        for (std::int64_t i = 0; i < count; ++i) panel[row * Width + i] = from[row][first + i];
      }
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

  // At the samples i, n - i, n/2 - i and n/2 + i of a frame, a wave differs only in its sign, and the signs depend only
  // on whether it is a sine and whether its bin is odd. So four sums of those samples serve all the waves. `sums` is
  // [4, quarter, Width], for the cosines of even and of odd bins, and then the sines.
  template <std::int64_t Width>
  LADON_KERNEL void sum_mirrored(const float* frame, float* sums) const {
    const std::int64_t length = std::ssize(framing_.window);
    const std::int64_t step = (length / 4 + 1) * Width;
    for (std::int64_t i = 0; i <= length / 4; ++i, sums += Width) {
      const std::array places{i, i == 0 ? 0 : length - i, length / 2 - i, length / 2 + i};
      const auto factor = [&](std::size_t which) { return framing_.window[static_cast<std::size_t>(places[which])]; };
      const std::array factors{factor(0), factor(1), factor(2), factor(3)};
#pragma omp simd
      for (std::int64_t lane = 0; lane < Width; ++lane) {
        const float a = frame[places[0] * Width + lane] * factors[0];
        const float b = frame[places[1] * Width + lane] * factors[1];
        const float c = frame[places[2] * Width + lane] * factors[2];
        const float d = frame[places[3] * Width + lane] * factors[3];
        sums[lane] = (a + b) + (c + d);
        sums[step + lane] = (a + b) - (c + d);
        sums[2 * step + lane] = (a - b) - (c - d);
        sums[3 * step + lane] = (a - b) + (c - d);
      }
    }
  }

  template <class Cpu>
  LADON_KERNEL void fold(std::int64_t head, std::int64_t first) const {
    constexpr std::int64_t width = Cpu::width;
    const std::int64_t quarter = std::ssize(framing_.window) / 4 + 1;
    const std::int64_t bins = average_.size(1);
    const auto rate = static_cast<float>(1 - framing_.decay);

    float* const sums = simd::scratch((4 * quarter + 3 * bins + tokens_) * width);
    float* const parts = sums + 4 * quarter * width;
    float* const average = parts + 2 * bins * width;
    float* signal = load<width>(average_, head, first, average);
    float* end = signal;
    for (const at::Tensor& run : runs_) end = load<width>(run, head, first, end);
    for (std::int64_t frame = 0; frame < frames_; ++frame, signal += framing_.hop * width) {
      sum_mirrored<width>(signal, sums);
      for (std::int64_t kind = 0; kind < 4; ++kind) {
        const std::int64_t wave = kind / 2 * bins + kind % 2;
        simd::multiply<Cpu>(
            {framing_.quarter_waves.data() + wave * quarter, (bins + 1 - kind % 2) / 2, quarter, 2 * quarter},
            sums + kind * quarter * width, parts + wave * width, 2 * width);
      }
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

Framing::Framing(std::vector<float> frame_window, std::int64_t frame_hop, double frame_decay)
    : window(std::move(frame_window)), hop(frame_hop), decay(frame_decay) {
  const std::int64_t length = std::ssize(window);
  std::vector<float> entries;
  for (const double shift : {0.0, std::numbers::pi / 2}) {
    for (std::int64_t bin = 0; bin <= length / 2; ++bin) {
      for (std::int64_t i = 0; i < length; ++i) {
        const double wave =
            std::cos(2 * std::numbers::pi * static_cast<double>(bin * i) / static_cast<double>(length) + shift);
        entries.push_back(static_cast<float>(window[static_cast<std::size_t>(i)] * wave));
        // At the quarter's two ends, the four samples that are summed are two, each taken twice.
        if (4 * i <= length) quarter_waves.push_back(static_cast<float>(i == 0 || 4 * i == length ? wave / 2 : wave));
      }
    }
  }
  fourier = at::tensor(entries).view({-1, length});
}

Folded fold_frames(const Framing& framing, std::span<const at::Tensor> runs, const at::Tensor& average) {
  if (average.is_cpu() && framing.window.size() % 2 == 0) return CpuFold(framing, runs, average).run();
  return fold_frames_with_aten(framing, runs, average);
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
