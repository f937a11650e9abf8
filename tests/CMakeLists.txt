find_package(GTest REQUIRED)
include(GoogleTest)

# Optimising the tests would take far longer than it saves.
add_compile_options(-O0)

add_library(ladon_test_support STATIC support/support.cpp)
target_include_directories(ladon_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ladon_test_support PUBLIC GTest::gtest_main)
set_source_files_properties(support/support.cpp PROPERTIES COMPILE_DEFINITIONS
  "LADON_PROGRAM=\"$<TARGET_FILE:ladon_program>\";LADON_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

# ladon_add_test(NAME SOURCES file... LIBRARIES library... [LABELS label...])
function(ladon_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ladon_test_support ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(${name} programs)
  if(arg_LABELS)
    set(labels PROPERTIES LABELS ${arg_LABELS})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES ${labels})
endfunction()

if(LADON_WITH_TORCH AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/plugins)
  add_subdirectory(plugins)
endif()
