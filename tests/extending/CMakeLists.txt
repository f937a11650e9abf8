ladon_add_plugin(shapes shapes_plugin.cpp CONFIGS conf)
target_include_directories(shapes PRIVATE ${PROJECT_SOURCE_DIR})

# Two libraries that cannot be used: one says that it has another ABI, and one needs that one, which the test leaves out.
add_library(other_abi SHARED other_abi.cpp)
add_library(needs_other SHARED other_abi.cpp)
target_link_libraries(needs_other PRIVATE -Wl,--no-as-needed other_abi)
set_target_properties(shapes other_abi needs_other PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/shapes)

# The tests build the examples outside the checkout. This only gives the linter their compile commands.
file(GLOB examples ${PROJECT_SOURCE_DIR}/examples/*/*.cpp own_libraries/*.cpp)
add_library(examples OBJECT EXCLUDE_FROM_ALL ${examples})
set_target_properties(examples PROPERTIES UNITY_BUILD OFF)
target_link_libraries(examples PRIVATE ladon::ladon spdlog::spdlog yaml-cpp::yaml-cpp $<TARGET_NAME_IF_EXISTS:ladon_memory>)

string(REGEX REPLACE ";.*" "" first_prefix "${CMAKE_PREFIX_PATH}")
ladon_add_test(extending_test
  SOURCES compile_error_test.cpp editor_test.cpp install_test.cpp linking_test.cpp plugin_test.cpp
  LIBRARIES ladon::ladon)
add_dependencies(extending_test needs_other shapes)
target_compile_definitions(extending_test PRIVATE
  SHAPES_FOLDER="$<TARGET_FILE_DIR:shapes>"
  BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  CMAKE_PROGRAM="${CMAKE_COMMAND}"
  BUILD_GENERATOR="${CMAKE_GENERATOR}"
  BUILD_MAKE_PROGRAM="${CMAKE_MAKE_PROGRAM}"
  BUILD_COMPILER="${CMAKE_CXX_COMPILER}"
  BUILD_PREFIX_PATH="${first_prefix}"
  BUILD_FLAGS="${CMAKE_CXX_FLAGS}"
  WITH_TORCH=$<BOOL:${LADON_WITH_TORCH}>)
