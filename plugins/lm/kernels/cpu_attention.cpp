// A thread rearranges one KV head's keys and values into panels, and then takes that head's queries a few at a time.
// The slots lie across the vector lanes, so the scores never leave the CPU's caches, and the weights come out as dense
// rows, which is how policies read them.

#include "plugins/lm/kernels/cpu_attention.h"

#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include <ATen/Parallel.h>

#include "plugins/torch/simd.h"

namespace ladon::lm {
namespace {

constexpr float hidden_score = -std::numeric_limits<float>::infinity();

// Interleaves the first halves of two vectors into `low`, and their second halves into `high`.
template <class Words, std::size_t... Lane>
LADON_KERNEL void zip(const Words& a, const Words& b, Words& low, Words& high, std::index_sequence<Lane...>) {
  constexpr std::size_t lanes = sizeof...(Lane);
  low = __builtin_shufflevector(a, b, (Lane / 2 + Lane % 2 * lanes)...);
  high = __builtin_shufflevector(a, b, (Lane / 2 + Lane % 2 * lanes + lanes / 2)...);
}

// Transposes a square of Cpu::lanes words. Zipping its upper half with its lower half often enough does that.
template <class Cpu, class T>
LADON_KERNEL void transpose_words(const T* from, std::int64_t from_step, T* to, std::int64_t to_step) {
  constexpr std::size_t lanes = Cpu::lanes;
  constexpr std::size_t rounds = std::countr_zero(lanes);
  typename Cpu::Words rows[rounds + 1][lanes];  // NOLINT(modernize-avoid-c-arrays): as in simd::multiply.
#pragma GCC unroll 16
  for (std::size_t i = 0; i < lanes; ++i) std::memcpy(&rows[0][i], from + i * from_step, sizeof rows[0][i]);
#pragma GCC unroll 32
  for (std::size_t step = 0; step < rounds * lanes / 2; ++step) {
    const std::size_t round = step / (lanes / 2);
    const std::size_t i = step % (lanes / 2);
    zip(rows[round][i], rows[round][i + lanes / 2], rows[round + 1][2 * i], rows[round + 1][2 * i + 1],
        std::make_index_sequence<lanes>());
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < lanes; ++i) std::memcpy(to + i * to_step, &rows[rounds][i], sizeof rows[0][i]);
}

// Turns scores into weights that are yet to be divided by their sum, and returns that. `count` is a multiple of Lanes.
// `scale` turns a score into a power of two.
template <std::size_t Lanes>
LADON_KERNEL float exponentiate(float* scores, std::int64_t count, float scale) {
  const auto larger = [](float a, float b) { return a > b ? a : b; };
  std::array<float, Lanes> highest;
  highest.fill(hidden_score);
  for (const float* some = scores; some < scores + count; some += Lanes) {
#pragma omp simd
    for (std::size_t i = 0; i < Lanes; ++i) highest[i] = larger(some[i], highest[i]);
  }
  const float top = simd::reduce(highest, larger);
  std::array<float, Lanes> sums{};
  for (float* some = scores; some < scores + count; some += Lanes) {
#pragma omp simd
    for (std::size_t i = 0; i < Lanes; ++i) sums[i] += some[i] = simd::exp2_of_negative((some[i] - top) * scale);
  }
  return simd::reduce(sums, std::plus<>());
}

// A tensor [heads, rows, head size] of float32 or bfloat16, whose rows are dense.
struct HeadRows {
  explicit HeadRows(const at::Tensor& tensor)
      : data(static_cast<char*>(tensor.data_ptr())),
        head_bytes(tensor.stride(0) * tensor.element_size()),
        row_bytes(tensor.stride(1) * tensor.element_size()),
        is_narrow(tensor.scalar_type() == at::kBFloat16) {}

  // Calls `use` with a pointer to the row.
  LADON_KERNEL void visit(std::int64_t head, std::int64_t row, const auto& use) const {
    char* const start = data + head * head_bytes + row * row_bytes;
    is_narrow ? use(reinterpret_cast<simd::Bfloat16*>(start)) : use(reinterpret_cast<float*>(start));
  }

  LADON_KERNEL void prefetch(std::int64_t head, std::int64_t row, std::int64_t size) const {
    const char* const start = data + head * head_bytes + row * row_bytes;
    for (std::int64_t byte = 0; byte < size * (is_narrow ? 2 : 4); byte += simd::cache_line)
      __builtin_prefetch(start + byte);
  }

