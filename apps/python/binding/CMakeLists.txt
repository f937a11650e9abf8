# The library that Python loads, through ctypes. It holds its own copy of the layers, and exports one C function.
add_library(ladon_binding MODULE compose.cpp entry.cpp metrics.cpp pickle.cpp)
target_link_libraries(ladon_binding PRIVATE ladon_runner_closure)
target_link_options(ladon_binding PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections LINKER:--as-needed)
set_target_properties(ladon_binding PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ladon LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
ladon_use_precompiled(ladon_binding core)

# A process has one libstdc++.so.6, and the one that Python or torch has loaded may be older than the bundle's. So the
# binding then hides a C++ runtime of its own, and needs only the C library.
if(LADON_BUNDLE AND EXISTS ${LADON_BUNDLE}/lib/libstdc++.so.6)
  target_sources(ladon_binding PRIVATE own_fmt.cpp)
  target_link_options(ladon_binding PRIVATE -static-libstdc++ -static-libgcc)
endif()
