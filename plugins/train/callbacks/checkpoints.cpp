#include <fmt/format.h>

#include "plugins/train/callbacks/callbacks.h"
#include "plugins/train/loop/draft.h"

namespace ladon::train {
namespace {

class StepCheckpoints final : public LoopCallback {
 public:
  StepCheckpoints(const Best& best, std::optional<std::size_t> kept) : best_(best), kept_(kept) {}

  void on_start(Loop& loop) override {
    if (loop.saved_step()) link_to_last(loop);  // The job may have died between writing `last` and linking it.
  }
  void after_step(Loop& loop) override {
    if (best_.is_at(loop.step()) || is_due(loop)) write_last(loop);
  }
  void on_end(Loop& loop) override { write_last(loop); }
  void on_interrupt(Loop& loop) override { write_last(loop); }

 private:
  static bool is_due(const Loop& loop) { return loop.step() > 0 && loop.has_reached(loop.plan().checkpoint_every); }

  void write_last(Loop& loop) const {
    if (loop.saved_step() == loop.step()) return;
    loop.save("last");
    link_to_last(loop);
  }

  // Every other checkpoint was once `last`, so none is ever ahead of the step that the run would continue from.
  void link_to_last(const Loop& loop) const {
    const RunCheckpoints checkpoints = loop.checkpoints();
    if (best_.is_at(loop.step())) checkpoints.keep_last_as("best");
    if (is_due(loop) && kept_ != 0U) checkpoints.keep_last_as(fmt::format("step_{}", loop.step()));
    if (kept_) checkpoints.prune(*kept_);
  }

  const Best& best_;
  std::optional<std::size_t> kept_;
};

}  // namespace

std::shared_ptr<LoopCallback> write_checkpoints(const Best& best, std::optional<std::size_t> kept) {
  return std::make_shared<StepCheckpoints>(best, kept);
}

}  // namespace ladon::train
