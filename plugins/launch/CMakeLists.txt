ladon_add_shipped_plugin(launch SOURCES
  batch_script.cpp cluster.cpp local.cpp plugin.cpp sbatch.cpp slurm.cpp slurm_state.cpp submit_limit.cpp
  submitit_options.cpp)
