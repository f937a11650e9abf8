target_sources(ladon_runner PRIVATE
  completion.cpp completion_scripts.cpp explain.cpp help.cpp info.cpp schema.cpp show_config.cpp show_targets.cpp)
