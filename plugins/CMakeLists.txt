# ladon_add_shipped_plugin(NAME SOURCES file... [USES library...] [LIBRARIES library...])
#
# The plugin ladon_NAME, built with the program and put where the program looks. USES are part of its interface.
function(ladon_add_shipped_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LIBRARIES")
  ladon_add_plugin(ladon_${name} ${arg_SOURCES})
  target_include_directories(ladon_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(ladon_${name} PUBLIC ${arg_USES} PRIVATE fmt::fmt ${arg_LIBRARIES})
  set_target_properties(ladon_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ladon/plugins)
  add_dependencies(programs ladon_${name})
endfunction()

add_subdirectory(launch)
add_subdirectory(search)
add_subdirectory(logging)

if(LADON_WITH_TORCH)
  find_package(Torch REQUIRED GLOBAL)
  add_subdirectory(torch)
  add_subdirectory(lm)
  add_subdirectory(train)
  add_subdirectory(evolution)
  add_subdirectory(memory)
endif()
