# The settings of hydra-joblib-launcher.
!record
_target_: !str hydra_plugins.hydra_joblib_launcher.joblib_launcher.JoblibLauncher
n_jobs: !int -1
backend: !str? null
prefer: !str processes
require: !str? null
verbose: !int 0
timeout: !float? null
pre_dispatch: !str 2*n_jobs
batch_size: !str auto
temp_folder: !str? null
max_nbytes: !str? null
mmap_mode: !str r
