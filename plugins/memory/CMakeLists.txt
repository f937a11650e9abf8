ladon_add_shipped_plugin(memory
  SOURCES
    inference/cache_trace.cpp inference/decoding.cpp inference/evaluators.cpp inference/forced_evaluators.cpp
    inference/generator.cpp inference/memory_model.cpp inference/prompt_evaluator.cpp
    policy/attention_baselines.cpp policy/baselines.cpp policy/budget.cpp policy/cues.cpp policy/deep_policy.cpp
    policy/fold_frames.cpp policy/normalizer.cpp policy/observations.cpp policy/panel.cpp policy/parameter_copies.cpp
    policy/policy_file.cpp policy/recency_embedding.cpp policy/rotary.cpp policy/rule.cpp policy/scoring.cpp
    policy/selection.cpp policy/spectrogram.cpp
    tasks/folder_sampler.cpp tasks/generated_pool.cpp tasks/generated_sampler.cpp tasks/longbench.cpp tasks/metrics.cpp
    tasks/prompts.cpp tasks/records.cpp tasks/ruler_samplers.cpp tasks/task.cpp tasks/task_pool.cpp
    tasks/template_fields.cpp tasks/text_sampler.cpp tasks/zip.cpp
    training/answers.cpp training/auxiliary_losses.cpp training/comparison.cpp training/fitness.cpp
    training/policy_evolution.cpp training/policy_runner.cpp training/settings.cpp training/trainer.cpp
    training/trials.cpp
    viewing/cache_page.cpp viewing/generate.cpp
    job_parts.cpp plugin.cpp
  USES ladon_lm
  LIBRARIES ladon_digest ladon_hub ladon_libzip ladon_train nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set(report ${PROJECT_SOURCE_DIR}/core/sweep/report/page)
ladon_embed_page(ladon_memory cache_page_assets.h ladon::memory::cache_page
  STYLES ${report}/report.css viewing/page/cache.css
  SCRIPTS ${report}/dom.js ${report}/format.js viewing/page/cache.js)
# GCC takes the empty payload of an inlined std::optional for one that is read.
target_compile_options(ladon_memory PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