  char* data;
  std::int64_t head_bytes;
  std::int64_t row_bytes;
  bool is_narrow;
};

struct AttentionProblem {
  HeadRows queries;
  HeadRows keys;
  HeadRows values;
  HeadRows mixed;
  float* weights;              // [KV heads, tokens, slots], or null.
  const std::int64_t* starts;  // [KV heads, tokens], or null.
  std::int64_t tokens;
  std::int64_t slots;
  std::int64_t size;
  std::int64_t group;  // Query heads for each KV head.
  std::int64_t block;  // Tokens that are multiplied together.
};

// The attention of one KV head's query heads, for the tokens from `first` to `last`.
template <class Cpu>
class HeadAttention {
 public:
  LADON_KERNEL HeadAttention(const AttentionProblem& problem, std::int64_t head, std::int64_t first, std::int64_t last)
      : problem_(problem),
        head_(head),
        first_(first),
        last_(last),
        seen_(simd::round_up(end_of(last - 1) - start_of(first) / width * width, width)),
        room_(last - first > problem.block ? seen_ : width),
        padded_(simd::round_up(problem.size, Narrow::width)),
        step_(seen_ + Narrow::width) {
    const std::int64_t rows = problem.block * problem.group;
    float* unused = simd::scratch((2 * room_ + Cpu::lanes + 2 * rows) * padded_ + 2 * rows * step_ + rows);
    for (const auto& [part, count] : {std::pair(&keys_, room_ * padded_), std::pair(&values_, room_ * padded_),
                                      std::pair(&staged_, Cpu::lanes * padded_), std::pair(&queries_, rows * padded_),
                                      std::pair(&rounded_, rows * step_)}) {
      *part = reinterpret_cast<Factor*>(std::exchange(unused, unused + count));
    }
    mixed_ = unused;
    scores_ = mixed_ + rows * padded_;
    shares_ = scores_ + rows * step_;
  }

  LADON_KERNEL void run() {
    for (std::int64_t token = first_; token < last_; token += problem_.block) {
      attend(token, std::min(problem_.block, last_ - token));
    }
  }

 private:
  using Factor = Cpu::Factor;
  using Narrow = simd::Cpu<Cpu::lanes, 2, Factor, Cpu::has_tiles>;  // For the values, since heads may be small.
  static constexpr std::int64_t width = Cpu::width;

  std::int64_t start_of(std::int64_t token) const {
    return problem_.starts != nullptr ? problem_.starts[head_ * problem_.tokens + token] : 0;
  }
  std::int64_t end_of(std::int64_t token) const { return problem_.slots - problem_.tokens + token + 1; }

  // Copies a row, and fills it up with zeros.
  LADON_KERNEL void load(const HeadRows& rows, std::int64_t head, std::int64_t row, Factor* to) const {
    rows.visit(head, row, [&](const auto* from) LADON_KERNEL_LAMBDA {
      std::int64_t left = problem_.size;
      for (; left >= Narrow::width; left -= Narrow::width, from += Narrow::width, to += Narrow::width) {
        simd::convert_n(from, Narrow::width, to);
      }
      if (left == 0) return;
      std::fill_n(to, Narrow::width, Factor());
      simd::convert_n(from, left, to);
    });
  }

  // Copies the keys or values of Cpu::lanes slots into `staged_`, with zeros beyond the last slot.
  LADON_KERNEL void stage(const HeadRows& from, std::int64_t first) const {
    const std::int64_t count = std::clamp<std::int64_t>(problem_.slots - first, 0, Cpu::lanes);
    for (std::int64_t slot = 0; slot < count; ++slot) {
      from.prefetch(head_, first + slot + width, problem_.size);
      load(from, head_, first + slot, staged_ + slot * padded_);
    }
    std::fill(staged_ + count * padded_, staged_ + Cpu::lanes * padded_, Factor());
  }

