#include <ladon/plugin.h>

#include "plugins/memory/targets.h"
#include "plugins/memory/training/trainer.h"

namespace ladon::memory {
namespace {

template <class Interface>
std::shared_ptr<Interface> build(Job& job, std::string_view key, const Arguments& arguments = {}) {
  std::shared_ptr<Interface> object = job.instantiate<Interface>(key, arguments);
  if (!object) throw job.config()[key].error("expected a _target_, found null");
  return object;
}

// The keys are those of NAMM's own configs. What needs no network is built first, so that its faults show at once.
class Namm final : public App {
 public:
  static void declare(Uses& use) {
    use.builds<Trainer>("trainer");
    use.builds<TaskSampler>("task_sampler");
    use.builds<Policy>("memory_policy");
    use.builds<evolution::Algorithm>("evolution_algorithm");
    use.builds<lm::LanguageModel>("pretrained_llm");
    use.builds<MemoryModel>("memory_model").passing({"model", "memory_policy"});
    use.builds<lm::Tokenizer>("tokenizer");
    use.builds<Evaluator>("memory_evaluator").passing({"model", "tokenizer"});
  }

  Metrics run(Job& job) override {
    if (const auto loss = job.config().find("auxiliary_loss"); loss && !loss->value().is_null()) {
      throw loss->error("auxiliary losses are not supported; expected null");
    }
    const auto trainer = build<Trainer>(job, "trainer");
    const auto sampler = build<TaskSampler>(job, "task_sampler");
    const auto policy = build<Policy>(job, "memory_policy");
    const auto algorithm = build<evolution::Algorithm>(job, "evolution_algorithm");

    const auto language_model = build<lm::LanguageModel>(job, "pretrained_llm");
    const auto model = build<MemoryModel>(job, "memory_model", {{"model", language_model}, {"memory_policy", policy}});
    const auto tokenizer = build<lm::Tokenizer>(job, "tokenizer");
    const auto evaluator = build<Evaluator>(job, "memory_evaluator", {{"model", model}, {"tokenizer", tokenizer}});
    return trainer->train(job, *evaluator, *sampler, *algorithm);
  }
};

}  // namespace
}  // namespace ladon::memory

LADON_PLUGIN(registry) {
  using namespace ladon::memory;
  registry.add<ladon::App, Namm>("namm").help("Evolves a policy that evicts tokens from a language model's KV cache");
  add_spectrogram(registry);
  add_recency_embedding(registry);
  add_scoring(registry);
  add_selections(registry);
  add_policies(registry);
  add_memory_model(registry);
  add_generation_evaluator(registry);
  add_folder_sampler(registry);
  add_trainer(registry);
}
