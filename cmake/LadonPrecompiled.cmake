# Most of a file's compile time goes into the standard library, fmt, GoogleTest and ATen, so each kind of target shares
# one precompiled header. None holds a header of ladon's, so an edit never rebuilds one.

# ladon_add_precompiled(KIND HEADERS header... LIBRARIES library...)
function(ladon_add_precompiled kind)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES")
  set(standard algorithm array chrono cmath filesystem functional iostream map memory optional ranges set span string
               variant vector)
  list(APPEND arg_HEADERS ${standard})
  list(TRANSFORM arg_HEADERS REPLACE ".+" "<\\0>")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(ladon_precompiled_${kind} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(ladon_precompiled_${kind} PRIVATE ${arg_LIBRARIES})
  target_precompile_headers(ladon_precompiled_${kind} PRIVATE ${arg_HEADERS})
endfunction()

# The header must be compiled with its users' flags, and those of a program would say -fPIE.
function(ladon_use_precompiled target kind)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
  target_precompile_headers(${target} REUSE_FROM ladon_precompiled_${kind})
endfunction()
