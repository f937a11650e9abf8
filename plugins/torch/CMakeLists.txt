find_package(OpenSSL REQUIRED COMPONENTS Crypto)

ladon_add_shipped_plugin(torch
  SOURCES c10d_group.cpp checkpoint.cpp device.cpp plugin.cpp run_checkpoints.cpp safetensors.cpp sha256.cpp
  USES torch
  LIBRARIES nlohmann_json::nlohmann_json OpenSSL::Crypto)
if(TARGET torch_cuda)
  target_sources(ladon_torch PRIVATE nccl.cpp)
else()
  target_sources(ladon_torch PRIVATE no_nccl.cpp)
  # Never built. It gives the linter a command for the file, which parses with CUDA's headers and libtorch's for the CPU.
  find_path(LADON_NCCL_INCLUDE_DIR nccl.h PATHS /usr/local/cuda/include)
  if(LADON_NCCL_INCLUDE_DIR)
    add_library(ladon_nccl_for_lint OBJECT EXCLUDE_FROM_ALL nccl.cpp)
    target_link_libraries(ladon_nccl_for_lint PRIVATE ladon::ladon torch)
    target_include_directories(ladon_nccl_for_lint PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(ladon_nccl_for_lint SYSTEM PRIVATE ${LADON_NCCL_INCLUDE_DIR})
    target_compile_definitions(ladon_nccl_for_lint PRIVATE USE_C10D_NCCL C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
  endif()
endif()

# libtorch holds Gloo's code but ships none of the Gloo headers that ProcessGroupGloo.hpp includes.
set(gloo_headers ${CMAKE_CURRENT_BINARY_DIR}/gloo_headers)
foreach(header algorithm common/error context rendezvous/store transport/device)
  file(CONFIGURE OUTPUT ${gloo_headers}/gloo/${header}.h CONTENT "#include \"plugins/torch/gloo_declarations.h\"\n")
endforeach()
target_include_directories(ladon_torch SYSTEM PRIVATE ${gloo_headers})
