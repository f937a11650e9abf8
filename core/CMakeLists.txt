add_subdirectory(text)
add_subdirectory(config)
add_subdirectory(compose)

# ladon::config: composing and typed reading alone. libladon has the same layers, and does not link this library.
add_library(ladon_config_library SHARED)
add_library(ladon::config ALIAS ladon_config_library)
target_link_libraries(ladon_config_library PRIVATE ladon_text ladon_config ladon_compose)
set_target_properties(ladon_config_library PROPERTIES OUTPUT_NAME ladon_config EXPORT_NAME config)
ladon_make_public_library(ladon_config_library)

if(NOT ladon_is_config_only)
  add_subdirectory(process)
  add_subdirectory(ranks)
  add_subdirectory(job)
  add_subdirectory(sweep)
endif()
