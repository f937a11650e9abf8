ladon_add_shipped_plugin(launch SOURCES batch_script.cpp local.cpp plugin.cpp slurm.cpp slurm_state.cpp tool.cpp)
