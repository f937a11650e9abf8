ladon_add_shipped_plugin(torch
  SOURCES checkpoint.cpp device.cpp gloo_group.cpp plugin.cpp safetensors.cpp
  USES torch
  LIBRARIES nlohmann_json::nlohmann_json)

# libtorch holds Gloo's code but ships none of the Gloo headers that ProcessGroupGloo.hpp includes.
set(gloo_headers ${CMAKE_CURRENT_BINARY_DIR}/gloo_headers)
foreach(header algorithm common/error context rendezvous/store transport/device)
  file(CONFIGURE OUTPUT ${gloo_headers}/gloo/${header}.h CONTENT "#include \"plugins/torch/gloo_declarations.h\"\n")
endforeach()
target_include_directories(ladon_torch SYSTEM PRIVATE ${gloo_headers})
