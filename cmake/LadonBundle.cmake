# Copies what an installation needs from the folder LADON_BUNDLE, so that it outlives that folder. Libraries from
# anywhere else are the system's or the user's, and are used where they are.
set(runtime_folder lib/ladon/runtime)
if(LADON_BUNDLE)
  file(REAL_PATH ${LADON_BUNDLE} real_bundle)
  string(REGEX REPLACE "[][+.*()^$?|]" "\\\\\\0" bundle_pattern "${LADON_BUNDLE};${real_bundle}")
  string(REPLACE ";" "|" bundle_pattern "^(${bundle_pattern})/")
endif()

# Installs the libraries of the set ladon_COMPONENT_libraries, and takes LADON_BUNDLE out of the search paths of all
# that the component has installed.
function(ladon_bundle_libraries component)
  if(NOT LADON_BUNDLE)
    return()
  endif()
  install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()" COMPONENT ${component})
  # libcuda comes with the GPU's driver.
  install(RUNTIME_DEPENDENCY_SET ladon_${component}_libraries DESTINATION ${runtime_folder} COMPONENT ${component}
    PRE_EXCLUDE_REGEXES "^libcuda\\.so" POST_INCLUDE_REGEXES "${bundle_pattern}" POST_EXCLUDE_REGEXES ".*")
  install(CODE "set(ladon_bundle_pattern [[${bundle_pattern}]])" COMPONENT ${component})
  install(SCRIPT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/forget_bundle.cmake COMPONENT ${component})
endfunction()

# Installs the rest of a bundled libtorch: its headers, and the libraries that it opens by name while it runs. The two
# results say where ladon-config.cmake finds libtorch.
function(ladon_bundle_libtorch headers_result libraries_result)
  if(NOT LADON_BUNDLE OR NOT "${libtorch_folder}/" MATCHES "${bundle_pattern}")
    set(${headers_result} ${libtorch_folder}/include PARENT_SCOPE)
    set(${libraries_result} ${libtorch_folder}/lib PARENT_SCOPE)
    return()
  endif()
  set(${headers_result} "\${ladon_prefix}/${runtime_folder}/include" PARENT_SCOPE)
  set(${libraries_result} "\${ladon_prefix}/${runtime_folder}" PARENT_SCOPE)

  list(TRANSFORM libtorch_headers PREPEND ${libtorch_folder}/include/)
  install(DIRECTORY ${libtorch_headers} DESTINATION ${runtime_folder}/include COMPONENT torch MESSAGE_NEVER)

  set(patterns "")
  foreach(name mkl_def mkl_mc* mkl_avx* mkl_vml_* caffe2_nvrtc torch_cuda_linalg cudnn_* cusolver nvrtc-builtins)
    list(APPEND patterns ${libtorch_folder}/lib/lib${name}.so* ${libtorch_folder}/../nvidia/*/lib/lib${name}.so*)
  endforeach()
  file(GLOB opened_by_name ${patterns})
  install(FILES ${opened_by_name} DESTINATION ${runtime_folder} COMPONENT torch)
endfunction()
