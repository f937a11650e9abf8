# ladon_add_layer(NAME SOURCES file... [USES layer...] [LIBRARIES library...])
#
# One folder of libladon, as the object library ladon_NAME. ladon_NAME_closure is the layer with all that it uses and
# nothing else. A layer's tests link that, so a call into a layer above fails to link.
function(ladon_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LIBRARIES")
  add_library(ladon_${name} OBJECT ${arg_SOURCES})
  target_include_directories(ladon_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
  target_link_libraries(ladon_${name} PUBLIC fmt::fmt ladon_boost PRIVATE ${arg_LIBRARIES})
  ladon_use_precompiled(ladon_${name} core)

  list(TRANSFORM arg_USES REPLACE ".+" "ladon_\\0_closure")
  add_library(ladon_${name}_closure INTERFACE)
  target_link_libraries(ladon_${name}_closure INTERFACE ladon_${name} $<TARGET_OBJECTS:ladon_${name}> ${arg_USES})
endfunction()

# ladon_make_public_library(TARGET)
#
# Sets up a shared library of layers for programs to link. It exports nothing of the libraries that it is built with,
# so a program's own versions of those cannot be taken for ladon's, nor the other way round.
function(ladon_make_public_library target)
  set_target_properties(${target} PROPERTIES SOVERSION 2)  # The number in ladon::plugin_abi.
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    return()
  endif()

  # These are patterns of mangled names. They also match templates such as std::vector<YAML::Node>.
  set(hidden "*3fmt*; *4YAML*; *5boost*; *8nlohmann*;")
  if(ladon_has_own_spdlog)
    string(APPEND hidden " *6spdlog*;")
  else()
    # The project's spdlog may be a static library. The program's copy then has to serve both.
    target_link_options(${target} PRIVATE LINKER:--export-dynamic-symbol=_ZN6spdlog*)
  endif()
  set(script ${PROJECT_BINARY_DIR}/exports.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: _ZN5ladon*; _ZNK5ladon*; local: ${hidden} };\n")
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions LINKER:--version-script=${script})
  set_property(TARGET ${target} PROPERTY LINK_DEPENDS ${script})
endfunction()
