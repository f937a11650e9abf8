find_package(OpenSSL REQUIRED COMPONENTS Crypto)

ladon_add_shipped_plugin(torch
  SOURCES c10d_group.cpp checkpoint.cpp device.cpp plugin.cpp run_checkpoints.cpp safetensors.cpp sha256.cpp
  USES torch
  LIBRARIES nlohmann_json::nlohmann_json OpenSSL::Crypto)
if(TARGET torch_cuda)
  target_sources(ladon_torch PRIVATE nccl.cpp)
else()
  target_sources(ladon_torch PRIVATE no_nccl.cpp)
endif()

# libtorch holds Gloo's code but ships none of the Gloo headers that ProcessGroupGloo.hpp includes.
set(gloo_headers ${CMAKE_CURRENT_BINARY_DIR}/gloo_headers)
foreach(header algorithm common/error context rendezvous/store transport/device)
  file(CONFIGURE OUTPUT ${gloo_headers}/gloo/${header}.h CONTENT "#include \"plugins/torch/gloo_declarations.h\"\n")
endforeach()
target_include_directories(ladon_torch SYSTEM PRIVATE ${gloo_headers})
