ladon_add_plugin(counter counter_plugin.cpp)
set_target_properties(counter PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/counter)

ladon_add_test(ranks_test
  SOURCES counting.cpp loggers_test.cpp settings_test.cpp starters_test.cpp stopping_test.cpp wandb_live_test.cpp
  LIBRARIES ladon::ladon ladon_test_slurm)
add_dependencies(ranks_test counter probe)
set_source_files_properties(counting.cpp PROPERTIES COMPILE_DEFINITIONS
  "PLUGIN_PATH=\"$<TARGET_FILE_DIR:counter>:$<TARGET_FILE_DIR:probe>\";HAS_GLOO=$<BOOL:${LADON_WITH_TORCH}>")
