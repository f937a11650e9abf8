#pragma once

#include <ladon/registry.h>

// Each component keeps its class, its options and its registration in one source file.
namespace ladon::memory {

void add_spectrogram(Registry& registry);
void add_cues(Registry& registry);
void add_recency_embedding(Registry& registry);
void add_scoring(Registry& registry);
void add_selections(Registry& registry);
void add_deep_policy(Registry& registry);
void add_baselines(Registry& registry);
void add_attention_baselines(Registry& registry);
void add_saved_policy(Registry& registry);
void add_memory_model(Registry& registry);
void add_evaluators(Registry& registry);
void add_forced_evaluators(Registry& registry);
void add_folder_sampler(Registry& registry);
void add_generated_sampler(Registry& registry);
void add_ruler_samplers(Registry& registry);
void add_text_sampler(Registry& registry);
void add_mixture(Registry& registry);
void add_auxiliary_losses(Registry& registry);
void add_trainer(Registry& registry);
void add_generate(Registry& registry);

}  // namespace ladon::memory
