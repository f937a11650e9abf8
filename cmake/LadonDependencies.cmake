# Finds all the libraries that this build needs. A project that includes ladon may bring its own, as the same targets.
include(${CMAKE_CURRENT_LIST_DIR}/LadonFind.cmake)

# What ladon::config needs.
ladon_find_package(fmt 9.1 fmt::fmt APT libfmt-dev CONDA fmt)
ladon_find_package(nlohmann_json 3.11 nlohmann_json::nlohmann_json APT nlohmann-json3-dev CONDA nlohmann_json)
ladon_find_package(yaml-cpp 0.7 yaml-cpp::yaml-cpp APT libyaml-cpp-dev CONDA yaml-cpp)
# Only Boost's headers are needed, and they may come without a CMake package.
find_path(LADON_BOOST_INCLUDE_DIR boost/property_tree/ptree.hpp)
if(LADON_BOOST_INCLUDE_DIR)
  add_library(ladon_boost INTERFACE)
  target_include_directories(ladon_boost SYSTEM INTERFACE ${LADON_BOOST_INCLUDE_DIR})
else()
  ladon_note_missing("Boost's headers, 1.74 or later" APT libboost-dev CONDA libboost-headers)
endif()
set(missing_for_config "${ladon_missing}")

# What the rest needs.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  ladon_note_missing("Linux, for all but ladon::config")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/LadonSpdlog.cmake)
if(LADON_WITH_TORCH)
  include(${CMAKE_CURRENT_LIST_DIR}/LadonFindLibtorch.cmake)
  ladon_find_package(CURL 7.87 CURL::libcurl APT libcurl4-openssl-dev CONDA libcurl)
  ladon_find_package(OpenMP 4.0 OpenMP::OpenMP_CXX APT libomp-dev CONDA llvm-openmp)
  ladon_find_package(OpenSSL 1.1 OpenSSL::Crypto APT libssl-dev CONDA openssl)
  ladon_find_files(libzip zip.h zip APT libzip-dev CONDA libzip)
  ladon_find_files(pcre2 pcre2.h pcre2-8 APT libpcre2-dev CONDA pcre2)
  ladon_find_files(utf8proc utf8proc.h utf8proc APT libutf8proc-dev CONDA libutf8proc)
endif()
if(LADON_BUILD_TESTS)
  ladon_find_package(GTest 1.12 GTest::gtest APT libgtest-dev CONDA gtest)
endif()

# An enclosing project may want ladon::config alone. That is known only at its end, so LadonSubproject.cmake decides.
ladon_describe_missing(ladon_missing_message)
set(ladon_is_config_only FALSE)
if(missing_for_config OR (ladon_missing AND PROJECT_IS_TOP_LEVEL))
  message(FATAL_ERROR "${ladon_missing_message}")
elseif(ladon_missing)
  set(ladon_is_config_only TRUE)
endif()
