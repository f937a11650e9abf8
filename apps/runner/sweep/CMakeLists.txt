target_sources(ladon_runner PRIVATE run_sweep.cpp)
