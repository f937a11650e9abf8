add_library(ladon_plugin_test_support STATIC support.cpp)
target_compile_definitions(ladon_plugin_test_support PRIVATE LADON_PLUGIN_FOLDER="$<TARGET_FILE_DIR:ladon_torch>")
target_link_libraries(ladon_plugin_test_support PUBLIC ladon_test_support ladon_memory ladon_evolution fmt::fmt)

ladon_add_test(torch_test
  SOURCES torch/gloo_test.cpp torch/job_settings_test.cpp torch/storage_test.cpp
  LIBRARIES ladon_plugin_test_support)
ladon_add_test(hub_test SOURCES hub/hub_test.cpp hub/mock_server.cpp LIBRARIES ladon_hub)
ladon_add_test(lm_test
  SOURCES lm/chat_test.cpp lm/kernels_test.cpp lm/model_test.cpp lm/tokenizer_test.cpp lm/training_ops_test.cpp
  LIBRARIES ladon_plugin_test_support)
ladon_add_test(evolution_test
  SOURCES evolution/algorithm_test.cpp
  LIBRARIES ladon_plugin_test_support)
ladon_add_test(memory_test
  SOURCES
    hub/mock_server.cpp memory/app_test.cpp memory/budget_test.cpp memory/decoding_test.cpp memory/evaluator_test.cpp
    memory/kvpress_test.cpp memory/policy_test.cpp memory/protocol_test.cpp memory/samplers_test.cpp
    memory/prompts_test.cpp memory/tasks_test.cpp memory/viewing_test.cpp
  LIBRARIES ladon_plugin_test_support ladon_digest ladon_libzip)
target_compile_definitions(memory_test PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}")
ladon_add_test(vectors_test
  SOURCES vectors/policy_test.cpp vectors/training_test.cpp
  LIBRARIES ladon_plugin_test_support
  LABELS vectors)

foreach(instructions avx2 default)
  add_test(NAME Kernels.WithInstructions/${instructions} COMMAND lm_test --gtest_filter=Kernels.*)
  add_test(NAME Spectrogram.WithInstructions/${instructions} COMMAND memory_test --gtest_filter=Spectrogram.*)
  set_tests_properties(Kernels.WithInstructions/${instructions} Spectrogram.WithInstructions/${instructions}
    PROPERTIES ENVIRONMENT ATEN_CPU_CAPABILITY=${instructions})
endforeach()
add_test(NAME Kernels.WithInstructions/avx512_bf16 COMMAND lm_test --gtest_filter=Kernels.*)
set_tests_properties(Kernels.WithInstructions/avx512_bf16 PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX512_CORE_BF16)
