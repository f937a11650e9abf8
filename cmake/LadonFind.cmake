# Ways to find a library that go on when it is missing, so that one message can name all that are. Each takes
# APT package and CONDA package, which say how to install the library.

# ladon_note_missing(DESCRIPTION [APT package] [CONDA package])
macro(ladon_note_missing description)
  cmake_parse_arguments(missing "" "APT;CONDA" "" ${ARGN})
  string(APPEND ladon_missing "  ${description}\n")
  list(APPEND ladon_missing_apt ${missing_APT})
  list(APPEND ladon_missing_conda ${missing_CONDA})
endmacro()

# Sets `result` to the error message for all that has been noted as missing, or to nothing.
function(ladon_describe_missing result)
  set(text "")
  if(ladon_missing)
    set(text "ladon needs these, and cannot find them:\n${ladon_missing}")
  endif()
  if(ladon_missing_conda)
    list(JOIN ladon_missing_apt " " apt)
    list(JOIN ladon_missing_conda " " conda)
    string(APPEND text "Add their folder to CMAKE_PREFIX_PATH, or install them:\n")
    if(apt)
      string(APPEND text "  sudo apt-get install ${apt}\n")
    endif()
    string(APPEND text "  conda install -c conda-forge ${conda}\n")
  endif()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# ladon_find_package(PACKAGE VERSION TARGET ...)
#
# Finds a CMake package, unless the project that includes ladon has brought the target.
macro(ladon_find_package package version target)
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
    if(NOT TARGET ${target})
      ladon_note_missing("${package} ${version} or later" ${ARGN})
    elseif(${package}_VERSION AND ${package}_VERSION VERSION_LESS ${version})
      ladon_note_missing("${package} ${version} or later, and not ${${package}_VERSION}" ${ARGN})
    endif()
  endif()
endmacro()

# ladon_find_files(NAME HEADER LIBRARY ...)
#
# Finds a C library whose CMake package is not in every distribution, as the target ladon_NAME.
macro(ladon_find_files name header library)
  find_path(LADON_${name}_INCLUDE_DIR ${header})
  find_library(LADON_${name}_LIBRARY ${library})
  if(LADON_${name}_INCLUDE_DIR AND LADON_${name}_LIBRARY)
    add_library(ladon_${name} INTERFACE)
    target_include_directories(ladon_${name} SYSTEM INTERFACE ${LADON_${name}_INCLUDE_DIR})
    target_link_libraries(ladon_${name} INTERFACE ${LADON_${name}_LIBRARY})
  else()
    ladon_note_missing(${name} ${ARGN})
  endif()
endmacro()