  // Packs the slots from `oldest` on into panels [slots / width, head size, width].
  LADON_KERNEL void pack_keys(std::int64_t oldest) {
    keys_end_ = oldest + room_;
    for (std::int64_t slot = 0; slot < room_; slot += Cpu::lanes) {
      stage(problem_.keys, oldest + slot);
      Factor* const corner = keys_ + slot / width * width * padded_ + slot % width * Cpu::per_word;
      for (std::int64_t i = 0; i < padded_; i += Cpu::lanes * Cpu::per_word) {
        transpose_words<Cpu>(staged_ + i, padded_, corner + i * width, width * Cpu::per_word);
      }
    }
  }

  // The same into panels [head size / Narrow::width, slots, Narrow::width].
  LADON_KERNEL void pack_values(std::int64_t oldest) {
    values_end_ = oldest + room_;
    for (std::int64_t first = 0; first < room_; first += Cpu::lanes) {
      stage(problem_.values, oldest + first);
      for (std::int64_t column = 0; column < padded_; column += Narrow::width) {
        for (std::int64_t slot = 0; slot < Cpu::lanes; slot += Cpu::per_word) {
          const Factor* const from = staged_ + slot * padded_ + column;
          const Factor* const next = from + padded_;
          Factor* const to = values_ + column * room_ + (first + slot) * Narrow::width;
#pragma omp simd
          for (std::int64_t i = 0; i < Narrow::width; ++i) {
            to[i * Cpu::per_word] = from[i];
            if constexpr (Cpu::per_word == 2) to[2 * i + 1] = next[i];
          }
        }
      }
    }
  }

  // The rows are the query heads of the first token, then those of the next. Their columns start at the slot `begin`.
  LADON_KERNEL void attend(std::int64_t first, std::int64_t count) {
    const std::int64_t group = problem_.group;
    const std::int64_t rows = count * group;
    const std::int64_t begin = start_of(first) / width * width;
    const std::int64_t columns = simd::round_up(end_of(first + count - 1) - begin, std::max(Cpu::lanes, Cpu::depth));
    const auto scale = static_cast<float>(std::numbers::log2e / std::sqrt(problem_.size));

    for (std::int64_t row = 0; row < rows; ++row) {
      load(problem_.queries, head_ * group + row % group, first + row / group, queries_ + row * padded_);
    }
    for (std::int64_t column = 0; column < columns; column += width) {
      if (begin + column >= keys_end_) pack_keys(begin + column);
      simd::multiply<Cpu>({queries_, rows, simd::round_up(problem_.size, Cpu::depth), padded_},
                          keys_ + (begin + column + room_ - keys_end_) * padded_, scores_ + column, step_);
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      float* const scores = scores_ + row * step_;
      std::fill(scores, scores + start_of(first + row / group) - begin, hidden_score);
      std::fill(scores + end_of(first + row / group) - begin, scores + columns, hidden_score);
      shares_[row] = 1 / exponentiate<Cpu::lanes>(scores, columns, scale);
      if constexpr (Cpu::per_word == 2) simd::convert_n(scores, columns, rounded_ + row * step_);
      if (problem_.weights != nullptr && row % group == group - 1) {
        report_weights(first + row / group, row + 1 - group, begin);
      }
    }
    const Factor* const factors = Cpu::per_word == 2 ? rounded_ : reinterpret_cast<const Factor*>(scores_);
    for (std::int64_t column = 0; column < columns; column += room_) {
      if (begin + column >= values_end_) pack_values(begin + column);
      const Factor* const panels = values_ + (begin + column + room_ - values_end_) * Narrow::width;
      for (std::int64_t i = 0; i < padded_; i += Narrow::width) {
        simd::multiply<Narrow>({factors + column, rows, std::min(room_, columns - column), step_}, panels + i * room_,
                               mixed_ + i, padded_, /*adds=*/column > 0);
      }
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      const float* const from = mixed_ + row * padded_;
      const float share = shares_[row];
      const std::int64_t size = problem_.size;
      problem_.mixed.visit(head_ * group + row % group, first + row / group, [=]<class T>(T* to) LADON_KERNEL_LAMBDA {
#pragma omp simd
        for (std::int64_t i = 0; i < size; ++i) to[i] = simd::convert<T>(from[i] * share);
      });
    }
  }

