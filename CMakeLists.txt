cmake_minimum_required(VERSION 3.25)
project(ladon VERSION 0.1.0 DESCRIPTION "Hydra for C++" LANGUAGES CXX)

option(LADON_WITH_TORCH "Build the plugins that need libtorch" ON)
option(LADON_FUZZ "Link the fuzz targets with libFuzzer (needs Clang)" OFF)
option(LADON_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -Wno-trigraphs -fno-semantic-interposition)

# The build folder has the shape of an installation, so ladon finds its plugins and configs the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ladon/plugins ${PROJECT_BINARY_DIR}/share/ladon)
foreach(folder cfgs data)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/ladon/${folder} SYMBOLIC)
endforeach()

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)

include(cmake/LadonLayer.cmake)
include(cmake/LadonPlugin.cmake)
include(cmake/LadonPrecompiled.cmake)
ladon_add_precompiled(core HEADERS fmt/format.h LIBRARIES fmt::fmt)

# What a user runs: the program and its plugins, without the tests.
add_custom_target(programs)

add_subdirectory(core)
add_subdirectory(registry)
add_subdirectory(apps)
add_subdirectory(plugins)
include(cmake/LadonInstall.cmake)

if(LADON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
