# The settings of hydra-submitit-launcher's SLURM executor.
!record
submitit_folder: !str ${hydra.sweep.dir}/.submitit/%j
timeout_min: !int 60
cpus_per_task: !int? null
gpus_per_node: !int? null
tasks_per_node: !int 1
mem_gb: !int? null
nodes: !int 1
name: !str ${hydra.job.name}
stderr_to_stdout: !bool false
_target_: !str hydra_plugins.hydra_submitit_launcher.submitit_launcher.SlurmLauncher
partition: !str? null
qos: !str? null
comment: !str? null
constraint: !str? null
exclude: !str? null
gres: !str? null
cpus_per_gpu: !int? null
gpus_per_task: !int? null
mem_per_gpu: !str? null
mem_per_cpu: !str? null
account: !str? null
signal_delay_s: !int 120
max_num_timeout: !int 0
additional_parameters: !map {}
array_parallelism: !int 256
setup: !list:str? null
