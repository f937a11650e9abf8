# ladon's own settings. Tags declare types; see declared_type in core/config/formats/yaml_reader.cpp.
!record
app: null
nprocs: !int 1
threads: !int? null
tf32: !bool false
rank_timeout_s: !float? null
max_restarts: !int 0
rendezvous: !str? null
wait_for_debugger: !list:int []
loggers: !list []
print: !str all
record_code: !bool true
share_dir: !str ???
objective: null
direction: null
sweep: !record
  replicates: !list:str? null
  fail_fast: !bool false
  retries: !int 0
  timeout_s: !float? null
  grace_s: !float 30.0
  pruner: null
  prune_on: !str? null
  prune_by: !str? null
