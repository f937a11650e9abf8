# ladon_add_shipped_plugin(NAME SOURCES file... [USES library...] [LIBRARIES library...])
#
# The plugin ladon_NAME, built with the program and put where the program looks. USES are part of its interface.
function(ladon_add_shipped_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LIBRARIES")
  ladon_add_plugin(ladon_${name} ${arg_SOURCES})
  target_include_directories(ladon_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(ladon_${name} PUBLIC ${arg_USES} PRIVATE fmt::fmt ${arg_LIBRARIES})
  set_target_properties(ladon_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ladon/plugins BUILD_WITH_INSTALL_RPATH ${PROJECT_IS_TOP_LEVEL})
  add_dependencies(ladon_programs ladon_${name})
  if(TARGET ladon_precompiled_torch)
    # Users' plugins link these, for their interfaces and their helpers.
    add_library(ladon::${name} ALIAS ladon_${name})
    set_target_properties(ladon_${name} PROPERTIES EXPORT_NAME ${name})
    target_link_libraries(ladon_${name} PRIVATE ladon_kernel_flags)
    ladon_use_precompiled(ladon_${name} torch)
    ladon_install_plugin(ladon_${name} COMPONENT torch EXPORT ladon-torch-targets RUNTIME_DEPENDENCY_SET ladon_torch_libraries)
    # CMake leaves out a folder in the checkout. It comes first, so that a copy from an earlier installation cannot win.
    get_target_property(search_path ladon_${name} INSTALL_RPATH)
    set_property(TARGET ladon_${name} PROPERTY INSTALL_RPATH ${libtorch_folder}/lib ${search_path})
  else()
    ladon_use_precompiled(ladon_${name} core)
    ladon_install_plugin(ladon_${name} COMPONENT core RUNTIME_DEPENDENCY_SET ladon_core_libraries)
  endif()
endfunction()

add_subdirectory(launch)
add_subdirectory(search)
add_subdirectory(logging)

# Every plugin from here on is built on libtorch.
if(LADON_WITH_TORCH)
  # Without OpenMP at::parallel_for runs on one thread, and with errno a loop over std::sqrt is not vectorised.
  add_library(ladon_kernel_flags INTERFACE)
  target_compile_options(ladon_kernel_flags INTERFACE "SHELL:${OpenMP_CXX_FLAGS}" -fno-math-errno)
  # The flag and not OpenMP::OpenMP_CXX: that names the compiler's libgomp by its path, and CMake then warns of
  # the copy that a torch wheel brings.
  target_link_options(ladon_kernel_flags INTERFACE "SHELL:${OpenMP_CXX_FLAGS}")
  ladon_add_precompiled(torch
    HEADERS ATen/core/Tensor.h ATen/TensorOperators.h fmt/format.h
    LIBRARIES fmt::fmt ladon::libtorch ladon_kernel_flags)
  add_subdirectory(digest)
  add_subdirectory(hub)
  add_subdirectory(torch)
  add_subdirectory(lm)
  add_subdirectory(train)
  add_subdirectory(evolution)
  add_subdirectory(memory)
endif()
