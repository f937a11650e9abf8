target_sources(ladon_runner PRIVATE command.cpp)
