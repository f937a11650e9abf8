target_sources(ladon_sweep PRIVATE stored_config.cpp yaml_cache.cpp)
