target_sources(ladon_runner PRIVATE child.cpp command.cpp descendants.cpp)
