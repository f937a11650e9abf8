ladon_add_shipped_plugin(launch SOURCES batch_script.cpp local.cpp plugin.cpp slurm.cpp tool.cpp)
