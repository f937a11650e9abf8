ladon_add_plugin(lockstep lockstep.cpp)
target_include_directories(lockstep PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(lockstep PRIVATE ladon::torch fmt::fmt)
set_target_properties(lockstep PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/own_parts)

add_library(simulated_device MODULE simulated_device.cpp)
target_link_libraries(simulated_device PRIVATE ladon::libtorch)
set_target_properties(simulated_device PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

ladon_add_test(devices_test
  SOURCES
    attention_test.cpp devices.cpp generation_test.cpp group_test.cpp launch_order_test.cpp training_test.cpp
    ../train/support.cpp
  LIBRARIES ladon_plugin_test_support ladon_train ${CMAKE_DL_LIBS}
  GPU_TESTS */cuda:TwoGpus.*)
add_dependencies(devices_test lockstep own_modules simulated_device)
target_compile_definitions(devices_test PRIVATE SIMULATED_DEVICE="$<TARGET_FILE:simulated_device>")

# CI compiles the NCCL backend against libtorch's headers, on a machine that need not have CUDA's.
set(cuda_headers ${CMAKE_CURRENT_BINARY_DIR}/cuda_headers)
foreach(header cublasLt cublas_v2 cuda cuda_fp16 cuda_runtime cuda_runtime_api cusolverDn cusolver_common cusparse nccl)
  file(CONFIGURE OUTPUT ${cuda_headers}/${header}.h CONTENT "#include \"tests/devices/cuda_declarations.h\"\n")
endforeach()
add_library(nccl_check OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/plugins/torch/nccl.cpp)
target_link_libraries(nccl_check PRIVATE ladon::ladon ladon::libtorch)
target_include_directories(nccl_check PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(nccl_check SYSTEM PRIVATE ${cuda_headers})
target_compile_definitions(nccl_check PRIVATE USE_C10D_NCCL C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
set_target_properties(nccl_check PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
