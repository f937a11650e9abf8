target_sources(ladon_runner PRIVATE show_diff.cpp)
