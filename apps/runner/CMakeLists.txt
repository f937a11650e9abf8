ladon_add_layer(runner
  SOURCES callbacks.cpp command_line.cpp config_choice.cpp idle_settings.cpp installation.cpp main.cpp stray_keys.cpp
  USES job registry sweep
  LIBRARIES nlohmann_json::nlohmann_json)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS LADON_VERSION="${PROJECT_VERSION}")

add_subdirectory(inspect)
add_subdirectory(job)
add_subdirectory(report)
add_subdirectory(runnable)
add_subdirectory(script)
add_subdirectory(sweep)
