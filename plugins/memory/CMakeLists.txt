ladon_add_shipped_plugin(memory
  SOURCES
    policy/normalizer.cpp policy/policies.cpp policy/recency_embedding.cpp policy/scoring.cpp policy/selection.cpp
    policy/spectrogram.cpp
    tasks/folder_sampler.cpp tasks/longbench.cpp tasks/metrics.cpp tasks/records.cpp tasks/task.cpp
    training/fitness.cpp training/settings.cpp training/trainer.cpp training/training_state.cpp training/trials.cpp
    generation_evaluator.cpp memory_model.cpp plugin.cpp
  USES ladon_lm
  LIBRARIES nlohmann_json::nlohmann_json)
