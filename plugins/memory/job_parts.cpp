#include "plugins/memory/job_parts.h"

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/log.h>

#include "plugins/memory/policy/policy_file.h"
#include "plugins/memory/policy/schedule.h"

namespace ladon::memory {
namespace {

// The budget is a key at the top of the config, and reaches a policy only through an interpolation.
void warn_of_idle_budget(const Config& config) {
  for (const std::string key : {"cache_size", "compression_ratio"}) {
    const std::optional<Config> budget = config.find(key);
    if (!budget || budget->value().is_null()) continue;
    const auto& source = budget->origin().source;
    if (!source || source->kind != Source::Kind::command_line) continue;
    const std::string written = to_inline_yaml(config.written());
    if (written.find("${" + key) != std::string::npos || written.find("${oc.select:" + key) != std::string::npos)
      continue;
    log::warn(fmt::format("{0} has no effect on this policy, since none of its arguments is ${{{0}}}", key));
  }
}

}  // namespace

void declare_evaluator(Uses& use) {
  use.builds<lm::LanguageModel>("pretrained_llm");
  use.builds<MemoryModel>("memory_model").passing({"model", "memory_policy"});
  use.builds<lm::Tokenizer>("tokenizer");
  use.builds<Evaluator>("memory_evaluator").passing({"model", "tokenizer"});
}

std::shared_ptr<Evaluator> build_evaluator(Job& job, const std::shared_ptr<Policy>& policy) {
  const auto language_model = build_part<lm::LanguageModel>(job, "pretrained_llm");
  const auto model =
      build_part<MemoryModel>(job, "memory_model", {{"model", language_model}, {"memory_policy", policy}});
  const auto tokenizer = build_part<lm::Tokenizer>(job, "tokenizer");
  auto evaluator = build_part<Evaluator>(job, "memory_evaluator", {{"model", model}, {"tokenizer", tokenizer}});

  if (job.rank() == 0) warn_of_idle_budget(job.config());
  const auto* saved = dynamic_cast<const SavedPolicy*>(policy.get());
  if (saved != nullptr && saved->schedule() != model->schedule(*saved) && job.rank() == 0) {
    log::warn(fmt::format("The saved policy was made with update_every={} and compress_after={}; this run evicts {}",
                          to_inline_yaml(Codec<std::optional<std::int64_t>>::write(saved->schedule().every)),
                          to_inline_yaml(Codec<std::optional<PromptPart>>::write(saved->schedule().after)),
                          in_words(model->schedule(*saved))));
  }
  return evaluator;
}

}  // namespace ladon::memory
