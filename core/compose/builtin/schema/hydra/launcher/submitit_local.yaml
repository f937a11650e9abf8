# The settings of hydra-submitit-launcher's local executor.
!record
submitit_folder: !str ${hydra.sweep.dir}/.submitit/%j
timeout_min: !int? 60
cpus_per_task: !int? null
gpus_per_node: !int? null
tasks_per_node: !int? 1
mem_gb: !int? null
nodes: !int? 1
name: !str? ${hydra.job.name}
stderr_to_stdout: !bool false
_target_: !str hydra_plugins.hydra_submitit_launcher.submitit_launcher.LocalLauncher
