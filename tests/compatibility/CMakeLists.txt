ladon_add_test(compatibility_test
  SOURCES
    idioms_test.cpp release_0.1/api_test.cpp release_0.2/api_test.cpp stored_0.2_test.cpp stored_test.cpp
    surface_test.cpp
  LIBRARIES ladon::ladon fmt::fmt spdlog::spdlog yaml-cpp::yaml-cpp ladon_boost)
target_compile_definitions(compatibility_test PRIVATE
  WITH_TORCH=$<BOOL:${LADON_WITH_TORCH}> PRESENT_SURFACE="${CMAKE_CURRENT_BINARY_DIR}/surface.txt"
  RELEASE_PLUGINS="${CMAKE_CURRENT_BINARY_DIR}/plugins")

if(LADON_WITH_TORCH)
  ladon_add_test(torch_compatibility_test
    SOURCES release_0.1/torch_api_test.cpp release_0.2/torch_api_test.cpp
    LIBRARIES ladon::memory ladon::train ladon::evolution)

  ladon_add_plugin(release_0_2 release_0.2/plugin.cpp)
  target_link_libraries(release_0_2 PRIVATE ladon::train)
  set_target_properties(release_0_2 PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)
  add_dependencies(compatibility_test release_0_2)
endif()
