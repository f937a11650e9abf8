#include "plugins/lm/models/architectures/llama.h"
#include "plugins/lm/models/architectures/table.h"
#include "plugins/lm/models/sliding_windows.h"

namespace ladon::lm {
namespace {

// A Llama whose layers may have a sliding window.
class Mistral final : public Llama {
 public:
  Mistral(const Config& json, const std::optional<RopeScaling>& scaling)
      : Llama(json, scaling), windows_(SlidingWindows::of_mistral(json, config_.layers)) {}

  std::optional<std::int64_t> window(int layer) const override { return windows_[layer]; }

 private:
  SlidingWindows windows_;
};

}  // namespace

std::shared_ptr<const Architecture> read_mistral(const Config& json, const std::optional<RopeScaling>& scaling) {
  return std::make_shared<Mistral>(json, scaling);
}

}  // namespace ladon::lm
