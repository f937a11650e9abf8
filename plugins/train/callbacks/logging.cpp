#include <cmath>

#include <fmt/format.h>

#include <ladon/progress.h>

#include "plugins/train/callbacks/callbacks.h"
#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"

namespace ladon::train {
namespace {

Metrics metrics_of(const Loop::Row& row) {
  Metrics all = row.training;
  if (row.validation) all.insert(row.validation->metrics.begin(), row.validation->metrics.end());
  return all;
}

class MetricsLog final : public LoopCallback {
 public:
  MetricsLog(const Best& best, std::optional<std::int64_t> every) : best_(best), every_(every) {}

  void after_validation(Loop& loop) override {
    log_once(loop.job(), loop.row().validation->summary + (best_.has_changed() ? " (best)" : ""));
  }
  void after_step(Loop& loop) override {
    const Loop::Row& row = loop.row();
    if (!row.validation && (!every_ || row.number % *every_ != 0)) return;
    if (const Metrics metrics = metrics_of(row); !metrics.empty()) loop.job().log_metrics(row.number, metrics);
  }
  // A validation that ends training before its step leaves a row that is still open.
  void on_end(Loop& loop) override { after_step(loop); }

 private:
  const Best& best_;
  std::optional<std::int64_t> every_;
};

class LatestMetrics final : public LoopCallback {
 public:
  explicit LatestMetrics(Metrics& latest) : latest_(latest) {}

  void after_step(Loop& loop) override {
    for (const auto& [name, value] : metrics_of(loop.row())) latest_[name] = value;
  }
  void save(CheckpointDraft& draft) override {
    std::erase_if(latest_, [](const auto& entry) { return !std::isfinite(entry.second); });  // JSON cannot hold them.
    draft.state.set("latest", Codec<Metrics>::write(latest_));
  }
  void load(const Checkpoint& checkpoint) override { latest_ = checkpoint.state().get<Metrics>("latest"); }

 private:
  Metrics& latest_;
};

class ProgressBar final : public LoopCallback {
 public:
  explicit ProgressBar(std::string label) : label_(std::move(label)) {}

  void on_start(Loop& loop) override {
    if (loop.job().rank() != 0) return;
    bar_.emplace(label_.empty() ? "Training" : label_, loop.plan().steps, Progress::Unit::items, loop.step());
  }
  void after_training(Loop& loop) override {
    if (!bar_) return;
    std::string losses;
    for (const auto& [name, value] : loop.row().training) {
      if (name.ends_with("loss")) losses += fmt::format("{}{} {:.4g}", losses.empty() ? "" : ", ", name, value);
    }
    bar_->update(static_cast<std::uint64_t>(loop.step()), losses);
  }
  void before_validation(Loop&) override { hide(); }
  void on_interrupt(Loop&) override { hide(); }
  void on_end(Loop&) override { bar_.reset(); }
  void save(CheckpointDraft& draft) override { draft.state.set("name", label_); }

 private:
  void hide() {
    if (bar_) bar_->hide();
  }

  std::string label_;
  std::optional<Progress> bar_;
};

}  // namespace

std::shared_ptr<LoopCallback> log_metrics(const Best& best, std::optional<std::int64_t> every) {
  return std::make_shared<MetricsLog>(best, every);
}

std::shared_ptr<LoopCallback> keep_latest_metrics(Metrics& latest) { return std::make_shared<LatestMetrics>(latest); }

std::shared_ptr<LoopCallback> show_progress(std::string label) {
  return std::make_shared<ProgressBar>(std::move(label));
}

}  // namespace ladon::train
