ladon_add_shipped_plugin(torch
  SOURCES c10d_group.cpp checkpoint.cpp device.cpp plugin.cpp run_checkpoints.cpp safetensors.cpp
  USES ladon::libtorch
  LIBRARIES ladon_boost ladon_digest nlohmann_json::nlohmann_json)

# A program that links this has libtorch seeded and set up for its job, even if it calls nothing here.
target_link_options(ladon_torch INTERFACE LINKER:--no-as-needed)

# NCCL needs a libtorch for CUDA, and the headers of NCCL and of the CUDA toolkit. The wheels lack the latter's crt/.
set(cuda_hints $ENV{CUDA_HOME}/include /usr/local/cuda/include)
find_path(LADON_CUDA_INCLUDE_DIR crt/host_config.h PATHS ${cuda_hints})
find_path(LADON_NCCL_INCLUDE_DIR nccl.h HINTS ${libtorch_folder}/../nvidia/nccl/include PATHS ${cuda_hints})
if(LADON_CUDA_INCLUDE_DIR AND LADON_NCCL_INCLUDE_DIR)
  add_library(ladon_nccl OBJECT EXCLUDE_FROM_ALL nccl.cpp)
  target_link_libraries(ladon_nccl PRIVATE ladon::ladon ladon::libtorch)
  target_include_directories(ladon_nccl PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(ladon_nccl SYSTEM PRIVATE ${LADON_NCCL_INCLUDE_DIR} ${LADON_CUDA_INCLUDE_DIR})
  # With a libtorch for the CPU it is never built, and only gives the linter a command for the file.
  target_compile_definitions(ladon_nccl PRIVATE USE_C10D_NCCL C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
endif()
if(TARGET ladon_nccl AND EXISTS ${libtorch_folder}/lib/libtorch_cuda.so)
  target_link_libraries(ladon_torch PRIVATE
    ladon_nccl ${libtorch_folder}/lib/libtorch_cuda.so ${libtorch_folder}/lib/libc10_cuda.so)
else()
  target_sources(ladon_torch PRIVATE no_nccl.cpp)
endif()

# libtorch holds Gloo's code but ships none of the Gloo headers that ProcessGroupGloo.hpp includes.
set(gloo_headers ${CMAKE_CURRENT_BINARY_DIR}/gloo_headers)
foreach(header algorithm common/error context rendezvous/store transport/device)
  file(CONFIGURE OUTPUT ${gloo_headers}/gloo/${header}.h CONTENT "#include \"plugins/torch/gloo_declarations.h\"\n")
endforeach()
target_include_directories(ladon_torch SYSTEM PRIVATE ${gloo_headers})
