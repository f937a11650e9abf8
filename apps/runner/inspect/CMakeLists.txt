target_sources(ladon_runner PRIVATE explain.cpp help.cpp info.cpp show_config.cpp show_targets.cpp)
