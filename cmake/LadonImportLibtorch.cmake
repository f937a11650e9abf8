# ladon_import_libtorch(INCLUDE_FOLDER LIBRARY_FOLDER)
#
# Defines ladon::libtorch, unless it exists.
function(ladon_import_libtorch include_folder library_folder)
  if(TARGET ladon::libtorch)
    return()
  endif()
  add_library(ladon::libtorch INTERFACE IMPORTED GLOBAL)
  target_include_directories(ladon::libtorch INTERFACE ${include_folder} ${include_folder}/torch/csrc/api/include)
  target_compile_definitions(ladon::libtorch INTERFACE USE_DISTRIBUTED USE_C10D_GLOO)
  # The wheel for CUDA exports a copy of std::filesystem whose remove_all crashes, so the real one must be found first.
  file(STRINGS ${library_folder}/libtorch.so own_filesystem REGEX "^_ZNSt10filesystem10remove_all" LIMIT_COUNT 1)
  if(own_filesystem)
    target_link_libraries(ladon::libtorch INTERFACE -Wl,--push-state,--no-as-needed,-lstdc++,--pop-state)
  endif()
  # No symbol of libtorch.so is used, so a linker may drop it. It is what loads the CUDA kernels.
  target_link_libraries(ladon::libtorch INTERFACE
    -Wl,--push-state,--no-as-needed ${library_folder}/libtorch.so -Wl,--pop-state
    ${library_folder}/libtorch_cpu.so ${library_folder}/libc10.so)
endfunction()
