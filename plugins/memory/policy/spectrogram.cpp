#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include <ladon/memory/deep_policy.h>

#include "plugins/memory/policy/fold_frames.h"
#include "plugins/memory/policy/normalizer.h"
#include "plugins/memory/policy/shared_options.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

struct HannWindow {
  std::int64_t length = 0;
  bool periodic = true;

  double at(std::int64_t i) const {
    const auto period = static_cast<double>(periodic ? length : length - 1);
    return (1 - std::cos(2 * std::numbers::pi * static_cast<double>(i) / period)) / 2;
  }
};

void describe(Fields& field, HannWindow& window) {
  field("window_length", window.length).help("Equal to n_fft").required().min(2);
  field("periodic", window.periodic).help("False makes the window symmetric");
}

struct StftParams {
  std::int64_t n_fft = 32;
  std::int64_t hop = 16;
  std::optional<HannWindow> window;
};

void describe(Fields& field, StftParams& params) {
  field("n_fft", params.n_fft).help("Tokens per frame").min(2);
  field("hop_length", params.hop).help("Tokens from one frame to the next").min(1);
  field("window_fn", params.window).help("The frame's window; null: rectangular");
  field.idle("pad_mode", "frames are not centred, so nothing is padded");
  field.only("output_magnitudes", {true}, "phases are not kept");
  field.check([&params] {
    if (params.hop > params.n_fft) {
      throw ArgumentError("hop_length", fmt::format("must be at most n_fft, which is {}", params.n_fft));
    }
    if (params.window && params.window->length != params.n_fft) {
      throw ArgumentError("window_fn.window_length", fmt::format("must equal n_fft, which is {}", params.n_fft));
    }
  });
}

std::vector<float> window_of(const StftParams& stft) {
  std::vector<float> factors;
  for (std::int64_t i = 0; i < stft.n_fft; ++i)
    factors.push_back(stft.window ? static_cast<float>(stft.window->at(i)) : 1);
  return factors;
}

// Describes a slot by the frequencies in the attention that it has received, averaged with a decay.
class Spectrogram final : public TokenEmbedding {
 public:
  struct Options {
    StftParams stft;
    OutputParams output;
  };

  explicit Spectrogram(const Options& options)
      : stft_(options.stft),
        framing_(window_of(stft_), stft_.hop, std::pow(options.output.ema.coeff, static_cast<double>(stft_.hop))) {
    const OutputParams& output = options.output;
    if (!output.reduction) throw ArgumentError("output_params.reduction_mode", "a spectrogram needs ema");
    if (output.normalize) {
      normalizer_.emplace(size(), Normalizer::Options{output.collect_in_training, output.collect_in_evaluation});
    }
  }

  std::int64_t size() const override { return stft_.n_fft / 2 + 1; }
  std::int64_t stride() const override { return stft_.hop; }
  Normalizer* normalizer() override { return normalizer_ ? &*normalizer_ : nullptr; }
  std::unique_ptr<TokenHistory> start() override;

 private:
  class History;

  StftParams stft_;
  Framing framing_;
  std::optional<Normalizer> normalizer_;
};

// The average is linear in the frames, so each is folded in once its rows are there, and the rows are dropped.
class Spectrogram::History final : public TokenHistory {
 public:
  explicit History(Spectrogram& owner) : owner_(owner) {}

  // No tensor here is ever changed, so the copy may share them.
  std::unique_ptr<TokenHistory> fork() const override { return std::make_unique<History>(*this); }

  void observe(const at::Tensor& attention) override {
    if (rows_.empty()) {
      rows_.push_back(attention.new_zeros({attention.size(0), owner_.stft_.n_fft - owner_.stft_.hop, 1}));
      average_ = attention.new_zeros({attention.size(0), owner_.size(), 1});
    }
    rows_.push_back(attention);
    unfolded_ += attention.size(1);
    if (unfolded_ >= owner_.stft_.hop) fold();
  }

  at::Tensor features(const Slots&) override {
    if (rows_.empty()) throw Error("a spectrogram cannot be read before it has observed any attention");
    // An update at the end of a context falls within a hop, which is completed as if no token attended to anything.
    if (unfolded_ != 0) {
      const at::Tensor latest = rows_.back();
      observe(latest.new_zeros({latest.size(0), owner_.stft_.hop - unfolded_, latest.size(2)}));
    }
    const at::Tensor features = average_.transpose(1, 2);
    return owner_.normalizer_ ? owner_.normalizer_->normalize(features) : features;
  }

  void keep(const at::Tensor& slots) override {
    for (at::Tensor* columns : {&average_, &rows_.front()}) {
      *columns = columns->gather(2, slots.unsqueeze(1).expand({-1, columns->size(1), -1}));
    }
  }

 private:
  void fold() {
    Folded folded = fold_frames(owner_.framing_, rows_, average_);
    average_ = std::move(folded.average);
    rows_ = {std::move(folded.rest)};
    unfolded_ %= owner_.stft_.hop;
  }

  Spectrogram& owner_;
  std::vector<at::Tensor> rows_;  // Each [heads, tokens, slots]. The first holds the overlap with the last frame.
  std::int64_t unfolded_ = 0;     // Rows beyond that overlap.
  at::Tensor average_;            // [heads, bins, slots]
};

std::unique_ptr<TokenHistory> Spectrogram::start() { return std::make_unique<History>(*this); }

void describe(Fields& field, Spectrogram::Options& options) {
  field("stft_params", options.stft).help("The short-time Fourier transform");
  field("output_params", options.output).help("The average over frames, and its normalisation");
  describe_idle_sharing(field);
}

}  // namespace

void add_spectrogram(Registry& registry) {
  registry.add<TokenEmbedding, Spectrogram>("ladon.memory.Spectrogram")
      .alias("memory_policy.AttentionSpectrogram")
      .help("Features from the frequencies in the attention that a token has received");
  registry.add<StftParams>("ladon.memory.StftParams").alias("memory_policy.STFTParams").help("A spectrogram's frames");
  registry.add<HannWindow>("ladon.memory.HannWindow").alias("utils_hydra.torch.hann_window").help("A frame's window");
  registry.add<OutputParams>("ladon.memory.OutputParams")
      .alias("memory_policy.ComponentOutputParams")
      .help("How a component's output is averaged and normalised");
  registry.add<EmaParams>("ladon.memory.EmaParams").alias("memory_policy.EMAParams").help("A moving average");
}

}  // namespace ladon::memory
