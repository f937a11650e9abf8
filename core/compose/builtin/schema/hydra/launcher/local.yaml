# Runs several jobs of a sweep at once on this machine.
!record
_target_: !str ladon.launch.Local
n_jobs: !int -1
devices: !list:str? null
devices_per_job: !int 1
threads_per_job: !int? null
