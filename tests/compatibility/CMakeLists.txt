ladon_add_test(compatibility_test
  SOURCES idioms_test.cpp release_0.1/api_test.cpp stored_test.cpp surface_test.cpp
  LIBRARIES ladon::ladon fmt::fmt yaml-cpp::yaml-cpp ladon_boost)
target_compile_definitions(compatibility_test PRIVATE
  WITH_TORCH=$<BOOL:${LADON_WITH_TORCH}> PRESENT_SURFACE="${CMAKE_CURRENT_BINARY_DIR}/surface.txt")

if(LADON_WITH_TORCH)
  ladon_add_test(torch_compatibility_test
    SOURCES release_0.1/torch_api_test.cpp
    LIBRARIES ladon::memory ladon::train ladon::evolution)
endif()