  // Writes the mean of a token's rows.
  LADON_KERNEL void report_weights(std::int64_t token, std::int64_t first_row, std::int64_t begin) const {
    float* const all = problem_.weights + (head_ * problem_.tokens + token) * problem_.slots;
    float* const means = all + begin;
    const std::int64_t count = end_of(token) - begin;
    std::fill(all, all + problem_.slots, 0.0F);
    for (std::int64_t row = first_row; row < first_row + problem_.group; ++row) {
      const float* const scores = scores_ + row * step_;
      const float share = shares_[row] / static_cast<float>(problem_.group);
#pragma omp simd
      for (std::int64_t i = 0; i < count; ++i) means[i] += scores[i] * share;
    }
  }

  const AttentionProblem problem_;
  const std::int64_t head_;
  const std::int64_t first_;
  const std::int64_t last_;
  const std::int64_t seen_;  // The slots that any of the tokens attends to, as whole panels.
  // The slots that are packed at a time. A single block uses each panel once, so it packs one, which stays in L1.
  const std::int64_t room_;
  const std::int64_t padded_;  // The head size, as whole vectors.
  const std::int64_t step_;    // From one row of scores to the next. A power of two would crowd the cache's sets.
  std::int64_t keys_end_ = 0;  // The slot after those that are packed.
  std::int64_t values_end_ = 0;
  Factor* keys_;
  Factor* values_;
  Factor* staged_;
  Factor* queries_;
  Factor* rounded_;  // The weights, for a CPU that multiplies bfloat16.
  float* mixed_;
  float* scores_;
  float* shares_;  // One over each row's sum.
};

// The tokens whose query heads fill the rows that the CPU multiplies at once.
std::int64_t count_block_tokens(std::int64_t group, at::ScalarType type) {
  if (type == at::kBFloat16 && simd::has_tiles()) return std::max<std::int64_t>(32 / group, 1);
  return 6 / std::gcd<std::int64_t>(6, group);
}

void attend_in_blocks(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                      const at::Tensor& starts, const Attended& results) {
  const std::int64_t group = queries.size(0) / keys.size(0);
  const AttentionProblem problem{.queries = HeadRows(queries),
                                 .keys = HeadRows(keys),
                                 .values = HeadRows(values),
                                 .mixed = HeadRows(results.mixed),
                                 .weights = results.weights.defined() ? results.weights.data_ptr<float>() : nullptr,
                                 .starts = starts.defined() ? starts.const_data_ptr<std::int64_t>() : nullptr,
                                 .tokens = queries.size(1),
                                 .slots = keys.size(1),
                                 .size = queries.size(2),
                                 .group = group,
                                 .block = std::min(queries.size(1), count_block_tokens(group, keys.scalar_type()))};
  const std::int64_t blocks = (problem.tokens + problem.block - 1) / problem.block;
  const std::int64_t work = problem.block * group * problem.size * problem.slots;
  at::parallel_for(0, keys.size(0) * blocks, simd::grain(work), [&](std::int64_t begin, std::int64_t end) {
    const auto body = [&]<class Cpu>(Cpu) {
      for (std::int64_t head = begin / blocks; head * blocks < end; ++head) {
        const std::int64_t first = std::max<std::int64_t>(begin - head * blocks, 0) * problem.block;
        const std::int64_t last = std::min((end - head * blocks) * problem.block, problem.tokens);
        HeadAttention<Cpu>(problem, head, first, last).run();
      }
    };
    problem.keys.is_narrow ? simd::dispatch_bfloat16(body) : simd::dispatch(body);
  });
}

}  // namespace

Attended attend_on_cpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, bool wants_weights,
                       const at::Tensor& starts) {
  const at::ScalarType type = queries.scalar_type();
  TORCH_CHECK(
      (type == at::kFloat || type == at::kBFloat16) && keys.scalar_type() == type && values.scalar_type() == type,
      "queries, keys and values must all be float32 or all bfloat16");
  const std::int64_t tokens = queries.size(1);
  Attended results{queries.new_empty({tokens, queries.size(0), queries.size(2)}).transpose(0, 1),
                   wants_weights ? queries.new_empty({keys.size(0), tokens, keys.size(1)}, at::kFloat) : at::Tensor()};
  const auto dense = [](const at::Tensor& each) { return each.stride(2) == 1 ? each : each.contiguous(); };
  attend_in_blocks(dense(queries), dense(keys), dense(values),
                   starts.defined() ? starts.expand({keys.size(0), tokens}).contiguous() : starts, results);
  return results;
}

}  // namespace ladon::lm
