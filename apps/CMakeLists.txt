add_subdirectory(runner)

# All layers are one shared library: the program starts sooner with one to load, and plugins link the same one.
add_library(ladon SHARED)
add_library(ladon::ladon ALIAS ladon)
target_link_libraries(ladon PRIVATE
  ladon_text ladon_config ladon_compose ladon_process ladon_ranks ladon_job ladon_sweep ladon_registry ladon_runner)
ladon_make_public_library(ladon)

add_executable(ladon_program ladon/main.cpp)
set_target_properties(ladon_program PROPERTIES OUTPUT_NAME ladon)
add_executable(ladon::program ALIAS ladon_program)
target_link_libraries(ladon_program PRIVATE ladon::ladon)

add_executable(ladon-manifest manifest/main.cpp)
add_executable(ladon::manifest ALIAS ladon-manifest)
target_include_directories(ladon-manifest PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(ladon-manifest PRIVATE ladon::ladon)

add_dependencies(ladon_programs ladon_config_library ladon_program ladon-manifest)
