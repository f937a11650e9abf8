# The libraries of the parts that need no libtorch. A project that includes ladon may bring its own, as these targets.
set(missing "")

# Finds PACKAGE unless TARGET exists, or adds its Debian package to `missing`.
macro(ladon_find package version target debian_package)
  if(TARGET ${target})
    get_target_property(real_target ${target} ALIASED_TARGET)
    if(real_target)
      set_property(TARGET ${real_target} PROPERTY POSITION_INDEPENDENT_CODE ON)  # It goes into a shared library.
    endif()
  else()
    find_package(${package} QUIET)
    # yaml-cpp 0.7 has no namespace.
    if(NOT TARGET ${target} AND TARGET ${package})
      add_library(${target} INTERFACE IMPORTED)
      target_link_libraries(${target} INTERFACE ${package})
    endif()
    if(NOT TARGET ${target} OR ${package}_VERSION VERSION_LESS ${version})
      string(APPEND missing "\n  ${package} ${version} or later (Debian: ${debian_package})")
    endif()
  endif()
endmacro()

ladon_find(fmt 9.1 fmt::fmt libfmt-dev)
ladon_find(nlohmann_json 3.11 nlohmann_json::nlohmann_json nlohmann-json3-dev)
ladon_find(spdlog 1.10 spdlog::spdlog libspdlog-dev)
ladon_find(yaml-cpp 0.7 yaml-cpp::yaml-cpp libyaml-cpp-dev)

# Only Boost's headers are needed, and they may come without a CMake package.
find_path(LADON_BOOST_INCLUDE_DIR boost/property_tree/ptree.hpp)
if(NOT LADON_BOOST_INCLUDE_DIR)
  string(APPEND missing "\n  Boost's headers, 1.74 or later (Debian: libboost-dev)")
endif()

# Finds a C library by its header and its file, as the target ladon_NAME. Its CMake package is not in every distribution.
macro(ladon_find_files name header library debian_package)
  find_path(LADON_${name}_INCLUDE_DIR ${header})
  find_library(LADON_${name}_LIBRARY ${library})
  add_library(ladon_${name} INTERFACE)
  if(LADON_${name}_INCLUDE_DIR AND LADON_${name}_LIBRARY)
    target_include_directories(ladon_${name} SYSTEM INTERFACE ${LADON_${name}_INCLUDE_DIR})
    target_link_libraries(ladon_${name} INTERFACE ${LADON_${name}_LIBRARY})
  else()
    string(APPEND missing "\n  ${name} (Debian: ${debian_package})")
  endif()
endmacro()

if(LADON_WITH_TORCH)
  find_package(CURL REQUIRED)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  ladon_find_files(libzip zip.h zip libzip-dev)
  ladon_find_files(pcre2 pcre2.h pcre2-8 libpcre2-dev)
  ladon_find_files(utf8proc utf8proc.h utf8proc libutf8proc-dev)
endif()

if(missing)
  message(FATAL_ERROR "ladon needs these libraries. Install them, or add their folder to CMAKE_PREFIX_PATH:${missing}")
endif()

add_library(ladon_boost INTERFACE)
target_include_directories(ladon_boost SYSTEM INTERFACE ${LADON_BOOST_INCLUDE_DIR})
