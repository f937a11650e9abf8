#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/log.h>
#include <ladon/plugin.h>
#include <ladon/torch/run_checkpoints.h>

#include "plugins/memory/policy/policy_file.h"
#include "plugins/memory/policy/schedule.h"
#include "plugins/memory/targets.h"
#include "plugins/memory/tasks/task_pool.h"
#include "plugins/memory/training/trainer.h"

namespace ladon::memory {
namespace {

template <class Interface>
std::shared_ptr<Interface> build(Job& job, std::string_view key, const Arguments& arguments = {}) {
  std::shared_ptr<Interface> object = job.instantiate<Interface>(key, arguments);
  if (!object) throw job.config()[key].error("expected a _target_, found null");
  return object;
}

template <class T>
T get_or_default(Job& job, std::string_view key) {
  const std::optional<Config> node = job.config().find(key);
  return node && !node->value().is_null() ? job.get<T>(key) : T();
}

// A run that has begun with a lopsided hold-out keeps it.
void check_splits(Job& job, const TaskSampler& sampler) {
  const bool has_begun = !RunCheckpoints(job.output_dir(), job.group()).names().empty();
  for (const Diagnostic& fault : split_faults(sampler)) {
    if (!has_begun) throw job.config()["task_sampler"].error(fault.message, fault.notes);
    if (job.rank() == 0) log::warn(fault.message);
  }
}

// The keys are those of NAMM's own configs. The parts that need no download are built first, so that their
// faults show at once.
class Namm final : public App {
 public:
  static void declare(Uses& use) {
    use.builds<Trainer>("trainer");
    use.builds<TaskSampler>("task_sampler");
    use.builds<Policy>("memory_policy");
    use.builds<evolution::Algorithm>("evolution_algorithm");
    use.builds<AuxiliaryLoss>("auxiliary_loss").optional();
    use.reads<Baselines>("baselines").optional();
    use.builds<lm::LanguageModel>("pretrained_llm");
    use.builds<MemoryModel>("memory_model").passing({"model", "memory_policy"});
    use.builds<lm::Tokenizer>("tokenizer");
    use.builds<Evaluator>("memory_evaluator").passing({"model", "tokenizer"});
  }

  Metrics run(Job& job) override {
    const auto trainer = build<Trainer>(job, "trainer");
    const auto sampler = build<TaskSampler>(job, "task_sampler");
    check_splits(job, *sampler);
    const auto policy = build<Policy>(job, "memory_policy");
    const auto algorithm = build<evolution::Algorithm>(job, "evolution_algorithm");
    const auto loss = get_or_default<std::shared_ptr<AuxiliaryLoss>>(job, "auxiliary_loss");
    const auto baselines = get_or_default<Baselines>(job, "baselines");

    const auto language_model = build<lm::LanguageModel>(job, "pretrained_llm");
    const auto model = build<MemoryModel>(job, "memory_model", {{"model", language_model}, {"memory_policy", policy}});
    const auto tokenizer = build<lm::Tokenizer>(job, "tokenizer");
    const auto evaluator = build<Evaluator>(job, "memory_evaluator", {{"model", model}, {"tokenizer", tokenizer}});
    check_baselines(baselines, *model);

    const auto* saved = dynamic_cast<const SavedPolicy*>(policy.get());
    if (saved != nullptr && saved->schedule() != model->schedule(*saved) && job.rank() == 0) {
      log::warn(fmt::format("The saved policy was made with update_every={} and compress_after={}; this run evicts {}",
                            to_inline_yaml(Codec<std::optional<std::int64_t>>::write(saved->schedule().every)),
                            to_inline_yaml(Codec<std::optional<PromptPart>>::write(saved->schedule().after)),
                            in_words(model->schedule(*saved))));
    }
    const Value policy_config = saved != nullptr ? saved->config() : job.config()["memory_policy"].resolved();
    return trainer->train(job, {*evaluator, *sampler, *algorithm, loss.get(), baselines, policy_config});
  }
};

}  // namespace
}  // namespace ladon::memory

LADON_PLUGIN(registry) {
  using namespace ladon::memory;
  registry.add<ladon::App, Namm>("namm").help("Evolves a policy that evicts tokens from a language model's KV cache");
  add_spectrogram(registry);
  add_cues(registry);
  add_recency_embedding(registry);
  add_scoring(registry);
  add_selections(registry);
  add_deep_policy(registry);
  add_baselines(registry);
  add_attention_baselines(registry);
  add_saved_policy(registry);
  add_memory_model(registry);
  add_evaluators(registry);
  add_forced_evaluators(registry);
  add_folder_sampler(registry);
  add_generated_sampler(registry);
  add_ruler_samplers(registry);
  add_text_sampler(registry);
  add_mixture(registry);
  add_auxiliary_losses(registry);
  add_trainer(registry);
}
