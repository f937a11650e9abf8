target_sources(ladon_runner PRIVATE script.cpp script_call.cpp script_process.cpp script_tree.cpp wire.cpp)
