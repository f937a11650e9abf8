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

if(missing)
  message(FATAL_ERROR "ladon needs these libraries. Install them, or add their folder to CMAKE_PREFIX_PATH:${missing}")
endif()

add_library(ladon_boost INTERFACE)
target_include_directories(ladon_boost SYSTEM INTERFACE ${LADON_BOOST_INCLUDE_DIR})
