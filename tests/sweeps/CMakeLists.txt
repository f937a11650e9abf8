add_library(ladon_test_slurm STATIC slurm_cluster.cpp)
target_link_libraries(ladon_test_slurm PUBLIC ladon_test_support)

ladon_add_plugin(stranger stranger_plugin.cpp)
add_executable(walker walker.cpp)
target_link_libraries(walker PRIVATE ladon::ladon)
set_target_properties(stranger walker PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stranger
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

ladon_add_test(sweeps_test
  SOURCES
    advice_test.cpp code_test.cpp command_test.cpp growth_test.cpp identity_test.cpp idle_settings_test.cpp
    outcome_test.cpp process_test.cpp pruned_replicates_test.cpp pruners_test.cpp pruning_test.cpp replicates_test.cpp
    resume_test.cpp search_test.cpp secrets_test.cpp slurm_accounting_test.cpp slurm_test.cpp sweep_test.cpp sweeps.cpp
    swept_settings_test.cpp
  LIBRARIES ladon::ladon ladon_test_slurm)
ladon_add_test(reports_test
  SOURCES
    ../reports/diff_test.cpp ../reports/live_test.cpp ../reports/page_test.cpp ../reports/across_runs_test.cpp sweeps.cpp
  LIBRARIES ladon::ladon)
ladon_add_test(slow_sweeps_test
  SOURCES slow_slurm_test.cpp sweeps.cpp
  LIBRARIES ladon::ladon ladon_test_slurm
  LABELS slow)
foreach(test sweeps_test reports_test slow_sweeps_test)
  add_dependencies(${test} probe stranger walker)
  target_compile_definitions(${test} PRIVATE
    WALKER="$<TARGET_FILE:walker>"
    PLUGIN_PATH="$<TARGET_FILE_DIR:stranger>:$<TARGET_FILE_DIR:probe>")
endforeach()
