include(GoogleTest)

# Optimising the tests would take far longer than it saves.
add_compile_options(-O0)
ladon_add_precompiled(test HEADERS gtest/gtest.h LIBRARIES GTest::gtest)

add_library(ladon_test_support STATIC support/support.cpp)
target_include_directories(ladon_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ladon_test_support PUBLIC GTest::gtest_main)
set_source_files_properties(support/support.cpp PROPERTIES COMPILE_DEFINITIONS
  "LADON_PROGRAM=\"$<TARGET_FILE:ladon_program>\";LADON_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

# ladon_add_test(NAME SOURCES file... LIBRARIES library... [LABELS label...] [GPU_TESTS filter])
#
# The tests that pass the filter, which is written as for --gtest_filter, get the label `gpu`.
function(ladon_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "GPU_TESTS" "SOURCES;LIBRARIES;LABELS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ladon_test_support ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  ladon_use_precompiled(${name} test)
  if(NOT arg_LIBRARIES MATCHES "_closure")
    add_dependencies(${name} ladon_programs)
  endif()
  if(arg_LABELS)
    set(labels PROPERTIES LABELS ${arg_LABELS})
  endif()
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES)
  if(arg_GPU_TESTS)
    gtest_discover_tests(${name} ${discovery} TEST_FILTER ${arg_GPU_TESTS} PROPERTIES LABELS gpu)
    list(APPEND discovery TEST_FILTER -${arg_GPU_TESTS})
  endif()
  gtest_discover_tests(${name} ${discovery} ${labels})
endfunction()

ladon_add_test(text_test
  SOURCES core/text/readers_test.cpp core/text/utf8_test.cpp
  LIBRARIES ladon_text_closure nlohmann_json::nlohmann_json)
ladon_add_test(config_test
  SOURCES
    core/config/config_test.cpp core/config/eval_test.cpp core/config/fields_test.cpp core/config/formats_test.cpp
    core/config/lenient_test.cpp core/config/variables_test.cpp core/config/yaml_corrections_test.cpp
  LIBRARIES ladon_config_closure yaml-cpp::yaml-cpp)
ladon_add_test(compose_test
  SOURCES core/compose/compose_test.cpp core/compose/property_test.cpp core/compose/version_base_test.cpp
  LIBRARIES ladon_compose_closure)
ladon_add_test(sweep_test
  SOURCES
    core/sweep/curve_follower_test.cpp core/sweep/curves_test.cpp core/sweep/definition_test.cpp
    core/sweep/goal_test.cpp core/sweep/grid_test.cpp core/sweep/groups_test.cpp core/sweep/record_test.cpp
    core/sweep/scheduler_test.cpp core/sweep/yaml_cache_test.cpp
  LIBRARIES ladon_sweep_closure)
ladon_add_test(process_test SOURCES core/process/process_test.cpp LIBRARIES ladon_process_closure)
ladon_add_test(job_test
  SOURCES core/job/data_digest_test.cpp core/job/job_runtime_test.cpp core/job/job_test.cpp core/job/results_file_test.cpp
  LIBRARIES ladon_job_closure)
ladon_add_test(registry_test
  SOURCES registry/checker_test.cpp registry/kit_test.cpp registry/registry_test.cpp
  LIBRARIES ladon_registry_closure)

ladon_add_plugin(probe apps/probe_plugin.cpp)
add_executable(own_program apps/own_program.cpp)
target_link_libraries(own_program PRIVATE ladon::ladon)
set_target_properties(probe own_program PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/probe
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

ladon_add_test(apps_test
  SOURCES
    apps/command_line_test.cpp apps/hydra_test.cpp apps/limits_test.cpp apps/older_trees_test.cpp apps/runner_test.cpp
  LIBRARIES ladon::ladon)
add_dependencies(apps_test own_program probe)
target_compile_definitions(apps_test PRIVATE
  OWN_PROGRAM="$<TARGET_FILE:own_program>" PROBE_FOLDER="$<TARGET_FILE_DIR:probe>")

add_subdirectory(compatibility)
add_subdirectory(extending)
add_subdirectory(sweeps)
add_subdirectory(ranks)
add_subdirectory(python)
add_subdirectory(manual)
add_subdirectory(fuzz)
if(LADON_WITH_TORCH)
  add_subdirectory(plugins)
  add_subdirectory(train)
  add_subdirectory(devices)
endif()
