# @package _global_
# Tests a trained policy, on any model and task: experiment=saved memory_policy.file=RUN/policy.safetensors
defaults:
  - override /policy: null

cache_size: saved # the file's own budget, unless this or compression_ratio is given

memory_policy:
  _target_: ladon.memory.SavedPolicy
  file: ???
  cache_size: ${cache_size}
  compression_ratio: ${oc.select:compression_ratio,null}

eval_only: true
