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
