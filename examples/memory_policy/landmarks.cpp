#include <ladon/ladon.h>
#include <ladon/memory/policy.h>

// Keeps the newest tokens, and of the older ones every so many.
class Landmarks : public ladon::memory::Policy {
 public:
  struct Options {
    int recent = 16;
    int every = 4;
  };

  explicit Landmarks(Options options) : options_(options) {}

  std::unique_ptr<ladon::memory::LayerPolicy> start(int /*layer*/, const at::Tensor& /*parameters*/) override {
    return std::make_unique<Layer>(options_);
  }

 private:
  struct Layer : ladon::memory::LayerPolicy {
    explicit Layer(Options given) : options(given) {}

    // Returns the slots that stay, for each head.
    at::Tensor select(const ladon::lm::LayerCache& cache) override {
      const at::Tensor positions = cache.positions()[0];  // Here all heads keep the same tokens.
      const at::Tensor is_recent = positions.max().sub(positions).lt(options.recent);
      const at::Tensor is_landmark = positions.remainder(options.every).eq(0);
      return is_recent.logical_or(is_landmark).nonzero().t().expand({cache.positions().size(0), -1});
    }

    Options options;
  };

  Options options_;
};

void describe(ladon::Fields& field, Landmarks::Options& options) {
  field("recent", options.recent).help("How many of the newest tokens stay").min(1);
  field("every", options.every).help("The distance between the older tokens that stay").min(1);
}

LADON_PLUGIN(registry) { registry.add<ladon::memory::Policy, Landmarks>("my.Landmarks"); }
