#include <ladon/log.h>
#include <ladon/plugin.h>
#include <ladon/torch/run_checkpoints.h>

#include "plugins/memory/job_parts.h"
#include "plugins/memory/policy/policy_file.h"
#include "plugins/memory/targets.h"
#include "plugins/memory/tasks/task_pool.h"
#include "plugins/memory/training/trainer.h"

namespace ladon::memory {
namespace {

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
    declare_evaluator(use);
  }

  Metrics run(Job& job) override {
    const auto trainer = build_part<Trainer>(job, "trainer");
    const auto sampler = build_part<TaskSampler>(job, "task_sampler");
    check_splits(job, *sampler);
    const auto policy = build_part<Policy>(job, "memory_policy");
    const auto algorithm = build_part<evolution::Algorithm>(job, "evolution_algorithm");
    const auto loss = get_or_default<std::shared_ptr<AuxiliaryLoss>>(job, "auxiliary_loss");
    const auto baselines = get_or_default<Baselines>(job, "baselines");

    const auto evaluator = build_evaluator(job, policy);
    check_baselines(baselines, evaluator->model());

    const auto* saved = dynamic_cast<const SavedPolicy*>(policy.get());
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
  add_generate(registry);
}
